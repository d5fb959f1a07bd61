// Sets of named values, which expressions read as `config.<name>.<key>`.
import { z } from 'zod';
import { KB } from '../../base/units.js';
import { nameSchema } from '../../base/validation.js';
import { LazyObject } from '../expressions/context.js';
import { type ResourceParts, Resources, resourceFields } from './resources.js';

const MAX_CONFIGURATIONS = 200;
const MAX_VALUES_BYTES = 64 * KB;

export const configurationInputSchema = z.strictObject({
  name: nameSchema,
  values: z
    .record(z.string(), z.unknown())
    .refine(
      (values) => Buffer.byteLength(JSON.stringify(values)) <= MAX_VALUES_BYTES,
      `holds at most ${MAX_VALUES_BYTES / KB} KB`,
    )
    .describe('Replaced whole. They are not secret.'),
});

export const configurationSchema = z
  .object({ ...resourceFields, ...configurationInputSchema.shape })
  .meta({ id: 'Configuration' });

export class Configurations extends Resources<z.infer<typeof configurationInputSchema>> {
  constructor(parts: ResourceParts) {
    super(parts, { kind: 'configuration', schema: configurationInputSchema, maxPerAccount: MAX_CONFIGURATIONS });
  }

  valuesOf(accountId: string): LazyObject {
    return new LazyObject(
      (name) => this.named(accountId, name)?.values,
      () => this.all(accountId).map(({ name }) => name),
    );
  }
}
