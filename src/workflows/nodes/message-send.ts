import { z } from 'zod';
import { compileFields, entityField, listField, renderedList, renderedText, requiredValueField } from './fields.js';
import { defineNode } from './node-type.js';

export const messageSendNode = defineNode({
  type: 'message.send',
  category: 'devices',
  summary: 'Publishes a message, to an entity or to the fan-outs of its tags.',
  kind: 'internal',
  config: z.strictObject({
    data: requiredValueField,
    dest: entityField.optional(),
    tags: listField.optional(),
    ttlSeconds: z.int().min(1).optional().describe('How long it waits in an inbox.'),
  }),
  compile(config, compiler) {
    // A destination that comes to nothing must not turn a directed message into a broadcast.
    const dest = config.dest === undefined ? z.undefined() : renderedText;
    const fieldsOf = compileFields(
      compiler,
      config,
      z.object({ data: z.unknown(), dest, tags: renderedList.optional() }),
    );
    return async (step) => {
      const message = { ...(await fieldsOf(step)), ttlSeconds: config.ttlSeconds };
      return step.once(() => step.services.devices.inWrite.send(step.origin, message));
    };
  },
});
