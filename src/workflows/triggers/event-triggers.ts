// Turns the outbox's events into runs, in the commit that deletes each event.
import { LRUCache } from 'lru-cache';
import type { Consumer, OutboxEvent } from '../../store/outbox.js';
import type { Store } from '../../store/store.js';
import type { WorkflowCatalogue, WorkflowHead } from '../definitions/workflow-catalogue.js';
import { MAX_CHAIN_LENGTH, MAX_WORKFLOWS_PER_EVENT } from '../limits.js';
import type { RunRecords } from '../run-records.js';
import { causingRunOf, EVENT_TYPES, type EventFilter, type EventPayload, matches } from './matching.js';
import type { RunLauncher } from './run-launcher.js';
import type { Subscriptions } from './subscriptions.js';

interface Binding {
  readonly workflowId: string;
  readonly filter: EventFilter;
}

export interface EventTriggerParts {
  readonly store: Store;
  readonly catalogue: WorkflowCatalogue;
  readonly subscriptions: Subscriptions;
  readonly records: RunRecords;
  readonly launcher: RunLauncher;
}

export class EventTriggers implements Consumer {
  readonly name = 'workflows';
  readonly #parts: EventTriggerParts;
  /** By account and type of event. */
  readonly #bindings = new LRUCache<string, ReadonlyMap<string, readonly Binding[]>>({
    max: 1000,
    memoMethod: (accountId) => this.#readBindings(accountId),
  });

  constructor(parts: EventTriggerParts) {
    this.#parts = parts;
    parts.store.watch(['workflows', 'workflow_resources'], ['INSERT', 'UPDATE', 'DELETE'], () =>
      this.#bindings.clear(),
    );
  }

  wants(topic: string, accountId: string): boolean {
    return this.#bindings.memo(accountId).has(EVENT_TYPES.get(topic) ?? '');
  }

  handle({ accountId, topic, payload, createdAt }: OutboxEvent): 'done' | 'later' {
    const { records, launcher } = this.#parts;
    const trigger = EVENT_TYPES.get(topic);
    if (!trigger) return 'done';
    const event = JSON.parse(payload) as EventPayload;
    const matching = this.#matching(accountId, trigger, event);
    const causingRun = matching.length > 0 ? causingRunOf(event) : undefined;
    const chain = causingRun === undefined ? [] : records.chainThrough(accountId, causingRun);
    const isCut = ({ id }: WorkflowHead): boolean => chain.includes(id) || chain.length >= MAX_CHAIN_LENGTH;
    const wanted = matching.filter((workflow) => !isCut(workflow));

    const request = { trigger, input: payload, chain: JSON.stringify(chain) };
    const runIds = launcher.launch(accountId, wanted.slice(0, MAX_WORKFLOWS_PER_EVENT), request, createdAt);
    if (runIds === 'later') return 'later';

    for (const { id, name } of matching.filter(isCut)) {
      const why = chain.includes(id) ? 'is already in it' : `would make it longer than ${MAX_CHAIN_LENGTH} workflows`;
      records.addNotice(String(causingRun), `The chain of triggers was cut: the workflow "${name}" ${why}.`);
    }
    if (wanted.length > MAX_WORKFLOWS_PER_EVENT) {
      const text = `An event matched ${wanted.length} workflows, and only the first ${MAX_WORKFLOWS_PER_EVENT} were started.`;
      for (const runId of runIds) records.addNotice(runId, text);
      launcher.alert(accountId, 'too_many_workflows', text);
    }
    return 'done';
  }

  /** Each workflow once, however many of its subscriptions match. */
  #matching(accountId: string, type: EventFilter['type'], event: EventPayload): WorkflowHead[] {
    const bindings = this.#bindings.memo(accountId).get(type) ?? [];
    const ids = new Set(bindings.filter(({ filter }) => matches(filter, event)).map(({ workflowId }) => workflowId));
    return [...ids].flatMap((id) => this.#parts.catalogue.head(accountId, id) ?? []).filter(({ enabled }) => enabled);
  }

  #readBindings(accountId: string): Map<string, Binding[]> {
    const { catalogue, subscriptions } = this.#parts;
    const byType = new Map<string, Binding[]>();
    const bind = (workflowId: string, filter: EventFilter): void => {
      if (!byType.has(filter.type)) byType.set(filter.type, []);
      byType.get(filter.type)?.push({ workflowId, filter });
    };
    for (const { id, tags } of catalogue.exposed(accountId)) bind(id, { type: 'message', tags });
    for (const { workflowId, event, enabled } of subscriptions.all(accountId)) {
      if (enabled && event.type !== 'schedule') bind(workflowId, event);
    }
    return byType;
  }
}
