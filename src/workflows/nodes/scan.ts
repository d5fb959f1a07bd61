import { z } from 'zod';
import { PAYLOAD_KINDS } from '../../plugin/index.js';
import { contextSchema, MAX_NAME_CHARS, submissionOfPayload } from '../../scans/payload.js';
import { textOf } from '../json-value.js';
import { theOne } from '../refusals.js';
import { compileFields, orNothing, renderedText, requiredValueField, textField, valueField } from './fields.js';
import { defineNode } from './node-type.js';

const rendered = z.object({
  // Scanning nothing would answer Allow for content that was never seen.
  content: z
    .unknown()
    .refine((content) => content !== undefined && content !== null, 'its expression gave nothing to scan'),
  name: orNothing(renderedText),
  context: orNothing(contextSchema),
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
    kind: z.enum(PAYLOAD_KINDS).optional().describe('What the content is to an agent. Inferred when left out.'),
    context: valueField.optional().describe('Earlier turns: a text, messages or a whole request to a model.'),
    profileId: z
      .string()
      .max(200)
      .optional()
      .describe("A profile's id or name. Default: the account's default profile."),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      if (step.memo !== undefined) return step.memo;
      const { content, name, context } = await fieldsOf(step);
      const label = name?.slice(0, MAX_NAME_CHARS);
      const { encoding, kind } = config;
      const submission = submissionOfPayload({ payload: textOf(content), encoding, label, kind, context });
      const named = config.profileId ? step.services.profiles.matching(step.account.id, config.profileId) : [];
      const profileId = config.profileId && theOne('profile', config.profileId, named).id;
      return step.services.scanner.scan(
        { account: step.account, profileId, requestId: step.runId, origin: 'workflow' },
        submission,
        { signal: step.signal, bypassLimit: true, alsoWrite: (result) => step.keepInWrite(result) },
      );
    };
  },
});
