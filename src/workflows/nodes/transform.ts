import { z } from 'zod';
import { expressionField } from './fields.js';
import { defineNode } from './node-type.js';

export const transformNode = defineNode({
  type: 'transform',
  category: 'logic',
  summary: 'Computes a value with a JSONata expression.',
  kind: 'internal',
  config: z.strictObject({ expression: expressionField }),
  compile(config, compiler) {
    const expression = compiler.expression('expression', config.expression);
    return (step) => step.evaluate(expression);
  },
});
