// Deletes ended runs, in slices that leave the event loop to others.
import { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import type { Principal } from '../accounts/principal.js';
import { conflict, notFound } from '../base/errors.js';
import { instantSchema } from '../base/validation.js';
import { whereClause } from '../store/queries.js';
import type { Store } from '../store/store.js';
import { idPrefixAt, isOver, type RunRecord } from './run-records.js';

const RUNS_PER_SLICE = 200;
const STEPS_PER_SLICE = 2000;
/** Those of the listed runs that are still ended: one may have been retried since it was chosen. */
const ENDED_AMONG = 'SELECT id FROM runs WHERE id IN (SELECT value FROM json_each(?)) AND finished_at IS NOT NULL';

export const pruneSchema = z.strictObject({
  before: instantSchema.describe('Runs that were created before this, and have ended.'),
  workflowId: z.string().optional(),
  status: z.enum(['succeeded', 'failed', 'cancelled', 'expired']).optional(),
});
type PruneRequest = z.infer<typeof pruneSchema>;

export class RunPruner {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #deleting = new Set<string>();

  constructor(store: Store, audit: AuditLog) {
    this.#store = store;
    this.#audit = audit;
  }

  /** Such a run may have lost some of its steps already. */
  isDeleting(runId: string): boolean {
    return this.#deleting.has(runId);
  }

  async delete(principal: Principal, runId: string): Promise<void> {
    const sql = 'SELECT status FROM runs WHERE id = ? AND account_id = ?';
    const run = this.#store.get<Pick<RunRecord, 'status'>>(sql, runId, principal.account.id);
    if (!run) throw notFound('Run');
    if (!isOver(run.status) || (await this.#deleteAll([runId])) === 0)
      throw conflict('The run has not ended. Cancel it first.');
    await this.#store.write(() => this.#audit.record(principal, 'delete', 'run', { id: runId }));
  }

  /** Resolves to how many were deleted. */
  async prune(principal: Principal, request: PruneRequest): Promise<number> {
    const deleted = await this.pruneAll(request, principal.account.id);
    await this.#store.write(() => this.#audit.record(principal, 'prune', 'run', {}, { ...request, deleted }));
    return deleted;
  }

  /** Of every account, unless one is given. */
  async pruneAll({ before, workflowId, status }: PruneRequest, accountId?: string): Promise<number> {
    let deleted = 0;
    for (let after = ''; ; ) {
      const { where, parameters } = whereClause({
        'id > ?': after,
        'id < ?': idPrefixAt(before),
        '+account_id = ?': accountId,
        '+workflow_id = ?': workflowId,
        'status = ?': status,
      });
      const sql = `SELECT id FROM runs WHERE ${where} AND finished_at IS NOT NULL ORDER BY id LIMIT ${RUNS_PER_SLICE}`;
      const ids = (await this.#store.read<{ id: string }>(sql, ...parameters)).map(({ id }) => id);
      if (ids.length === 0) return deleted;
      deleted += await this.#deleteAll(ids);
      after = ids.at(-1) as string;
    }
  }

  async #deleteAll(ids: readonly string[]): Promise<number> {
    const list = JSON.stringify(ids);
    const deleteSlice = (): number | undefined => {
      const sql = `DELETE FROM run_steps WHERE rowid IN
                   (SELECT rowid FROM run_steps WHERE run_id IN (${ENDED_AMONG}) LIMIT ${STEPS_PER_SLICE})`;
      if (this.#store.run(sql, list).changes === STEPS_PER_SLICE) return undefined;
      return this.#store.run(`DELETE FROM runs WHERE id IN (${ENDED_AMONG})`, list).changes;
    };
    for (const id of ids) this.#deleting.add(id);
    try {
      let deleted: number | undefined;
      while (deleted === undefined) deleted = await this.#store.write(deleteSlice);
      return deleted;
    } finally {
      for (const id of ids) this.#deleting.delete(id);
    }
  }
}
