import { z } from 'zod';
import { textOf } from '../json-value.js';
import { expressionField } from './fields.js';
import { defineNode } from './node-type.js';

export const switchNode = defineNode({
  type: 'switch',
  category: 'logic',
  summary: 'Takes the edges whose `when` is the expression\'s value, or else its "default" edges.',
  kind: 'internal',
  config: z.strictObject({ expression: expressionField }),
  branches: 'any',
  branchOf: textOf,
  compile(config, compiler) {
    const expression = compiler.expression('expression', config.expression);
    return (step) => step.evaluate(expression);
  },
});
