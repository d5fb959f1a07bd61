import { z } from 'zod';
import { readsOfSnippet } from '../expressions/python-reads.js';
import { codeSchema } from '../resources/functions.js';
import { defineNode } from './node-type.js';

export const pythonNode = defineNode({
  type: 'python',
  category: 'logic',
  summary: 'Runs a Python snippet, whose last expression is the output.',
  kind: 'internal',
  config: z
    .strictObject({
      code: codeSchema.optional(),
      function: z
        .string()
        .min(1)
        .max(200)
        .meta({ format: 'function' })
        .describe("A saved function's name or id.")
        .optional(),
    })
    .refine(
      (config) => (config.code === undefined) !== (config.function === undefined),
      'needs either code or function',
    ),
  compile({ code, function: name = '' }, compiler) {
    if (code !== undefined) {
      const reads = compiler.snippet('code', code);
      return (step) => step.runPython(code, reads);
    }
    return async (step) => {
      const saved = step.services.functions.require(step.account.id, name);
      return step.runPython(saved.code, readsOfSnippet(saved.code));
    };
  },
});
