// An account's workflows, and their versions.

import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { AuditLog } from '../../accounts/audit.js';
import { changesBetween } from '../../accounts/audit-changes.js';
import { chosenProfileId, type Principal } from '../../accounts/principal.js';
import { type Clock, toIso } from '../../base/clock.js';
import { conflict, notFound } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import type { Page, PageQuery } from '../../base/validation.js';
import type { Profiles } from '../../scans/profiles.js';
import type { ListFields } from '../../store/listing.js';
import type { Store } from '../../store/store.js';
import { isRecord } from '../json-value.js';
import type { Definition, Program, Workflow, WorkflowSummary } from '../model/definition.js';
import type { Reference } from '../model/references.js';
import { assertNoUsers, assertUnderPlanLimit } from '../refusals.js';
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
  readonly alertOnFailure: number;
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

const HEAD_COLUMNS =
  'id, name, version, enabled, alert_on_failure AS alertOnFailure, triggers_per_minute AS triggersPerMinute';
const COLUMNS = `${HEAD_COLUMNS}, description, exposed, tags, node_count AS nodeCount,
  created_at AS createdAt, updated_at AS updatedAt`;
const SELECT_HEAD = `SELECT ${HEAD_COLUMNS} FROM workflows WHERE id = ? AND account_id = ?`;

const summaryOf = (row: Row): WorkflowSummary => ({
  ...row,
  enabled: row.enabled === 1,
  exposed: row.exposed === 1,
  alertOnFailure: row.alertOnFailure === 1,
  tags: JSON.parse(row.tags) as string[],
  createdAt: toIso(row.createdAt),
  updatedAt: toIso(row.updatedAt),
});

const programTextOf = ({ nodes, edges, timeoutMs }: Program): string => JSON.stringify({ nodes, edges, timeoutMs });

/** All that replaying a run's finished steps depends on. */
function shapeOf({ nodes, edges = [] }: Program): unknown {
  const loopOf = (config: Record<string, unknown>): unknown => [config.items, shapeOf(config as Program)];
  return [
    nodes.map(({ id, type, config }) => [id, type, type === 'forEach' && loopOf(config)]),
    edges.map(({ from, to, when }) => [from, to, when]),
  ];
}

const LIST_FIELDS: ListFields = {
  text: { name: 'name', description: 'description', tags: 'tags' },
  values: { enabled: 'enabled', nodeCount: 'node_count', createdAt: 'created_at', updatedAt: 'updated_at' },
};

/** Nodes go by id, so that removing one does not seem to change all after it. Where they lie on the canvas is left out. */
const auditedOf = ({ nodes, edges, ...settings }: Workflow): object => ({
  ...settings,
  nodes: Object.fromEntries(nodes.map(({ id, position: _position, ...node }) => [id, node])),
  edges: edges.map(({ from, to, when }) => `${from} → ${to}${when === undefined ? '' : ` (${when})`}`),
});

export class WorkflowCatalogue {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #profiles: Profiles;
  readonly #clock: Clock;
  readonly #compiled = new LRUCache<string, Compiled>({ maxSize: CACHE_CHARS });

  constructor(store: Store, audit: AuditLog, profiles: Profiles, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#profiles = profiles;
    this.#clock = clock;
  }

  head(accountId: string, id: string): WorkflowHead | undefined {
    return this.#store.get<WorkflowHead>(SELECT_HEAD, id, accountId);
  }

  /** The one with that id, or else those with that name. */
  matching(accountId: string, idOrName: string): WorkflowHead[] {
    const head = this.head(accountId, idOrName);
    const sql = `SELECT ${HEAD_COLUMNS} FROM workflows WHERE account_id = ? AND name = ?`;
    return head ? [head] : this.#store.all<WorkflowHead>(sql, accountId, idOrName);
  }

  /** Throws a 409 that names the workflows which refer to a record by one of `spellings`. */
  assertUnreferenced(
    accountId: string,
    kind: Reference['kind'],
    spellings: readonly string[],
    exceptId?: string,
  ): void {
    // The search of the text spares compiling the others.
    const sql = `SELECT id, workflows.name, workflows.version FROM workflows
      JOIN workflow_versions AS kept ON workflow_id = id AND kept.version = workflows.version
      WHERE workflows.account_id = ? AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(program, value))
      ORDER BY workflows.name`;
    const needles = JSON.stringify(spellings.map((text) => JSON.stringify(text).slice(1, -1)));
    const isUser = ({ id, version }: WorkflowHead): boolean =>
      id !== exceptId &&
      this.compiled(id, version).references.some((it) => it.kind === kind && spellings.includes(it.name));
    assertNoUsers(
      'workflow',
      this.#store.all<WorkflowHead>(sql, accountId, needles).filter(isUser),
      `the ${kind} "${spellings[0]}"`,
    );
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

  /** The newest version if it has the same nodes and edges as the run's, so that finished steps still fit. */
  versionToResume({
    accountId,
    workflowId,
    version,
  }: {
    accountId: string;
    workflowId: string;
    version: number;
  }): number {
    const newest = this.head(accountId, workflowId)?.version ?? version;
    const shapeAt = (one: number): string => JSON.stringify(shapeOf(this.version(accountId, workflowId, one)));
    return newest === version || shapeAt(newest) === shapeAt(version) ? newest : version;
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
    return this.#store.page(
      { columns: COLUMNS, from: 'workflows', where, fields: LIST_FIELDS, orderBy: 'name, rowid' },
      query,
      summaryOf,
    );
  }

  create(principal: Principal, body: unknown): Promise<Workflow> {
    const checked = acceptDefinition(body);
    return this.#store.write(() => this.insert(principal, checked, 'create'));
  }

  /** Inside a write. */
  insert(principal: Principal, checked: Checked, auditAction: string, id: string = randomUUID()): Workflow {
    const { id: accountId, plan } = principal.account;
    const count = this.#store.count('SELECT count(*) FROM workflows WHERE account_id = ?', accountId);
    assertUnderPlanLimit('Workflow', count, plan.maxWorkflows, plan);
    this.#assertProfilesAllowed(principal, checked.definition.nodes);
    this.#save(accountId, id, 1, checked);
    this.#audit.record(principal, auditAction, 'workflow', { id, name: checked.definition.name });
    return this.get(accountId, id);
  }

  update(principal: Principal, id: string, changes: unknown): Promise<Workflow> {
    return this.#store.write(() => {
      const before = this.get(principal.account.id, id);
      return this.replace(
        principal,
        before,
        acceptDefinition(isRecord(changes) ? { ...before, ...changes } : changes),
        'update',
      );
    });
  }

  /** Inside a write. */
  replace(principal: Principal, before: Workflow, checked: Checked, auditAction: string): Workflow {
    const accountId = principal.account.id;
    const { id } = before;
    const { definition } = checked;
    const isRenamed = definition.name !== before.name;
    const version = before.version + Number(isRenamed || programTextOf(definition) !== programTextOf(before));
    if (isRenamed) this.#assertNameUnused(accountId, before);
    this.#assertProfilesAllowed(principal, checked.definition.nodes);
    this.#save(accountId, id, version, checked);
    const after = this.get(accountId, id);
    const details = changesBetween(auditedOf(before), auditedOf(after), { freeText: /^nodes\..*\.config\./ });
    this.#audit.record(principal, auditAction, 'workflow', { id, name: definition.name }, details);
    return after;
  }

  /** Its subscriptions go with it. Its runs go on, and stay until they are pruned. */
  delete(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const head = this.head(principal.account.id, id);
      if (!head) throw notFound('Workflow');
      const isLastOfName = this.matching(principal.account.id, head.name).length === 1;
      this.assertUnreferenced(principal.account.id, 'workflow', isLastOfName ? [head.name, id] : [id], id);
      this.#store.run('DELETE FROM workflows WHERE id = ?', id);
      this.#audit.record(principal, 'delete', 'workflow', head);
    });
  }

  /** Deletes the versions that are older than both the current one and that of any run. */
  async pruneVersions(): Promise<void> {
    const sql = `WITH former AS (SELECT workflow_id, version FROM workflow_versions AS kept
        WHERE version < coalesce((SELECT version FROM workflows WHERE id = kept.workflow_id), version + 1)),
      needed AS MATERIALIZED (SELECT workflow_id, min(version) AS oldest FROM runs
        WHERE workflow_id IN (SELECT workflow_id FROM former) GROUP BY 1)
      SELECT workflow_id AS id, version FROM former LEFT JOIN needed USING (workflow_id)
      WHERE version < coalesce(oldest, version + 1)`;
    const unused = await this.#store.read<{ id: string; version: number }>(sql);
    while (unused.length > 0) {
      await this.#store.write(() => {
        for (const { id, version } of unused.splice(0, PRUNE_SLICE)) {
          this.#store.run('DELETE FROM workflow_versions WHERE workflow_id = ? AND version = ?', id, version);
        }
      });
    }
  }

  /** A name that several share refers to none of them, and renaming is the way out of that. */
  #assertNameUnused(accountId: string, { name }: Workflow): void {
    if (this.matching(accountId, name).length === 1) this.assertUnreferenced(accountId, 'workflow', [name]);
  }

  #programText(workflowId: string, version: number): string {
    const sql = 'SELECT program FROM workflow_versions WHERE workflow_id = ? AND version = ?';
    const row = this.#store.get<{ program: string }>(sql, workflowId, version);
    if (!row) throw notFound('Version');
    return row.program;
  }

  /** A scan node is one more way for a key to choose a profile, also by naming none. */
  #assertProfilesAllowed(principal: Principal, nodes: Definition['nodes']): void {
    const accountId = principal.account.id;
    for (const { type, config = {} } of nodes) {
      if (Array.isArray(config.nodes)) this.#assertProfilesAllowed(principal, config.nodes);
      if (type !== 'scan') continue;
      const named = (config.profileId as string | undefined) || this.#profiles.idOf(accountId);
      const [match] = this.#profiles.matching(accountId, named);
      chosenProfileId(principal, match?.id ?? named, 'each scan node must name that profile');
    }
  }

  #save(accountId: string, id: string, version: number, { definition, compiled }: Checked): void {
    const { name, description, enabled, exposed, tags, triggersPerMinute }: Definition = definition;
    this.#store.run(
      `INSERT INTO workflows VALUES (@id, @accountId, @name, @description, @version, @enabled, @exposed, @tags,
         @triggersPerMinute, @nodeCount, @now, @now, @alertOnFailure)
       ON CONFLICT (id) DO UPDATE SET name = @name, description = @description, version = @version, enabled = @enabled,
         exposed = @exposed, tags = @tags, triggers_per_minute = @triggersPerMinute, node_count = @nodeCount,
         updated_at = @now, alert_on_failure = @alertOnFailure`,
      {
        id,
        accountId,
        name,
        description,
        version,
        triggersPerMinute,
        enabled: Number(enabled),
        exposed: Number(exposed),
        alertOnFailure: Number(definition.alertOnFailure),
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
