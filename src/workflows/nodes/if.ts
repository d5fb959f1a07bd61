import { z } from 'zod';
import { isRecord } from '../json-value.js';
import { expressionField } from './fields.js';
import { defineNode } from './node-type.js';

/** As JSONata's $boolean. */
function isTrue(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isTrue);
  return isRecord(value) ? Object.keys(value).length > 0 : Boolean(value);
}

export const ifNode = defineNode({
  type: 'if',
  category: 'logic',
  summary: 'Takes its "true" or its "false" edges.',
  kind: 'internal',
  config: z.strictObject({ expression: expressionField }),
  branches: ['true', 'false'],
  branchOf: String,
  compile(config, compiler) {
    const expression = compiler.expression('expression', config.expression);
    return async (step) => isTrue(await step.evaluate(expression));
  },
});
