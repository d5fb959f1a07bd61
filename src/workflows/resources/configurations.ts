// Sets of named values, which expressions read as `config.<name>.<key>`.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { KB } from '../../base/units.js';
import { nameSchema } from '../../base/validation.js';
import { LazyObject, membersRead } from '../expressions/context.js';
import { readsOfSnippet } from '../expressions/python-reads.js';
import { assertNoUsers } from '../refusals.js';
import type { Functions } from './functions.js';
import { type ResourceParts, Resources, resourceFields } from './resources.js';

const MAX_CONFIGURATIONS = 200;
const MAX_CACHED = 500;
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
  /** By account and name. A loop reads the same value for each item, and the sandbox knows it by its identity. */
  readonly #values = new LRUCache<string, { readonly values?: object }>({ max: MAX_CACHED });

  constructor(parts: ResourceParts, functions: Functions) {
    const assertUnreferenced = (accountId: string, [name = '']: readonly string[]): void => {
      parts.assertUnreferenced(accountId, 'configuration', [name]);
      const users = functions
        .all(accountId)
        .filter(({ code }) => membersRead(readsOfSnippet(code), 'config').has(name));
      assertNoUsers('function', users, `the configuration "${name}"`);
    };
    super(parts, {
      kind: 'configuration',
      schema: configurationInputSchema,
      maxPerAccount: MAX_CONFIGURATIONS,
      assertUnreferenced,
    });
    parts.store.watch(['workflow_resources'], ['INSERT', 'UPDATE', 'DELETE'], () => this.#values.clear());
  }

  valuesOf(accountId: string): LazyObject {
    return new LazyObject(
      (name) => {
        const key = `${accountId} ${name}`;
        if (!this.#values.has(key)) this.#values.set(key, { values: this.named(accountId, name)?.values });
        return this.#values.get(key)?.values;
      },
      () => this.all(accountId).map(({ name }) => name),
    );
  }
}
