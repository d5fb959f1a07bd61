// Runs as the API shows them.

import { z } from 'zod';
import { toIso, toIsoOrNull } from '../base/clock.js';
import { notFound } from '../base/errors.js';
import { MB } from '../base/units.js';
import { instantSchema, type Page, pageQuerySchema, searchSchema } from '../base/validation.js';
import { type ListFields, searchIn } from '../store/listing.js';
import { whereClause } from '../store/queries.js';
import type { Store } from '../store/store.js';
import { RUN_STATUSES, type RunRecord, STEP_COLUMNS, STEP_STATUSES, type StepRecord, TRIGGERS } from './run-records.js';

const MAX_STEPS_SHOWN = 1000;
const MAX_STEP_CHARS_SHOWN = 16 * MB;

const stepSchema = z
  .object({
    seq: z.int().describe('In the order that the steps began, from 1.'),
    nodeId: z.string(),
    type: z.string(),
    scope: z.string().describe('The loop iteration, as in `outer[0]/inner[3]`; empty outside loops.'),
    execution: z.int().describe('Above 1 when a cycle came back to the node.'),
    status: z.enum(STEP_STATUSES),
    attempts: z.int(),
    input: z
      .unknown()
      .describe('Its fields as they were filled in, or the data that its code read. Large values are left out.'),
    output: z.unknown(),
    error: z.string().nullable(),
    startedAt: z.string(),
    finishedAt: z.string().nullable(),
  })
  .meta({ id: 'RunStep' });

export const stepsPageSchema = z.object({
  steps: z.array(stepSchema).describe('At most 1,000 steps, or about 16 MB.'),
  stepCount: z.int().describe('Of the whole run. GET /api/runs/{runId}/steps?after= has the rest.'),
});

export const stepsQuerySchema = z.object({
  after: z.coerce.number().int().min(0).default(0).describe('The `seq` of the last step read.'),
  nodeId: z.string().optional(),
  status: z.enum(STEP_STATUSES).optional(),
  offset: z.coerce.number().int().min(0).default(0).describe('Skips this many of the steps that match.'),
  limit: z.coerce.number().int().min(1).max(MAX_STEPS_SHOWN).default(MAX_STEPS_SHOWN),
});

export const stepCountSchema = z.object({ nodeId: z.string(), status: z.enum(STEP_STATUSES), count: z.int() });
export type StepCount = z.infer<typeof stepCountSchema>;

export const runSummarySchema = z
  .object({
    runId: z.string(),
    workflowId: z.string(),
    workflowName: z.string(),
    version: z.int(),
    trigger: z.enum(TRIGGERS),
    parentRunId: z.string().nullable(),
    status: z.enum(RUN_STATUSES),
    error: z.string().nullable(),
    retries: z.int().describe('How often its subscription has queued it again.'),
    retryAt: z.string().nullable().describe('When it is tried next.'),
    createdAt: z.string(),
    startedAt: z.string().nullable(),
    finishedAt: z.string().nullable(),
  })
  .meta({ id: 'RunSummary' });
export type RunSummary = z.infer<typeof runSummarySchema>;

export const runSchema = runSummarySchema
  .extend({ input: z.unknown(), output: z.unknown(), notices: z.array(z.string()), ...stepsPageSchema.shape })
  .meta({ id: 'Run' });
export type RunView = z.infer<typeof runSchema>;

export const runFilterSchema = z.strictObject({
  search: searchSchema,
  workflowId: z.string().optional(),
  status: z.enum(RUN_STATUSES).optional(),
  trigger: z.enum(TRIGGERS).optional(),
  from: instantSchema.optional(),
  to: instantSchema.optional(),
});

export const runQuerySchema = pageQuerySchema.extend(runFilterSchema.shape);

const LIST_FIELDS: ListFields = {
  text: {
    workflowName:
      '(SELECT name FROM workflow_versions WHERE workflow_id = runs.workflow_id AND version = runs.version)',
    runId: 'id',
    status: 'status',
    trigger: 'trigger',
    error: 'error',
  },
  values: { duration: 'finished_at - started_at', createdAt: 'created_at' },
};

export const conditionsOf = (accountId: string, filter: z.infer<typeof runFilterSchema>): Record<string, unknown> => ({
  // The plus keeps SQLite from choosing the account's index over the workflow's narrower one.
  [filter.workflowId === undefined ? 'account_id = ?' : '+account_id = ?']: accountId,
  'workflow_id = ?': filter.workflowId,
  'status = ?': filter.status,
  'trigger = ?': filter.trigger,
  'created_at >= ?': filter.from,
  'created_at < ?': filter.to,
  ...searchIn(LIST_FIELDS, filter.search),
});

type Times = 'retryAt' | 'createdAt' | 'startedAt' | 'finishedAt';
type SummaryRow = Omit<RunSummary, Times> & Pick<RunRecord, Times>;

const SUMMARY_COLUMNS = `id AS runId, workflow_id AS workflowId, version, trigger, parent_id AS parentRunId, status, error,
  (SELECT name FROM workflow_versions WHERE workflow_id = runs.workflow_id AND version = runs.version) AS workflowName,
  created_at AS createdAt, started_at AS startedAt, finished_at AS finishedAt, retries, retry_at AS retryAt`;
const SELECT_RUN = `SELECT ${SUMMARY_COLUMNS}, input, output,
  (SELECT json_group_array(text ORDER BY rowid) FROM run_notices WHERE run_id = runs.id) AS notices
  FROM runs WHERE id = ? AND account_id = ?`;
const SELECT_STEPS = `SELECT ${STEP_COLUMNS} FROM run_steps WHERE run_id = ?`;

const summaryOf = (row: SummaryRow): RunSummary => ({
  ...row,
  retryAt: toIsoOrNull(row.retryAt),
  createdAt: toIso(row.createdAt),
  startedAt: toIsoOrNull(row.startedAt),
  finishedAt: toIsoOrNull(row.finishedAt),
});

export class RunHistory {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  get(accountId: string, runId: string): RunView {
    type Row = SummaryRow & { input: string; output: string | null; notices: string };
    const row = this.#store.get<Row>(SELECT_RUN, runId, accountId);
    if (!row) throw notFound('Run');
    return {
      ...summaryOf(row),
      input: JSON.parse(row.input),
      output: JSON.parse(row.output ?? 'null'),
      notices: JSON.parse(row.notices) as string[],
      ...this.#steps(runId, 'seq <= ?', MAX_STEPS_SHOWN),
    };
  }

  async steps(
    accountId: string,
    runId: string,
    query: z.infer<typeof stepsQuerySchema>,
  ): Promise<z.infer<typeof stepsPageSchema>> {
    this.#assertOwn(accountId, runId);
    const { where, parameters } = whereClause({
      'run_id = ?': runId,
      'seq > ?': query.after,
      'node_id = ?': query.nodeId,
      'status = ?': query.status,
    });
    const sql = `SELECT seq FROM run_steps WHERE ${where} ORDER BY seq LIMIT ? OFFSET ?`;
    const found = await this.#store.read<{ seq: number }>(sql, ...parameters, query.limit, query.offset);
    return this.#steps(runId, 'seq IN (SELECT value FROM json_each(?))', JSON.stringify(found.map(({ seq }) => seq)));
  }

  /** Of all the run's steps, by node and status. */
  countSteps(accountId: string, runId: string): Promise<StepCount[]> {
    this.#assertOwn(accountId, runId);
    const sql = 'SELECT node_id AS nodeId, status, count(*) AS count FROM run_steps WHERE run_id = ? GROUP BY 1, 2';
    return this.#store.read<StepCount>(sql, runId);
  }

  list(accountId: string, query: z.infer<typeof runQuerySchema>): Promise<Page<RunSummary>> {
    const where = conditionsOf(accountId, query);
    return this.#store.page(
      { columns: SUMMARY_COLUMNS, from: 'runs', where, fields: LIST_FIELDS, orderBy: 'seq DESC' },
      query,
      summaryOf,
    );
  }

  #assertOwn(accountId: string, runId: string): void {
    if (!this.#store.get('SELECT 1 FROM runs WHERE id = ? AND account_id = ?', runId, accountId)) throw notFound('Run');
  }

  #steps(runId: string, condition: string, parameter: string | number): z.infer<typeof stepsPageSchema> {
    const sizeOf = (step: StepRecord): number => (step.input?.length ?? 0) + (step.output?.length ?? 0);
    const rows = this.#store.allUpTo(
      MAX_STEP_CHARS_SHOWN,
      sizeOf,
      `${SELECT_STEPS} AND ${condition} ORDER BY seq`,
      runId,
      parameter,
    );
    return {
      steps: rows.map((row) => ({
        ...row,
        input: JSON.parse(row.input ?? 'null'),
        output: JSON.parse(row.output ?? 'null'),
        startedAt: toIso(row.startedAt),
        finishedAt: toIsoOrNull(row.finishedAt),
      })),
      stepCount: this.#store.count('SELECT max(seq) FROM run_steps WHERE run_id = ?', runId),
    };
  }
}
