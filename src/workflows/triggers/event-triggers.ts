// Turns the outbox's events into runs, in the commit that deletes each event.
import { LRUCache } from 'lru-cache';
import type { Consumer, OutboxEvent } from '../../store/outbox.js';
import type { Store } from '../../store/store.js';
import type { WorkflowCatalogue } from '../definitions/workflow-catalogue.js';
import { MAX_CHAIN_LENGTH, MAX_WORKFLOWS_PER_EVENT } from '../limits.js';
import type { RunAlerts } from '../run-alerts.js';
import type { RunRecords } from '../run-records.js';
import { causingRunOf, EVENT_TYPES, type EventFilter, type EventPayload, matches } from './matching.js';
import type { RunLauncher, Target } from './run-launcher.js';
import { type Forwarding, forwardingOf, type Subscriptions } from './subscriptions.js';

interface Binding {
  readonly workflowId: string;
  readonly filter: EventFilter;
  readonly forwarding?: Forwarding;
}

export interface EventTriggerParts {
  readonly store: Store;
  readonly catalogue: WorkflowCatalogue;
  readonly subscriptions: Subscriptions;
  readonly records: RunRecords;
  readonly launcher: RunLauncher;
  readonly alerts: RunAlerts;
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
    const { records, launcher, alerts } = this.#parts;
    const trigger = EVENT_TYPES.get(topic);
    if (!trigger) return 'done';
    const event = JSON.parse(payload) as EventPayload;
    const matching = this.#matching(accountId, trigger, event);
    const causingRun = matching.length > 0 ? causingRunOf(event) : undefined;
    const chain = causingRun === undefined ? [] : records.chainThrough(accountId, causingRun);
    const isCut = ({ workflow: { id } }: Target): boolean => chain.includes(id) || chain.length >= MAX_CHAIN_LENGTH;
    const wanted = matching.filter((target) => !isCut(target));

    const request = { trigger, input: payload, chain: JSON.stringify(chain) };
    const runIds = launcher.launch(accountId, wanted.slice(0, MAX_WORKFLOWS_PER_EVENT), request, createdAt);
    if (runIds === 'later') return 'later';

    for (const { id, name } of matching.filter(isCut).map(({ workflow }) => workflow)) {
      const why = chain.includes(id) ? 'is already in it' : `would make it longer than ${MAX_CHAIN_LENGTH} workflows`;
      records.addNotice(String(causingRun), `The chain of triggers was cut: the workflow "${name}" ${why}.`);
    }
    if (wanted.length > MAX_WORKFLOWS_PER_EVENT) {
      const text = `An event matched ${wanted.length} workflows, and only the first ${MAX_WORKFLOWS_PER_EVENT} were started.`;
      for (const runId of runIds) records.addNotice(runId, text);
      alerts.raise(accountId, 'too_many_workflows', text);
    }
    return 'done';
  }

  /** Each workflow once, however many of its subscriptions match. It is forwarded if one of them says so. */
  #matching(accountId: string, type: EventFilter['type'], event: EventPayload): Target[] {
    const byWorkflow = new Map<string, Forwarding | undefined>();
    for (const { workflowId, filter, forwarding } of this.#bindings.memo(accountId).get(type) ?? []) {
      if (matches(filter, event)) byWorkflow.set(workflowId, byWorkflow.get(workflowId) ?? forwarding);
    }
    return [...byWorkflow].flatMap(([id, forwarding]) => {
      const workflow = this.#parts.catalogue.head(accountId, id);
      return workflow?.enabled ? [{ workflow, forwarding }] : [];
    });
  }

  #readBindings(accountId: string): Map<string, Binding[]> {
    const { catalogue, subscriptions } = this.#parts;
    const byType = new Map<string, Binding[]>();
    const bind = (workflowId: string, filter: EventFilter, forwarding?: Forwarding): void => {
      if (!byType.has(filter.type)) byType.set(filter.type, []);
      byType.get(filter.type)?.push({ workflowId, filter, forwarding });
    };
    for (const { id, tags } of catalogue.exposed(accountId)) bind(id, { type: 'message', tags });
    for (const subscription of subscriptions.all(accountId)) {
      const { workflowId, event, enabled } = subscription;
      if (enabled && event.type !== 'schedule') bind(workflowId, event, forwardingOf(subscription));
    }
    return byType;
  }
}
