import { z } from 'zod';
import { compileFields, entityField, renderedText } from './fields.js';
import { defineNode } from './node-type.js';

export const stateGetNode = defineNode({
  type: 'state.get',
  category: 'devices',
  summary: "Gives an entity's state table.",
  kind: 'internal',
  config: z.strictObject({ entity: entityField }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, z.object({ entity: renderedText }));
    return async (step) => step.services.devices.readState(step.account.id, (await fieldsOf(step)).entity);
  },
});
