import { z } from 'zod';
import { compileFields, entityField, renderedText, requiredValueField } from './fields.js';
import { defineNode } from './node-type.js';

const rendered = z.object({
  entity: renderedText,
  changes: z.record(z.string(), z.unknown(), 'must come to an object'),
});

export const stateUpdateNode = defineNode({
  type: 'state.update',
  category: 'devices',
  summary: "Replaces top-level keys of an entity's state table, and gives the whole table.",
  kind: 'internal',
  config: z.strictObject({ entity: entityField, changes: requiredValueField }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      const { entity, changes } = await fieldsOf(step);
      return step.once(() => step.services.devices.inWrite.mergeState(step.origin, entity, changes));
    };
  },
});
