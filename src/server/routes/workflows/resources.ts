import { z } from 'zod';
import type { Appliance } from '../../../app/appliance.js';
import { pageQuerySchema } from '../../../base/validation.js';
import { configurationInputSchema, configurationSchema } from '../../../workflows/resources/configurations.js';
import * as connectors from '../../../workflows/resources/connector-schema.js';
import { functionInputSchema, functionSchema } from '../../../workflows/resources/functions.js';
import type { Resources } from '../../../workflows/resources/resources.js';
import { secretInputSchema, secretSchema } from '../../../workflows/resources/vault.js';
import { subscriptionInputSchema, subscriptionSchema } from '../../../workflows/triggers/subscriptions.js';
import { resourceRoutes } from '../../resource-routes.js';
import type { Route } from '../../route.js';
import { TAG, WRITES } from './shared.js';

/** Whoever can change a connector or a connection can send a secret elsewhere, so those need the vault's permission. */
const VAULT_ACCESS = { read: 'vault:Read', write: 'vault:Write' } as const;
const WORKFLOW_ACCESS = { read: 'workflow:Read', write: 'workflow:Write' } as const;

interface Description {
  readonly noun: string;
  /** Default: under the plural. */
  readonly path?: string;
  readonly access: typeof VAULT_ACCESS | typeof WORKFLOW_ACCESS;
  readonly input: z.ZodObject | z.ZodDiscriminatedUnion;
  /** Default: any of the input's fields. */
  readonly changes?: z.ZodObject;
  readonly view: z.ZodType<object>;
  readonly listQuery?: typeof pageQuerySchema;
}

function routesOf<Body extends { name: string }>(records: Resources<Body>, description: Description): Route[] {
  const { noun, path = `/api/${noun}s`, access, input, view, listQuery } = description;
  return resourceRoutes({
    tag: TAG,
    path,
    noun: `a ${noun}`,
    plural: `${noun}s`,
    access,
    view,
    listQuery,
    writes: WRITES,
    list: ({ account }, query) => records.list(account.id, query),
    get: ({ account }, id) => records.get(account.id, id),
    create: { body: input as z.ZodType, run: (principal, body) => records.create(principal, body) },
    update: {
      body: description.changes ?? (input as z.ZodObject).partial(),
      run: (principal, id, changes) => records.update(principal, id, changes),
    },
    delete: (principal, id) => records.delete(principal, id),
  });
}

export function workflowResourceRoutes({ workflows }: Appliance): Route[] {
  return [
    routesOf(workflows.vault.records, {
      noun: 'secret',
      path: '/api/vault',
      access: VAULT_ACCESS,
      input: secretInputSchema,
      view: secretSchema,
    }),
    routesOf(workflows.connections.connectors, {
      noun: 'connector',
      access: VAULT_ACCESS,
      input: connectors.connectorInputSchema,
      changes: connectors.connectorChangesSchema,
      view: connectors.connectorSchema,
    }),
    routesOf(workflows.connections.records, {
      noun: 'connection',
      access: VAULT_ACCESS,
      input: connectors.connectionInputSchema,
      view: connectors.connectionSchema,
    }),
    routesOf(workflows.subscriptions, {
      noun: 'subscription',
      access: WORKFLOW_ACCESS,
      input: subscriptionInputSchema,
      view: subscriptionSchema,
      listQuery: pageQuerySchema.extend({ workflowId: z.string().optional() }),
    }),
    routesOf(workflows.configurations, {
      noun: 'configuration',
      access: WORKFLOW_ACCESS,
      input: configurationInputSchema,
      view: configurationSchema,
    }),
    routesOf(workflows.functions, {
      noun: 'function',
      access: WORKFLOW_ACCESS,
      input: functionInputSchema,
      view: functionSchema,
    }),
  ].flat();
}
