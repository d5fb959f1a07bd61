// Saved Python snippets.
import { z } from 'zod';
import { nameSchema } from '../../base/validation.js';
import { MAX_SOURCE_CHARS } from '../limits.js';
import { type ResourceParts, Resources, resourceFields } from './resources.js';

const MAX_FUNCTIONS = 1000;

export const codeSchema = z.string().min(1).max(MAX_SOURCE_CHARS).meta({ format: 'python' });

export const functionInputSchema = z.strictObject({
  name: nameSchema,
  description: z.string().max(2000).optional(),
  code: codeSchema,
});

export const functionSchema = z.object({ ...resourceFields, ...functionInputSchema.shape }).meta({ id: 'Function' });

export class Functions extends Resources<z.infer<typeof functionInputSchema>> {
  constructor(parts: ResourceParts) {
    super(parts, {
      kind: 'function',
      schema: functionInputSchema,
      maxPerAccount: MAX_FUNCTIONS,
      assertUnreferenced: (accountId, spellings) => parts.assertUnreferenced(accountId, 'function', spellings),
    });
  }
}
