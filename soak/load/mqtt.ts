import { setTimeout as sleep } from 'node:timers/promises';
import type { IPublishPacket, Packet } from 'mqtt-packet';
import { RPC_REQUEST, TELEMETRY } from '../../src/server/mqtt/topics.js';
import type { Actor, Turn } from './actor.js';
import { prose } from './content.js';

const RETRY_MS = 100;
/** Its answer comes after all that was sent before it has been committed. */
const BARRIER: Packet = { cmd: 'unsubscribe', messageId: 1, unsubscriptions: ['none'] };

const newData = ({ random }: Turn, token: string): string => JSON.stringify({ token, text: prose(random, 8) });

/** A burst at QoS 1, which is never sent again. */
async function publishBurst(turn: Turn): Promise<void> {
  const { client, ledger, site, random, token } = turn;
  const burst = Array.from({ length: random.between(1, 20) }, (_, index) => newData(turn, `${token}-${index}`));
  await client.overMqtt({ username: site.keys.sender, protocolVersion: random.oneIn(2) ? 4 : 5 }, async (mqtt) => {
    const packets = burst.map((data) => mqtt.publication(TELEMETRY, data));
    mqtt.send(...packets);
    for (const { messageId, payload } of packets) {
      const answer = await mqtt.next();
      const isAcknowledged = answer?.cmd === 'puback';
      if (isAcknowledged && (answer.messageId !== messageId || answer.reasonCode)) {
        ledger.surprises.push(`The publish ${messageId} was answered with ${JSON.stringify(answer)}.`);
      }
      ledger.messages.push({ outcome: isAcknowledged ? 'acknowledged' : 'unknown', data: String(payload) });
    }
  });
}

/** One message at QoS 2, sent again until it is complete. The link often fails just before an answer is read. */
async function publishExactlyOnce(turn: Turn): Promise<void> {
  const { client, ledger, site, random, token } = turn;
  const data = newData(turn, token);
  const session = { username: site.keys.sender, clientId: 'exactly-once', clean: false };
  const progress = { tries: 0, isReceived: false, isComplete: false };
  let goesOn = true;
  while (goesOn && !progress.isComplete) {
    goesOn = await client.overMqtt(session, async (mqtt) => {
      if (!progress.isReceived) {
        const answer = await mqtt.publish(TELEMETRY, data, { qos: 2, messageId: 1, dup: progress.tries++ > 0 });
        progress.isReceived = answer?.cmd === 'pubrec' && !random.oneIn(3);
      }
      if (progress.isReceived) progress.isComplete = (await mqtt.ask({ cmd: 'pubrel', messageId: 1 })) !== undefined;
    });
    if (!progress.isComplete) await sleep(RETRY_MS);
  }
  ledger.messages.push({ outcome: progress.isReceived ? 'acknowledged' : 'unknown', data });
}

async function receive({ client, ledger, site, random }: Turn): Promise<void> {
  const askedAt = Date.now();
  await client.overMqtt({ username: site.keys.subscriber, clientId: 'subscriber', clean: false }, async (mqtt) => {
    const untilBarrier = async (): Promise<{ received: IPublishPacket[]; isAnswered: boolean }> => {
      const received: IPublishPacket[] = [];
      mqtt.send(BARRIER);
      for (let packet = await mqtt.next(); packet; packet = await mqtt.next()) {
        if (packet.cmd === 'unsuback') return { received, isAnswered: true };
        if (packet.cmd === 'publish') received.push(packet);
      }
      return { received, isAnswered: false };
    };
    mqtt.send({ cmd: 'subscribe', messageId: 2, subscriptions: [{ topic: `${RPC_REQUEST}+`, qos: 1 }] });
    const received = [...(await untilBarrier()).received, ...(await untilBarrier()).received];
    const messages = received.map(({ topic, payload }) => ({ id: topic, data: String(payload) }));
    ledger.polls.push({ inbox: 'subscriber', limit: messages.length, askedAt, endedAt: Date.now(), messages });
    // Now and then a device fails before it acknowledges.
    if (random.oneIn(10)) return;
    mqtt.send(...received.map(({ messageId }) => ({ cmd: 'puback', messageId }) as const));
    if ((await untilBarrier()).isAnswered) for (const { id } of messages) ledger.settledAt[id] ??= Date.now();
  });
}

export const MQTT_CLIENTS: readonly Actor[] = [
  { name: 'mqtt-burst', pauseMs: 400, act: publishBurst },
  { name: 'mqtt-once', pauseMs: 150, act: publishExactlyOnce },
  { name: 'mqtt-subscriber', pauseMs: 200, isReceiver: true, act: receive },
];
