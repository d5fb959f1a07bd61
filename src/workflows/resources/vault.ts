// Secrets. A value goes in, is sealed, and comes out only into a connection.
import { z } from 'zod';
import { conflict } from '../../base/errors.js';
import { KB } from '../../base/units.js';
import { nameSchema } from '../../base/validation.js';
import type { SecretBox } from '../../store/secret-box.js';
import { Mask, MIN_SECRET_CHARS } from './mask.js';
import { type ResourceParts, Resources, resourceFields } from './resources.js';

const MAX_SECRETS = 500;
const MAX_SECRET_CHARS = 8 * KB;

export const secretInputSchema = z.strictObject({
  name: nameSchema,
  description: z.string().max(2000).optional(),
  value: z
    .string()
    .min(MIN_SECRET_CHARS)
    .max(MAX_SECRET_CHARS)
    .regex(/^\P{Cs}*$/u, 'must be well-formed text')
    .describe('Never returned.'),
});
const storedSchema = secretInputSchema.partial({ value: true });
type Secret = z.infer<typeof storedSchema>;

export const secretSchema = z
  .object({ ...resourceFields, ...secretInputSchema.omit({ value: true }).shape })
  .meta({ id: 'Secret' });

export interface VaultParts extends ResourceParts {
  readonly secrets: SecretBox;
  /** The name of a connection that uses the secret, if any does. */
  userOf(accountId: string, secretName: string): string | undefined;
}

export class Vault {
  readonly records: Resources<Secret>;
  readonly #parts: VaultParts;
  readonly #masks = new Map<string, Mask>();

  constructor(parts: VaultParts) {
    this.#parts = parts;
    const assertUnused = (accountId: string, { name }: Secret): void => {
      const user = parts.userOf(accountId, name);
      if (user) throw conflict(`The connection "${user}" uses the secret "${name}".`);
    };
    const forgetMask = (accountId: string): void => parts.store.afterCommit(() => this.#masks.delete(accountId));
    this.records = new Resources(parts, {
      kind: 'secret',
      schema: storedSchema,
      maxPerAccount: MAX_SECRETS,
      prepare: (account, { value, ...body }, id, before) => {
        if (before && before.name !== body.name) assertUnused(account.id, before);
        forgetMask(account.id);
        return { body, sealed: value === undefined ? undefined : parts.secrets.seal(value, id) };
      },
      assertUnused: (accountId, secret) => {
        assertUnused(accountId, secret);
        forgetMask(accountId);
      },
    });
  }

  reveal(accountId: string, name: string): string {
    const { id } = this.records.require(accountId, name);
    const row = this.#parts.store.get<{ sealed: Buffer }>('SELECT sealed FROM workflow_resources WHERE id = ?', id);
    return this.#parts.secrets.unseal(row?.sealed as Buffer, id);
  }

  maskOf(accountId: string): Mask {
    let mask = this.#masks.get(accountId);
    if (!mask) {
      mask = new Mask(this.records.all(accountId).map(({ id }) => this.reveal(accountId, id)));
      this.#masks.set(accountId, mask);
    }
    return mask;
  }
}
