// Exports and imports a workflow with its subscriptions, and lists the resources that an account lacks to run it.
import { z } from 'zod';
import type { Principal } from '../accounts/principal.js';
import { describeIssues } from '../base/validation.js';
import type { Store } from '../store/store.js';
import type { Compiled, Reference } from './definitions/compile.js';
import { acceptDefinition, checkDefinition } from './definitions/validate.js';
import type { WorkflowCatalogue } from './definitions/workflow-catalogue.js';
import { isRecord } from './json-value.js';
import {
  definitionSchema,
  type Problem,
  problemAt,
  problemSchema,
  type Workflow,
  withoutAddedFields,
} from './model/definition.js';
import type { NodeServices } from './nodes/node-type.js';
import { unprocessable } from './refusals.js';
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

export const warningsSchema = z
  .array(problemSchema)
  .describe('Connections, functions and workflows that the account lacks.');

export const validationSchema = z.object({
  valid: z.boolean(),
  problems: z.array(problemSchema).readonly(),
  warnings: warningsSchema,
  notices: z.array(z.string()).readonly().describe('Values that would be capped.'),
});

export interface PortabilityParts {
  readonly store: Store;
  readonly catalogue: WorkflowCatalogue;
  readonly subscriptions: Subscriptions;
  readonly services: NodeServices;
}

export class Portability {
  readonly #parts: PortabilityParts;

  constructor(parts: PortabilityParts) {
    this.#parts = parts;
  }

  validate(accountId: string, body: unknown): z.infer<typeof validationSchema> {
    const checked = checkDefinition(body);
    if ('problems' in checked) return { valid: false, problems: checked.problems, warnings: [], notices: [] };
    const { compiled } = checked;
    return { valid: true, problems: [], warnings: this.#warnings(accountId, compiled), notices: compiled.notices };
  }

  export(accountId: string, id: string): z.infer<typeof workflowFileSchema> {
    const { catalogue, subscriptions } = this.#parts;
    return {
      format: FORMAT,
      formatVersion: 1,
      workflow: withoutAddedFields(catalogue.get(accountId, id)) as z.infer<typeof definitionSchema>,
      subscriptions: subscriptions
        .all(accountId)
        .filter(({ workflowId }) => workflowId === id)
        .map(({ name, event, enabled }) => ({ name, event, enabled })),
    };
  }

  /** Takes an exported file or a bare definition, and stores all of it or nothing. */
  import(principal: Principal, body: unknown): Promise<Workflow & { warnings: Problem[] }> {
    const { store, catalogue, subscriptions } = this.#parts;
    const isFile = isRecord(body) && ('format' in body || 'workflow' in body);
    const file = envelopeSchema.safeParse(isFile ? body : { format: FORMAT, formatVersion: 1, workflow: body ?? null });
    if (!file.success) throw unprocessable(describeIssues(file.error));
    const checked = acceptDefinition(file.data.workflow);
    return store.write(() => {
      const workflow = catalogue.insert(principal, checked, 'import');
      for (const entry of file.data.subscriptions)
        subscriptions.insert(principal, { ...entry, workflowId: workflow.id });
      return { ...workflow, warnings: this.#warnings(principal.account.id, checked.compiled) };
    });
  }

  #warnings(accountId: string, { references }: Compiled): Problem[] {
    const { catalogue, services } = this.#parts;
    const exists = ({ kind, name }: Reference): unknown => {
      if (kind === 'workflow') return catalogue.head(accountId, name);
      return (kind === 'function' ? services.functions : services.connections.records).find(accountId, name);
    };
    return references
      .filter((reference) => !exists(reference))
      .map(({ nodeId, kind, name }) => problemAt(nodeId, undefined, `there is no ${kind} "${name}"`));
  }
}
