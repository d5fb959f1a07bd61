import { INBOXES, type Inbox, JOB_TAG, POLLED_INBOXES } from '../site.js';
import type { Actor, Turn } from './actor.js';
import { prose } from './content.js';

const RACING_POLLERS = 3;
const LEASE_SECONDS = 2;

interface Message {
  readonly msg_type: string;
  readonly data: object;
  readonly dest?: string;
  readonly context?: object;
}

function newMessage({ random }: Turn, token: string): Message {
  const data = { token, text: prose(random, random.oneIn(20) ? 500 : 8) };
  return { msg_type: 'publish', data, dest: random.pick([undefined, ...INBOXES]) };
}

export async function publish(
  { client, ledger, site }: Turn,
  message: Message,
  from: 'sender' | 'boiler' = 'sender',
): Promise<void> {
  const route = 'POST /api/entities/message';
  const { outcome, body } = await client.send<{ content: string }>(site.keys[from], route, message);
  ledger.messages.push({ outcome, id: body?.content, data: JSON.stringify(message.data), dest: message.dest });
}

async function publishBatch(turn: Turn): Promise<void> {
  const { client, ledger, site, random, token } = turn;
  const batch = Array.from({ length: random.between(2, 20) }, (_, index) => newMessage(turn, `${token}-${index}`));
  const route = 'POST /api/entities/messages';
  const { outcome, body } = await client.send<{ message_ids: string[] }>(site.keys.sender, route, batch);
  for (const [index, { data, dest }] of batch.entries()) {
    ledger.messages.push({ outcome, id: body?.message_ids[index], data: JSON.stringify(data), dest });
  }
}

async function updateState({ client, ledger, site, random }: Turn): Promise<void> {
  const route = 'GET /api/entities/status-table';
  const { body } = await client.send<{ statusTable: { value?: number } }>(site.keys.sensor, route);
  const data = { value: ledger.states.length };
  const { outcome } = random.oneIn(2)
    ? await client.send(site.keys.sensor, 'PATCH /api/entities/status-table', data)
    : await client.send(site.keys.sensor, 'POST /api/entities/message', { msg_type: 'state_update', data });
  ledger.states.push({ outcome, ...data, before: body && (body.statusTable.value ?? null) });
}

async function poll({ client, ledger, site, random }: Turn, inbox: Inbox): Promise<void> {
  const key = site.keys[inbox];
  const limit = random.between(1, 20);
  const lease = inbox === 'careful' ? `&ack=true&lease=${LEASE_SECONDS}` : '';
  const askedAt = Date.now();
  const route = `GET /api/entities/check_messages?wait=1&limit=${limit}${lease}`;
  const { outcome, body } = await client.send<{ messages: { id: string; data: unknown }[] | null }>(key, route);
  const messages = (body?.messages ?? []).map(({ id, data }) => ({ id, data: JSON.stringify(data) }));
  const asked = { inbox, limit, askedAt, endedAt: Date.now() };
  if (outcome === 'unknown') ledger.polls.push(asked);
  if (messages.length === 0) return;
  ledger.polls.push({ ...asked, messages });
  // Now and then a device fails before it acknowledges.
  if (inbox === 'plain' || random.oneIn(10)) return;
  const ids = messages.map(({ id }) => id);
  if ((await client.send(key, 'POST /api/entities/messages/ack', { ids })).outcome !== 'acknowledged') return;
  for (const id of ids) ledger.settledAt[id] ??= Date.now();
}

async function readHistory({ client, site, random }: Turn): Promise<void> {
  const path = random.pick(['entities/messages', 'account/history', 'runs', 'files']);
  await client.send(site.keys.admin, `GET /api/${path}`);
}

export const MESSENGERS: readonly Actor[] = [
  { name: 'single', pauseMs: 60, act: (turn) => publish(turn, newMessage(turn, turn.token)) },
  { name: 'batch', pauseMs: 500, act: publishBatch },
  { name: 'state', pauseMs: 300, act: updateState },
  { name: 'history', pauseMs: 1000, act: readHistory },
  {
    name: 'trigger',
    pauseMs: 700,
    act: (turn) => publish(turn, { ...newMessage(turn, turn.token), context: { tags: [JOB_TAG] } }),
  },
  ...POLLED_INBOXES.flatMap((inbox) =>
    Array.from({ length: RACING_POLLERS }, (_, index) => ({
      name: `${inbox}-poller-${index}`,
      pauseMs: 300,
      isReceiver: true,
      act: (turn: Turn) => poll(turn, inbox),
    })),
  ),
];
