import { z } from 'zod';
import { SEVERITIES } from '../../messaging/events.js';
import { compileFields, entityField, orNothing, renderedText, textField, valueField } from './fields.js';
import { defineNode } from './node-type.js';

const rendered = z.object({
  message: renderedText,
  entity: orNothing(renderedText),
  details: orNothing(z.record(z.string(), z.unknown(), 'must come to an object')),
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
    details: valueField.optional(),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      const alert = { ...(await fieldsOf(step)), severity: config.severity };
      return step.once(() => step.services.devices.inWrite.raiseAlert(step.origin, alert));
    };
  },
});
