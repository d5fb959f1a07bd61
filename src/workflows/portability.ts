// Exports and imports a workflow with its subscriptions. A file refers to records by name, since ids differ by site.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Principal } from '../accounts/principal.js';
import { describeIssues } from '../base/validation.js';
import type { Store } from '../store/store.js';
import { acceptDefinition } from './definitions/validate.js';
import type { WorkflowCatalogue } from './definitions/workflow-catalogue.js';
import { isRecord } from './json-value.js';
import { definitionSchema, type Problem, type Workflow, withoutAddedFields } from './model/definition.js';
import { type RecordKind, respell } from './model/references.js';
import { theOne, unprocessable } from './refusals.js';
import type { Review } from './review.js';
import { type Subscriptions, subscriptionInputSchema } from './triggers/subscriptions.js';

const FORMAT = 'sallyport-workflow';
const MAX_SUBSCRIPTIONS_IN_FILE = 200;

export const workflowFileSchema = z.strictObject({
  format: z.literal(FORMAT),
  formatVersion: z.literal(1, 'must be 1; the file may be from a newer release'),
  workflow: definitionSchema,
  subscriptions: z
    .array(subscriptionInputSchema.omit({ workflowId: true }))
    .max(MAX_SUBSCRIPTIONS_IN_FILE)
    .default([]),
});
const envelopeSchema = workflowFileSchema.extend({ workflow: z.unknown() });

type WorkflowFile = z.infer<typeof workflowFileSchema>;

export interface Imported {
  readonly workflow: Workflow & { warnings: Problem[] };
  readonly isNew: boolean;
}

export interface PortabilityParts {
  readonly store: Store;
  readonly catalogue: WorkflowCatalogue;
  readonly subscriptions: Subscriptions;
  readonly review: Review;
}

export class Portability {
  readonly #parts: PortabilityParts;

  constructor(parts: PortabilityParts) {
    this.#parts = parts;
  }

  export(accountId: string, id: string): WorkflowFile {
    const nameOf = (kind: RecordKind, spelling: string): string => this.#nameOf(accountId, kind, spelling);
    const workflow = withoutAddedFields(this.#parts.catalogue.get(accountId, id)) as WorkflowFile['workflow'];
    return {
      format: FORMAT,
      formatVersion: 1,
      workflow: { ...workflow, nodes: respell(workflow.nodes, nameOf) },
      subscriptions: this.#subscriptionsOf(accountId, id).map(({ name, event, enabled, retryForSeconds }) => {
        const named = 'entities' in event && { entities: event.entities?.map((entity) => nameOf('entity', entity)) };
        return { name, event: { ...event, ...named }, enabled, retryForSeconds };
      }),
    };
  }

  /** Takes an exported file or a bare definition, and stores all of it or nothing. A workflow of its name is updated. */
  async import(principal: Principal, body: unknown): Promise<Imported> {
    const { store, catalogue, review } = this.#parts;
    const accountId = principal.account.id;
    const isFile = isRecord(body) && ('format' in body || 'workflow' in body);
    const file = envelopeSchema.safeParse(isFile ? body : { format: FORMAT, formatVersion: 1, workflow: body ?? null });
    if (!file.success) throw unprocessable(describeIssues(file.error));
    const { definition } = acceptDefinition(file.data.workflow);
    const { workflow, isNew, compiled, kept } = await store.write(() => {
      const namesakes = catalogue.matching(accountId, definition.name).filter(({ name }) => name === definition.name);
      const before = namesakes[0] && catalogue.get(accountId, theOne('workflow', definition.name, namesakes).id);
      const id = before?.id ?? randomUUID();
      const idOf = (kind: RecordKind, name: string): string =>
        kind === 'workflow' && name === definition.name ? id : this.#idOf(accountId, kind, name);
      const checked = acceptDefinition({ ...definition, nodes: respell(definition.nodes, idOf) });
      const saved = before
        ? catalogue.replace(principal, before, checked, 'import')
        : catalogue.insert(principal, checked, 'import', id);
      const others = this.#saveSubscriptions(principal, id, file.data.subscriptions);
      return { workflow: saved, isNew: !before, compiled: checked.compiled, kept: isFile ? others : [] };
    });
    const { problems, warnings } = await review.of(accountId, compiled);
    const notInFile = kept.map((name) => ({ message: `The subscription "${name}" is not in the file, and was kept.` }));
    return { workflow: { ...workflow, warnings: [...problems, ...warnings, ...notInFile] }, isNew };
  }

  /** Each replaces one of its name. Returns the names of those that are left as they were. */
  #saveSubscriptions(principal: Principal, workflowId: string, entries: WorkflowFile['subscriptions']): string[] {
    const { subscriptions } = this.#parts;
    const others = new Set(this.#subscriptionsOf(principal.account.id, workflowId));
    for (const entry of entries) {
      const before = [...others].find(({ name }) => name === entry.name);
      if (before) subscriptions.change(principal, before.id, { enabled: true, retryForSeconds: undefined, ...entry });
      else subscriptions.insert(principal, { ...entry, workflowId });
      if (before) others.delete(before);
    }
    return [...others].map(({ name }) => name);
  }

  #subscriptionsOf(accountId: string, id: string): ReturnType<Subscriptions['all']> {
    return this.#parts.subscriptions.all(accountId).filter(({ workflowId }) => workflowId === id);
  }

  /** An id stays where its record's name would be ambiguous. */
  #nameOf(accountId: string, kind: RecordKind, spelling: string): string {
    const { review } = this.#parts;
    const name = review.recordsMeant(accountId, kind, spelling)[0]?.name;
    return name !== undefined && review.recordsMeant(accountId, kind, name).length === 1 ? name : spelling;
  }

  /** Only for kinds whose names may come to be shared. A name that is unknown stays, and is looked up by each run. */
  #idOf(accountId: string, kind: RecordKind, name: string): string {
    if (kind !== 'workflow' && kind !== 'profile') return name;
    const [found, another] = this.#parts.review.recordsMeant(accountId, kind, name);
    return found && !another ? found.id : name;
  }
}
