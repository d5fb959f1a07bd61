import { z } from 'zod';
import { SEVERITIES } from '../../messaging/events.js';
import { isRecord } from '../json-value.js';
import { compileFields, entityField, orNothing, renderedText, textField, valueField } from './fields.js';
import { defineNode } from './node-type.js';

function detailsOf(value: unknown): Record<string, unknown> | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  if (isRecord(value)) return value;
  return typeof value === 'string' ? { text: value } : { value };
}

const rendered = z.object({
  message: renderedText,
  entity: orNothing(renderedText),
  details: z.unknown().transform(detailsOf),
});

export const alertNode = defineNode({
  type: 'alert',
  category: 'devices',
  summary: 'Raises an alert. While it is open, the same one counts up.',
  kind: 'internal',
  config: z.strictObject({
    message: textField.min(1),
    severity: z.enum(SEVERITIES).default('warning'),
    entity: entityField.optional(),
    details: valueField.optional().describe('Text or an object, shown on the alert.'),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      const alert = { ...(await fieldsOf(step)), severity: config.severity };
      return step.once(() => step.services.devices.inWrite.raiseAlert(step.origin, alert));
    };
  },
});
