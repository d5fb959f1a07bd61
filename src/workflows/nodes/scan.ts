import { z } from 'zod';
import { MAX_NAME_CHARS, submissionOfPayload } from '../../scans/payload.js';
import { textOf } from '../json-value.js';
import { compileFields, orNothing, renderedText, requiredValueField, textField } from './fields.js';
import { defineNode } from './node-type.js';

const rendered = z.object({
  // Scanning nothing would answer Allow for content that was never seen.
  content: z
    .unknown()
    .refine((content) => content !== undefined && content !== null, 'its expression gave nothing to scan'),
  name: orNothing(renderedText),
});

export const scanNode = defineNode({
  type: 'scan',
  category: 'scanning',
  summary: 'Scans text or base64 as a payload, and gives the result.',
  kind: 'external',
  config: z.strictObject({
    content: requiredValueField.describe('Text, or a value that is scanned as JSON.'),
    encoding: z.enum(['raw', 'base64']).default('raw'),
    name: textField.optional().describe('Shown in the history. Its extension hints at the format.'),
    profileId: z.string().max(200).optional().describe("Default: the account's default profile."),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      if (step.memo !== undefined) return step.memo;
      const { content, name } = await fieldsOf(step);
      const label = name?.slice(0, MAX_NAME_CHARS);
      const submission = submissionOfPayload({ payload: textOf(content), encoding: config.encoding, label });
      return step.services.scanner.scan(
        { account: step.account, profileId: config.profileId, requestId: step.runId, origin: 'workflow' },
        submission,
        { signal: step.signal, bypassLimit: true, alsoWrite: (result) => step.keepInWrite(result) },
      );
    };
  },
});
