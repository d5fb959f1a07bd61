// An account's workflows, and their versions.
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { AuditLog } from '../../accounts/audit.js';
import type { Principal } from '../../accounts/principal.js';
import { type Clock, toIso } from '../../base/clock.js';
import { conflict, notFound } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import type { Page, PageQuery } from '../../base/validation.js';
import type { Store } from '../../store/store.js';
import { isRecord } from '../json-value.js';
import type { Definition, Program, Workflow, WorkflowSummary } from '../model/definition.js';
import { assertUnderPlanLimit } from '../refusals.js';
import { type Compiled, compileProgram } from './compile.js';
import { acceptDefinition, type Checked } from './validate.js';

/** Of definitions' text; compiled, they take some tens of times as much. */
const CACHE_CHARS = 8 * MB;
const PRUNE_SLICE = 50;

/** What it takes to start a run. */
export interface WorkflowHead {
  readonly id: string;
  readonly name: string;
  readonly version: number;
  readonly enabled: number;
  readonly triggersPerMinute: number | null;
}

interface Row extends WorkflowHead {
  readonly description: string;
  readonly exposed: number;
  readonly tags: string;
  readonly nodeCount: number;
  readonly createdAt: number;
  readonly updatedAt: number;
}

const HEAD_COLUMNS = 'id, name, version, enabled, triggers_per_minute AS triggersPerMinute';
const COLUMNS = `${HEAD_COLUMNS}, description, exposed, tags, node_count AS nodeCount,
  created_at AS createdAt, updated_at AS updatedAt`;
const SELECT_HEAD = `SELECT ${HEAD_COLUMNS} FROM workflows WHERE id = ? AND account_id = ?`;

const summaryOf = (row: Row): WorkflowSummary => ({
  ...row,
  enabled: row.enabled === 1,
  exposed: row.exposed === 1,
  tags: JSON.parse(row.tags) as string[],
  createdAt: toIso(row.createdAt),
  updatedAt: toIso(row.updatedAt),
});

const programTextOf = ({ nodes, edges, timeoutMs }: Program): string => JSON.stringify({ nodes, edges, timeoutMs });

export class WorkflowCatalogue {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #clock: Clock;
  readonly #compiled = new LRUCache<string, Compiled>({ maxSize: CACHE_CHARS });

  constructor(store: Store, audit: AuditLog, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#clock = clock;
  }

  head(accountId: string, id: string): WorkflowHead | undefined {
    return this.#store.get<WorkflowHead>(SELECT_HEAD, id, accountId);
  }

  /** Throws a 404, or a 409 for a workflow that is disabled. */
  runnable(accountId: string, id: string): WorkflowHead {
    const head = this.head(accountId, id);
    if (!head) throw notFound('Workflow');
    if (!head.enabled) throw conflict(`The workflow "${head.name}" is disabled.`);
    return head;
  }

  compiled(workflowId: string, version: number): Compiled {
    const key = `${workflowId} ${version}`;
    const cached = this.#compiled.get(key);
    if (cached) return cached;
    const text = this.#programText(workflowId, version);
    const compiled = compileProgram(JSON.parse(text) as Program);
    if (compiled.problems[0]) throw new Error(compiled.problems[0].message);
    this.#compiled.set(key, compiled, { size: text.length });
    return compiled;
  }

  /** The exposed workflows that are enabled, oldest first. */
  exposed(accountId: string): WorkflowSummary[] {
    const sql = `SELECT ${COLUMNS} FROM workflows WHERE account_id = ? AND exposed AND enabled ORDER BY rowid`;
    return this.#store.all<Row>(sql, accountId).map(summaryOf);
  }

  get(accountId: string, id: string): Workflow {
    const row = this.#store.get<Row>(`SELECT ${COLUMNS} FROM workflows WHERE id = ? AND account_id = ?`, id, accountId);
    if (!row) throw notFound('Workflow');
    return { ...summaryOf(row), ...(JSON.parse(this.#programText(id, row.version)) as Program) };
  }

  version(accountId: string, id: string, version: number): Program & { name: string; version: number } {
    const sql = 'SELECT name, program FROM workflow_versions WHERE workflow_id = ? AND version = ? AND account_id = ?';
    const row = this.#store.get<{ name: string; program: string }>(sql, id, version, accountId);
    if (!row) throw notFound('Version');
    return { name: row.name, version, ...(JSON.parse(row.program) as Program) };
  }

  list(accountId: string, query: PageQuery): Promise<Page<WorkflowSummary>> {
    const where = { 'account_id = ?': accountId };
    return this.#store.page({ columns: COLUMNS, from: 'workflows', where, orderBy: 'name, rowid' }, query, summaryOf);
  }

  create(principal: Principal, body: unknown): Promise<Workflow> {
    const checked = acceptDefinition(body);
    return this.#store.write(() => this.insert(principal, checked, 'create'));
  }

  /** Inside a write. */
  insert(principal: Principal, checked: Checked, auditAction: string): Workflow {
    const { id: accountId, plan } = principal.account;
    const count = this.#store.count('SELECT count(*) FROM workflows WHERE account_id = ?', accountId);
    assertUnderPlanLimit('Workflow', count, plan.maxWorkflows, plan);
    const id = randomUUID();
    this.#save(accountId, id, 1, checked);
    this.#audit.record(principal, auditAction, 'workflow', { id, name: checked.definition.name });
    return this.get(accountId, id);
  }

  update(principal: Principal, id: string, changes: unknown): Promise<Workflow> {
    const accountId = principal.account.id;
    return this.#store.write(() => {
      const before = this.get(accountId, id);
      const checked = acceptDefinition(isRecord(changes) ? { ...before, ...changes } : changes);
      const { definition } = checked;
      const isSame = definition.name === before.name && programTextOf(definition) === programTextOf(before);
      const version = before.version + Number(!isSame);
      this.#save(accountId, id, version, checked);
      const details = { version, enabled: definition.enabled };
      this.#audit.record(principal, 'update', 'workflow', { id, name: definition.name }, details);
      return this.get(accountId, id);
    });
  }

  /** Its subscriptions go with it. Its runs go on, and stay until they are pruned. */
  delete(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const head = this.head(principal.account.id, id);
      if (!head) throw notFound('Workflow');
      this.#store.run('DELETE FROM workflows WHERE id = ?', id);
      this.#audit.record(principal, 'delete', 'workflow', head);
    });
  }

  /** Deletes the versions that are neither current nor as new as the workflow's oldest run. */
  async pruneVersions(): Promise<void> {
    const sql = `DELETE FROM workflow_versions WHERE rowid IN (
      SELECT rowid FROM workflow_versions AS kept
      WHERE version < coalesce((SELECT version FROM workflows WHERE id = kept.workflow_id), version + 1)
        AND version < coalesce(
          (SELECT version FROM runs WHERE workflow_id = kept.workflow_id ORDER BY seq LIMIT 1), version + 1)
      LIMIT ${PRUNE_SLICE})`;
    let deleted: number;
    do deleted = await this.#store.write(() => this.#store.run(sql).changes);
    while (deleted === PRUNE_SLICE);
  }

  #programText(workflowId: string, version: number): string {
    const sql = 'SELECT program FROM workflow_versions WHERE workflow_id = ? AND version = ?';
    const row = this.#store.get<{ program: string }>(sql, workflowId, version);
    if (!row) throw notFound('Version');
    return row.program;
  }

  #save(accountId: string, id: string, version: number, { definition, compiled }: Checked): void {
    const { name, description, enabled, exposed, tags, triggersPerMinute }: Definition = definition;
    this.#store.run(
      `INSERT INTO workflows VALUES (@id, @accountId, @name, @description, @version, @enabled, @exposed, @tags,
         @triggersPerMinute, @nodeCount, @now, @now)
       ON CONFLICT (id) DO UPDATE SET name = @name, description = @description, version = @version, enabled = @enabled,
         exposed = @exposed, tags = @tags, triggers_per_minute = @triggersPerMinute, node_count = @nodeCount,
         updated_at = @now`,
      {
        id,
        accountId,
        name,
        description,
        version,
        triggersPerMinute,
        enabled: Number(enabled),
        exposed: Number(exposed),
        tags: JSON.stringify(tags),
        nodeCount: compiled.nodeCount,
        now: this.#clock(),
      },
    );
    const program = programTextOf(definition);
    this.#store.run(
      'INSERT OR IGNORE INTO workflow_versions VALUES (?, ?, ?, ?, ?)',
      id,
      version,
      accountId,
      name,
      program,
    );
    this.#store.afterCommit(() => this.#compiled.set(`${id} ${version}`, compiled, { size: program.length }));
  }
}
