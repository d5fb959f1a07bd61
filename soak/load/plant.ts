// Readings that raise alarms and are forwarded, and commands with their answers.
import { ALARM_THRESHOLD, FORWARD_TAG } from '../site.js';
import type { Actor, Turn } from './actor.js';
import { publish } from './messages.js';

function report(turn: Turn): Promise<void> {
  const data = { token: turn.token, temp: ALARM_THRESHOLD + turn.random.between(-10, 5) };
  return publish(turn, { msg_type: 'publish', data, context: { tags: [FORWARD_TAG] } }, 'boiler');
}

async function command({ client, ledger, site, random, token }: Turn): Promise<void> {
  const route = `POST /api/messages?wait=${random.between(1, 2)}`;
  const message = { dest: 'valve', data: { token } };
  const { outcome, body } = await client.send<{ id: string; answer?: { done: string } }>(
    site.keys.admin,
    route,
    message,
  );
  ledger.messages.push({ outcome, id: body?.id, data: JSON.stringify(message.data), dest: message.dest });
  if (body?.answer && body.answer.done !== token) ledger.surprises.push(`${token} got the answer ${body.answer.done}.`);
}

/** It acknowledges a command only once its answer was taken, so every command must end with its answer. */
async function obey({ client, site }: Turn): Promise<void> {
  const key = site.keys.valve;
  const route = 'GET /api/entities/check_messages?wait=1&limit=10&ack=true&lease=2';
  const { body } = await client.send<{ messages: { id: string; data: { token: string } }[] | null }>(key, route);
  for (const { id, data } of body?.messages ?? []) {
    const answer = { msg_type: 'client_cmd_resp', data: { done: data.token }, context: { reply_to: id } };
    if ((await client.send(key, 'POST /api/entities/message', answer)).outcome !== 'acknowledged') return;
    await client.send(key, 'POST /api/entities/messages/ack', { ids: [id] });
  }
}

export const PLANT: readonly Actor[] = [
  { name: 'reading', pauseMs: 700, act: report },
  { name: 'command', pauseMs: 700, act: command },
  { name: 'valve', pauseMs: 200, isReceiver: true, act: obey },
];
