// The devices and workflows that the load uses, and the outside service that workflows and webhooks call.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Client } from './client.js';
import type { Folders } from './folders.js';
import type { Guards } from './guards.js';
import type { Ledger } from './ledger.js';
import { PATIENCE_MS } from './wait.js';

/** `plain` takes messages and files the default way, and `careful` with `ack=true`. */
export const POLLED_INBOXES = ['plain', 'careful'] as const;
/** `subscriber` takes its messages over MQTT. */
export const INBOXES = [...POLLED_INBOXES, 'subscriber'] as const;
export type Inbox = (typeof INBOXES)[number];
const DEVICES = ['sender', 'sensor', 'boiler', 'valve', ...INBOXES] as const;

/** A message with this tag starts a job, as does a request. */
export const JOB_TAG = 'job';
/** The steps of a job that call the service, in their order. */
export const CALLING_STEPS = ['before', 'after'] as const;

/** The boiler's readings have this tag. They are forwarded, and one above the threshold raises an alarm. */
export const FORWARD_TAG = 'forward';
export const ALARM_THRESHOLD = 80;

const WEBHOOK_PATH = '/webhook';
const FORWARD_PATH = '/forward';
/** The service turns one forwarded reading in this many away. */
const FORWARDS_PER_OUTAGE = 15;
/** The service takes a moment, so that faults meet calls in flight. */
const ANSWER_MS = 150;

export interface Site {
  readonly keys: Readonly<Record<(typeof DEVICES)[number] | 'admin', string>>;
  readonly jobId: string;
  readonly folders: Folders;
  readonly guards: Guards;
}

export async function startService({ calls, webhooks, forwarded }: Ledger): Promise<{ url: string; close(): void }> {
  let forwards = 0;
  // A connection that we closed just as a step reused it would fail that step.
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const { url = '', headers } = request;
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const [, runId = '', step = ''] = url.split('/');
    const index = calls.length;
    const idempotencyKey = String(headers['idempotency-key']);
    if (url === WEBHOOK_PATH) webhooks.push(JSON.parse(body).scanId);
    else if (url !== FORWARD_PATH) calls.push({ runId, step, idempotencyKey });
    else if (++forwards % FORWARDS_PER_OUTAGE === 0) response.statusCode = 503;
    else forwarded.push({ token: JSON.parse(body).token, idempotencyKey });
    setTimeout(() => response.setHeader('Content-Type', 'application/json').end(JSON.stringify(index)), ANSWER_MS);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

function chain(name: string, steps: Readonly<Record<string, readonly [type: string, config: object]>>): object {
  // On a busy machine, replacing a frozen host twice can outlast a node's default time.
  const nodes = Object.entries(steps).map(([id, [type, config]]) => ({ id, type, config, timeoutMs: PATIENCE_MS }));
  return { name, nodes, edges: nodes.slice(1).map(({ id }, index) => ({ from: nodes[index]?.id, to: id })) };
}

export async function furnish(
  client: Client,
  adminKey: string,
  serviceUrl: string,
): Promise<Pick<Site, 'keys' | 'jobId'>> {
  const create = async (path: string, record: object): Promise<{ id: string; apiKey: string }> => {
    const { body } = await client.send<{ id: string; apiKey: string }>(adminKey, `POST /api/${path}`, record);
    if (!body) throw new Error(`The soak's ${path} could not be created.`);
    return body;
  };
  const keys: Record<string, string> = { admin: adminKey };
  for (const name of DEVICES) keys[name] = (await create('entities', { name })).apiKey;
  const { body } = await client.send<{ profiles: { id: string }[] }>(adminKey, 'GET /api/profiles');
  const webhook = { url: serviceUrl + WEBHOOK_PATH };
  await client.send(adminKey, `PATCH /api/profiles/${body?.profiles[0]?.id}`, { webhook });

  const call = (step: string): [string, object] => ['http.request', { url: `${serviceUrl}/{{ run.id }}/${step}` }];
  const notify = await create(
    'workflows',
    chain('notify', { send: ['message.send', { dest: 'careful', data: { ranAs: '{{ input.runId }}' } }] }),
  );
  const job = await create('workflows', {
    ...chain('job', {
      before: call('before'),
      wait: ['delay', { ms: 400 }],
      scan: ['scan', { content: 'The report of job {{ run.id }} is ready.', name: '{{ run.id }}' }],
      notify: ['flow.call', { workflowId: notify.id, input: { runId: '{{ run.id }}' } }],
      after: call('after'),
      // A pattern takes the expression to a child process.
      result: ['transform', { expression: '[input.data.token][$contains(/./)]' }],
    }),
    exposed: true,
    tags: [JOB_TAG],
  });
  const subscribe = async (name: string, step: readonly [string, object], subscription: object): Promise<void> => {
    const { id } = await create('workflows', chain(name, { [name]: step }));
    await create('subscriptions', { name, workflowId: id, ...subscription });
  };
  await subscribe('blocked', ['alert', { message: 'A file was blocked.' }], {
    event: { type: 'scan', threatLevels: ['Malicious'] },
  });
  await subscribe('forward', ['http.request', { url: serviceUrl + FORWARD_PATH, body: '{{ input.data }}' }], {
    event: { type: 'message', tags: [FORWARD_TAG] },
    retryForSeconds: 3600,
  });
  await subscribe('alarm', ['transform', { expression: 'input.value' }], { event: { type: 'alarm_raised' } });
  await create('alarm-rules', { name: 'Too hot', entity: 'boiler', field: 'temp', threshold: ALARM_THRESHOLD });
  return { keys: keys as Site['keys'], jobId: job.id };
}
