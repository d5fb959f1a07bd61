import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { type Client, eventually } from './client.js';
import { receiver } from './receiver.js';
import { type ServerOptions, testServer } from './server.js';

export const LOOPBACK = { outboundAllow: ['127.0.0.0/8'] };

/** A server whose workflows may call what the test starts on loopback. */
export const workflowServer = (options: ServerOptions = {}) =>
  testServer({ engines: [], ...options, settings: { ...LOOPBACK, ...options.settings } });

export const node = (id: string, type: string, config: object, rest: object = {}) => ({ id, type, config, ...rest });
export const transform = (id: string, expression = '1', rest?: object) => node(id, 'transform', { expression }, rest);
export const delay = (id: string, ms: number) => node(id, 'delay', { ms });
export const request = (id: string, url: string, rest?: object) => node(id, 'http.request', { url }, rest);

/** From `a>b`, or `a>b:when`. */
export const edges = (...texts: string[]) =>
  texts.map((text) => {
    const [from, to, when] = text.split(/[>:]/);
    return { from, to, when };
  });

/** The nodes, each followed by the next. */
export const chain = (...nodes: { id: string }[]) => ({
  nodes,
  edges: nodes.slice(1).map(({ id }, at) => ({ from: nodes[at]!.id, to: id })),
});

export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));

export async function define(client: Client, definition: object): Promise<string> {
  return (await client.create('/api/workflows', { name: 'Test', ...definition })).id;
}

async function post(client: Client, path: string, input: unknown, status: number) {
  const answer = await client.post(path, input);
  if (answer.status !== status) throw new Error(`POST ${path} answered ${answer.status}: ${answer.text}`);
  return answer.body;
}

/** Runs a workflow, given by its id or its definition, and returns the ended run. */
export async function run(client: Client, workflow: string | object, input: unknown = {}) {
  const id = typeof workflow === 'string' ? workflow : await define(client, workflow);
  return post(client, `/api/workflows/${id}/run?wait=true`, input, 200);
}

/** Returns the id of the accepted run. */
export async function start(client: Client, workflow: string | object, input: unknown = {}): Promise<string> {
  const id = typeof workflow === 'string' ? workflow : await define(client, workflow);
  return (await post(client, `/api/workflows/${id}/run`, input, 202)).runId;
}

export const readRun = async (client: Client, runId: string) => (await client.get(`/api/runs/${runId}`)).body;

export const runOnce = (client: Client, runId: string, holds: (run: any) => unknown) =>
  eventually(async () => {
    const current = await readRun(client, runId);
    return holds(current) && current;
  });

export const ended = (client: Client, runId: string) => runOnce(client, runId, ({ finishedAt }) => finishedAt);

/** Once the workflow has at least `count` runs and all have ended: those, oldest first. */
export async function endedRuns(client: Client, workflowId: string, count = 1) {
  const runs: any[] = await eventually(async () => {
    const { runs } = (await client.get(`/api/runs?limit=100&workflowId=${workflowId}`)).body;
    return runs.length >= count && runs.every(({ finishedAt }: any) => finishedAt) && runs;
  });
  return Promise.all(runs.reverse().map(({ runId }) => readRun(client, runId)));
}

export const countRuns = async (client: Client, query: string): Promise<number> =>
  (await client.get(`/api/runs?limit=1&${query}`)).body.total;

export const stepIds = (run: any): string[] => run.steps.map(({ nodeId }: any) => nodeId);

/** A receiver that holds requests to /held until it is opened, and answers all others at once. */
export async function holdingReceiver() {
  const held: ServerResponse[] = [];
  let isOpen = false;
  const server = await receiver((response, { path }) =>
    path.startsWith('/held') && !isOpen ? held.push(response) : response.end('ok'),
  );
  const open = () => {
    isOpen = true;
    for (const response of held.splice(0)) response.end('ok');
  };
  return { ...server, open, heldUrl: `${server.url}/held` };
}

/** A secret for each credential, a connector and a connection. Returns the connection's name. */
export async function connect(
  client: Client,
  type: string,
  config: object,
  secrets: Record<string, string> = {},
  name: string = crypto.randomUUID(),
) {
  const credentials: Record<string, object> = {};
  for (const [field, value] of Object.entries(secrets)) {
    credentials[field] = { vault: (await client.create('/api/vault', { name: `${name} ${field}`, value })).name };
  }
  const connector = await client.create('/api/connectors', { name, type, config });
  await client.create('/api/connections', { name, connectorId: connector.id, credentials });
  return name;
}

export async function device(client: Client, fields: object = {}) {
  const entity = await client.create('/api/entities', { name: `device-${crypto.randomUUID()}`, ...fields });
  const own = client.as(entity.apiKey);
  const message = (data: unknown, tags: string[], type = 'publish') => ({ msg_type: type, data, context: { tags } });
  return {
    name: entity.name as string,
    client: own,
    publish: (data: unknown, tags: string[] = [], type?: string) =>
      post(own, '/api/entities/message', message(data, tags, type), 200),
    publishAll: (items: unknown[], tags: string[]) =>
      post(
        own,
        '/api/entities/messages',
        items.map((data) => message(data, tags)),
        200,
      ),
  };
}

export const alertsOf = async (client: Client): Promise<any[]> =>
  (await client.get('/api/alerts?type=workflow')).body.alerts;

export async function importExample(client: Client, name: string): Promise<string> {
  const file = readFileSync(new URL(`../../examples/workflows/${name}.json`, import.meta.url));
  return (await client.create('/api/workflows/import', file)).id;
}

/** With this setting an account has one execution slot. */
export const ONE_SLOT = { workflowSlots: 4 };

/** Queues that many runs, some at a time. */
export async function startMany(client: Client, workflowId: string, count: number) {
  const runIds: string[] = [];
  while (runIds.length < count) {
    runIds.push(...(await Promise.all(times(Math.min(50, count - runIds.length), () => start(client, workflowId)))));
  }
  return runIds;
}

/** Takes the account's only slot with a request that hangs. Returns the function that ends it. */
export async function occupySlot(client: Client) {
  const endpoint = await holdingReceiver();
  await start(client, chain(request('hold', endpoint.heldUrl, { timeoutMs: 300_000 })));
  await endpoint.nth(0);
  return endpoint.open;
}
