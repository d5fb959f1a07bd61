import { z } from 'zod';
import type { Appliance } from '../../../app/appliance.js';
import { MB, MINUTE_MS } from '../../../base/units.js';
import { MAX_INPUT_BYTES } from '../../../workflows/limits.js';
import { cancelAllSchema, retryAllSchema } from '../../../workflows/run-control.js';
import { countRuns, runCountsQuerySchema, runCountsSchema } from '../../../workflows/run-counts.js';
import {
  runQuerySchema,
  runSchema,
  runSummarySchema,
  stepCountSchema,
  stepsPageSchema,
  stepsQuerySchema,
} from '../../../workflows/run-history.js';
import { pruneSchema } from '../../../workflows/run-pruner.js';
import { isOver, RUN_STATUSES } from '../../../workflows/run-records.js';
import { pageAs, pageSchema } from '../../resource-routes.js';
import { flagSchema, Reply, type Route, route, type TaggedRecord } from '../../route.js';
import { bodyOfAtMost, parseWorkflowJson, TAG } from './shared.js';

const acceptedSchema = z.object({ runId: z.string(), status: z.enum(RUN_STATUSES) });

const rateLimits: Route['rateLimits'] = ({ account }) => [
  {
    key: `workflow runs ${account.id}`,
    limit: account.plan.workflowRunsPerMinute,
    windowMs: MINUTE_MS,
    what: 'runs a minute',
  },
];

const starting = {
  tag: TAG,
  method: 'post',
  access: 'workflow:Run',
  status: 202,
  answer: acceptedSchema,
  rateLimits,
} as const;

export function startRunRoute({ workflows: { control, history } }: Appliance): Route {
  return route({
    ...starting,
    ...bodyOfAtMost(MAX_INPUT_BYTES),
    path: '/api/workflows/:id/run',
    summary: 'Run a workflow, with the body as its input',
    query: z.object({ wait: flagSchema.describe('Answer 200 with the run, once it has ended.') }),
    textBody: z.unknown().optional().describe('Any JSON value. Without a body, the input is `{}`.'),
    otherAnswers: { 200: runSchema },
    handle: async ({ principal: { account }, id, query, text }) => {
      const input = parseWorkflowJson(text) === undefined ? '{}' : text;
      const runId = await control.start(account, id, input, query.wait);
      if (!query.wait) return { runId, status: 'queued' as const };
      const run = history.get(account.id, runId);
      // A shutdown ends the wait, but not the run.
      return isOver(run.status) ? new Reply(200, run) : { runId, status: run.status };
    },
  });
}

export function runRoutes({ workflows: { control, history, pruner }, store, clock }: Appliance): Route[] {
  const reading = { tag: TAG, method: 'get', access: 'workflow:Read' } as const;
  const path = '/api/runs/:runId';
  const record: TaggedRecord = { read: ({ account }, id) => history.get(account.id, id), live: ['steps'] };
  return [
    route({
      ...reading,
      path: '/api/runs',
      summary: 'List runs, newest first',
      query: runQuerySchema,
      answer: pageSchema('runs', runSummarySchema),
      handle: async ({ principal, query }) => pageAs('runs', await history.list(principal.account.id, query)),
    }),
    route({
      ...reading,
      path: '/api/runs/daily',
      summary: 'Count the runs that are kept, by day and status',
      query: runCountsQuerySchema,
      answer: runCountsSchema,
      handle: async ({ principal, query }) => ({
        days: await countRuns(store, principal.account.id, query.days, clock()),
      }),
    }),
    route({
      ...reading,
      path,
      record,
      summary: 'Read a run and its steps',
      answer: runSchema,
      handle: ({ principal, id }) => history.get(principal.account.id, id),
    }),
    route({
      ...reading,
      path: `${path}/steps`,
      summary: "Read more of a run's steps",
      query: stepsQuerySchema,
      answer: stepsPageSchema,
      handle: ({ principal, id, query }) => history.steps(principal.account.id, id, query),
    }),
    route({
      ...reading,
      path: `${path}/step-counts`,
      summary: "Count all of a run's steps, by node and status",
      answer: z.object({ counts: z.array(stepCountSchema) }),
      handle: async ({ principal, id }) => ({ counts: await history.countSteps(principal.account.id, id) }),
    }),
    route({
      ...starting,
      ...bodyOfAtMost(MB),
      path: '/api/runs/retry',
      summary: 'Retry all the runs that match, oldest first',
      body: retryAllSchema,
      answer: z.object({ retried: z.int() }),
      handle: async ({ principal, body }) => ({ retried: await control.retryAll(principal, body) }),
    }),
    route({
      ...bodyOfAtMost(MB),
      tag: TAG,
      method: 'post',
      path: '/api/runs/cancel',
      summary: "Cancel a workflow's queued runs",
      access: 'workflow:Run',
      body: cancelAllSchema,
      answer: z.object({ cancelled: z.int() }),
      handle: async ({ principal, body }) => ({ cancelled: await control.cancelAll(principal, body) }),
    }),
    route({
      tag: TAG,
      method: 'post',
      path: `${path}/cancel`,
      summary: 'Cancel a run and its sub-flows',
      access: 'workflow:Run',
      answer: runSchema,
      handle: async ({ principal, id }) => {
        await control.cancel(principal, id);
        return history.get(principal.account.id, id);
      },
    }),
    route({
      ...starting,
      path: `${path}/retry`,
      summary: 'Take up a failed, cancelled or expired run where it stopped',
      handle: async ({ principal, id }) => {
        await control.retry(principal, id);
        return { runId: id, status: 'queued' as const };
      },
    }),
    route({
      ...starting,
      path: `${path}/rerun`,
      summary: "Start a new run with this one's input, on the workflow as it is now",
      handle: async ({ principal, id }) => ({ runId: await control.rerun(principal, id), status: 'queued' as const }),
    }),
    route({
      tag: TAG,
      method: 'delete',
      path,
      record,
      summary: 'Delete a run that has ended',
      access: 'workflow:Write',
      status: 204,
      handle: ({ principal, id }) => pruner.delete(principal, id),
    }),
    route({
      ...bodyOfAtMost(MB),
      tag: TAG,
      method: 'post',
      path: '/api/runs/prune',
      summary: 'Delete old runs',
      access: 'workflow:Write',
      body: pruneSchema,
      answer: z.object({ deleted: z.int() }),
      handle: async ({ principal, body }) => ({ deleted: await pruner.prune(principal, body) }),
    }),
  ];
}
