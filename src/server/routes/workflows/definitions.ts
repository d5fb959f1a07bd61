import { z } from 'zod';
import type { Appliance } from '../../../app/appliance.js';
import { pageQuerySchema } from '../../../base/validation.js';
import { MAX_DEFINITION_BYTES } from '../../../workflows/limits.js';
import {
  definitionChangesSchema,
  definitionSchema,
  workflowSchema,
  workflowSummarySchema,
} from '../../../workflows/model/definition.js';
import { describeNodeTypes, nodeTypeSchema } from '../../../workflows/nodes/index.js';
import { workflowFileSchema } from '../../../workflows/portability.js';
import { validationSchema, warningsSchema } from '../../../workflows/review.js';
import { workflowUsageSchema } from '../../../workflows/usage.js';
import { pageAs, pageSchema } from '../../resource-routes.js';
import { Reply, type Route, route, type TaggedRecord } from '../../route.js';
import { bodyOfAtMost, parseWorkflowJson, TAG, WRITES } from './shared.js';

const importedSchema = workflowSchema.extend({ warnings: warningsSchema });
const reading = { tag: TAG, method: 'get', access: 'workflow:Read' } as const;
const writing = { tag: TAG, access: 'workflow:Write', ...WRITES } as const;

const recordIn = (catalogue: Appliance['workflows']['catalogue']): TaggedRecord => ({
  read: ({ account }, id) => catalogue.get(account.id, id),
});

/** These paths come before /api/workflows/:id, which would match them. */
function collectionRoutes({ workflows: { catalogue, portability, review, usage } }: Appliance): Route[] {
  return [
    route({
      ...reading,
      path: '/api/workflows',
      summary: 'List workflows, without their graphs',
      query: pageQuerySchema,
      answer: pageSchema('workflows', workflowSummarySchema),
      handle: async ({ principal, query }) => pageAs('workflows', await catalogue.list(principal.account.id, query)),
    }),
    route({
      ...writing,
      method: 'post',
      path: '/api/workflows',
      summary: 'Create a workflow',
      record: recordIn(catalogue),
      textBody: definitionSchema,
      status: 201,
      answer: workflowSchema,
      handle: ({ principal, text }) => catalogue.create(principal, parseWorkflowJson(text)),
    }),
    route({
      ...reading,
      path: '/api/workflows/node-types',
      summary: "List the types of node, with the JSON Schema of each one's config",
      answer: z.object({ nodeTypes: z.array(nodeTypeSchema) }),
      handle: () => ({ nodeTypes: describeNodeTypes() }),
    }),
    route({
      ...reading,
      path: '/api/workflows/usage',
      summary: "This month's runs and compute units against the plan",
      answer: workflowUsageSchema,
      handle: ({ principal }) => usage.of(principal.account),
    }),
    route({
      ...reading,
      ...bodyOfAtMost(MAX_DEFINITION_BYTES),
      method: 'post',
      path: '/api/workflows/validate',
      summary: 'Check a definition, and store nothing',
      textBody: definitionSchema,
      answer: validationSchema,
      handle: ({ principal, text }) => review.validate(principal.account.id, parseWorkflowJson(text)),
    }),
    route({
      ...writing,
      method: 'post',
      path: '/api/workflows/import',
      summary: 'Create a workflow and its subscriptions from an exported file, or update the one of its name',
      textBody: z.union([workflowFileSchema, definitionSchema]),
      status: 201,
      answer: importedSchema,
      otherAnswers: { 200: importedSchema },
      handle: async ({ principal, text }) => {
        // The file's envelope is one level more than the definition had.
        const { workflow, isNew } = await portability.import(principal, parseWorkflowJson(text, 1));
        return isNew ? workflow : new Reply(200, workflow);
      },
    }),
  ];
}

function itemRoutes({ workflows: { catalogue, portability } }: Appliance): Route[] {
  const path = '/api/workflows/:id';
  const record = recordIn(catalogue);
  return [
    route({
      ...reading,
      path,
      record,
      summary: 'Read a workflow',
      answer: workflowSchema,
      handle: ({ principal, id }) => catalogue.get(principal.account.id, id),
    }),
    ...(['patch', 'put'] as const).map((method) =>
      route({
        ...writing,
        method,
        path,
        record,
        summary: 'Change a workflow; fields left out keep their values',
        textBody: definitionChangesSchema,
        answer: workflowSchema,
        handle: ({ principal, id, text }) => catalogue.update(principal, id, parseWorkflowJson(text)),
      }),
    ),
    route({
      ...writing,
      method: 'delete',
      path,
      record,
      summary: 'Delete a workflow and its subscriptions; its runs stay',
      status: 204,
      handle: ({ principal, id }) => catalogue.delete(principal, id),
    }),
    route({
      ...reading,
      path: `${path}/export`,
      summary: 'Export a workflow with its subscriptions',
      answer: workflowFileSchema,
      handle: ({ principal, id }) => portability.export(principal.account.id, id),
    }),
    route({
      ...reading,
      path: `${path}/versions/:version`,
      summary: 'Read the graph of an earlier version, which is kept while a run needs it',
      answer: workflowSchema.pick({ name: true, version: true, nodes: true, edges: true, timeoutMs: true }),
      handle: ({ principal, id, request }) =>
        catalogue.version(principal.account.id, id, Number(request.params.version)),
    }),
  ];
}

export const definitionRoutes = (appliance: Appliance): Route[] => [
  ...collectionRoutes(appliance),
  ...itemRoutes(appliance),
];
