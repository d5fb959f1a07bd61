// The named records that workflows use. Each kind is a JSON body and a few rules, so they share one table.

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AuditLog } from '../../accounts/audit.js';
import { changesBetween } from '../../accounts/audit-changes.js';
import type { Account, Actor, Principal } from '../../accounts/principal.js';
import { type Clock, toIso } from '../../base/clock.js';
import { conflict, notFound, Refusal } from '../../base/errors.js';
import { describeIssues, type Page, type PageQuery } from '../../base/validation.js';
import type { ListFields } from '../../store/listing.js';
import type { Store } from '../../store/store.js';
import type { Reference } from '../model/references.js';
import { unprocessable } from '../refusals.js';

export const resourceFields = { id: z.string(), createdAt: z.string(), updatedAt: z.string() };

export type Resource<Body> = Body & { readonly id: string; readonly createdAt: string; readonly updatedAt: string };

export interface ResourceParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly clock: Clock;
  /** Throws if a workflow refers to a record by one of `spellings`. */
  assertUnreferenced(accountId: string, kind: Reference['kind'], spellings: readonly string[]): void;
}

/** A body as it is stored, and the columns beside it. */
export interface Stored<Body> {
  readonly body: Body;
  /** Absent, the stored one stays. */
  readonly sealed?: Buffer;
  readonly workflowId?: string;
}

export interface ResourceKind<Body> {
  /** Stored with each record, and its name in the audit log. */
  readonly kind: string;
  readonly schema: z.ZodType<Body>;
  readonly maxPerAccount: number;
  /** For a kind that nothing refers to by name. */
  readonly allowsSameName?: boolean;
  /** For a kind that workflows refer to: throws if one of `spellings`, which are about to go, is in use. */
  assertUnreferenced?(accountId: string, spellings: readonly string[]): void;
  /** Checks a valid body against other records, inside the write. */
  prepare?(account: Account, body: Body, id: string, before: Body | undefined): Stored<Body>;
  assertUnused?(accountId: string, resource: Resource<Body>): void;
}

interface Row {
  readonly id: string;
  readonly body: string;
  readonly created_at: number;
  readonly updated_at: number;
}

const COLUMNS = 'id, body, created_at, updated_at';
const SELECT = `SELECT ${COLUMNS} FROM workflow_resources WHERE account_id = ? AND kind = ?`;

const resourceOf = <Body>(row: Row): Resource<Body> => ({
  id: row.id,
  ...(JSON.parse(row.body) as Body),
  createdAt: toIso(row.created_at),
  updatedAt: toIso(row.updated_at),
});

const LIST_FIELDS: ListFields = {
  text: {
    name: 'name',
    description: "body ->> 'description'",
    type: "coalesce(body ->> 'type', body ->> '$.event.type')",
  },
  values: { createdAt: 'created_at', updatedAt: 'updated_at' },
};

/** A configuration's values, a function's code and a schedule's input. */
const FREE_TEXT = /^(?:values|code|event\.input)\b/;

export class Resources<Body extends { readonly name: string }> {
  readonly #parts: ResourceParts;
  readonly #kind: ResourceKind<Body>;

  constructor(parts: ResourceParts, kind: ResourceKind<Body>) {
    this.#parts = parts;
    this.#kind = kind;
  }

  named(accountId: string, name: string): Resource<Body> | undefined {
    const row = this.#parts.store.get<Row>(`${SELECT} AND name = ?`, accountId, this.#kind.kind, name);
    return row && resourceOf(row);
  }

  find(accountId: string, nameOrId: string): Resource<Body> | undefined {
    const row = this.#row(accountId, nameOrId);
    return row ? resourceOf(row) : this.named(accountId, nameOrId);
  }

  /** As `find`, for a record that something refers to. */
  require(accountId: string, nameOrId: string): Resource<Body> {
    const found = this.find(accountId, nameOrId);
    if (!found) throw new Refusal(404, 'not_found', `There is no ${this.#kind.kind} "${nameOrId}".`);
    return found;
  }

  get(accountId: string, id: string): Resource<Body> {
    const row = this.#row(accountId, id);
    if (!row) throw notFound(this.#kind.kind.replace(/^./, (letter) => letter.toUpperCase()));
    return resourceOf(row);
  }

  /** Oldest first. */
  all(accountId: string): Resource<Body>[] {
    return this.#parts.store.all<Row>(`${SELECT} ORDER BY rowid`, accountId, this.#kind.kind).map(resourceOf<Body>);
  }

  count(accountId: string): number {
    const sql = 'SELECT count(*) FROM workflow_resources WHERE account_id = ? AND kind = ?';
    return this.#parts.store.count(sql, accountId, this.#kind.kind);
  }

  list(accountId: string, query: PageQuery & { workflowId?: string }): Promise<Page<Resource<Body>>> {
    const where = { 'account_id = ?': accountId, 'kind = ?': this.#kind.kind, 'workflow_id = ?': query.workflowId };
    const request = {
      columns: COLUMNS,
      from: 'workflow_resources',
      where,
      fields: LIST_FIELDS,
      orderBy: 'name, rowid',
    };
    return this.#parts.store.page(request, query, resourceOf<Body>);
  }

  create(principal: Principal, input: unknown): Promise<Resource<Body>> {
    return this.#parts.store.write(() => this.insert(principal, input));
  }

  /** Inside a write. */
  insert(principal: Principal, input: unknown): Resource<Body> {
    const { kind, maxPerAccount } = this.#kind;
    if (this.count(principal.account.id) >= maxPerAccount) {
      throw conflict(`An account has at most ${maxPerAccount} ${kind}s.`);
    }
    return this.#record(principal, 'create', this.#save(principal.account, randomUUID(), input, undefined));
  }

  update(principal: Principal, id: string, changes: object): Promise<Resource<Body>> {
    return this.#parts.store.write(() => this.change(principal, id, changes));
  }

  /** Inside a write. */
  change(principal: Principal, id: string, changes: object): Resource<Body> {
    const { id: _id, createdAt: _created, updatedAt: _updated, ...before } = this.get(principal.account.id, id);
    const saved = this.#save(principal.account, id, { ...before, ...changes }, before as unknown as Body);
    // A secret's value is the one field that is taken and never shown.
    const secrets = { value: (changes as { value?: unknown }).value };
    return this.#record(principal, 'update', saved, changesBetween(before, saved, { freeText: FREE_TEXT, secrets }));
  }

  delete(principal: Principal, id: string): Promise<void> {
    return this.#parts.store.write(() => {
      const resource = this.get(principal.account.id, id);
      this.#kind.assertUnreferenced?.(principal.account.id, [resource.name, id]);
      this.#kind.assertUnused?.(principal.account.id, resource);
      this.#parts.store.run('DELETE FROM workflow_resources WHERE id = ?', id);
      this.#record(principal, 'delete', resource);
    });
  }

  #row(accountId: string, id: string): Row | undefined {
    return this.#parts.store.get<Row>(`${SELECT} AND id = ?`, accountId, this.#kind.kind, id);
  }

  #record(actor: Actor, action: string, resource: Resource<Body>, details?: object): Resource<Body> {
    this.#parts.audit.record(actor, action, this.#kind.kind, resource, details);
    return resource;
  }

  #save(account: Account, id: string, input: unknown, before: Body | undefined): Resource<Body> {
    const { kind, schema, allowsSameName } = this.#kind;
    const parsed = schema.safeParse(input);
    if (!parsed.success) throw unprocessable(describeIssues(parsed.error));
    const { name } = parsed.data;
    if (!allowsSameName && (this.named(account.id, name)?.id ?? id) !== id) {
      throw conflict(`A ${kind} named "${name}" exists already.`);
    }
    if (before && before.name !== name) this.#kind.assertUnreferenced?.(account.id, [before.name]);
    const stored = this.#kind.prepare?.(account, parsed.data, id, before) ?? { body: parsed.data };
    const { body, sealed = null, workflowId = null } = stored;
    this.#parts.store.run(
      `INSERT INTO workflow_resources VALUES (@id, @accountId, @kind, @name, @workflowId, @now, @now, @sealed, @body)
       ON CONFLICT (id) DO UPDATE SET name = @name, workflow_id = @workflowId, updated_at = @now,
         sealed = coalesce(@sealed, sealed), body = @body`,
      {
        id,
        accountId: account.id,
        kind,
        name,
        workflowId,
        sealed,
        body: JSON.stringify(body),
        now: this.#parts.clock(),
      },
    );
    return this.get(account.id, id);
  }
}
