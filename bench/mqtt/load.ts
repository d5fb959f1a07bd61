// Publishes at QoS 1 from prepared bytes, so that the client costs little.
import mqtt from 'mqtt-packet';
import { TELEMETRY } from '../../src/server/mqtt/topics.js';
import { READING } from '../messaging/load.js';
import type { Load } from '../messaging/turns.js';
import { MqttClient } from './client.js';

const PUBACK_BYTES = 4;
/** Packet ids go round in this many, which is more than any window. */
const PACKET_IDS = 1000;
const LATENCY_SAMPLE = 16;

const PACKETS = Array.from({ length: 2 * PACKET_IDS }, (_, index) => {
  const fields = { topic: TELEMETRY, payload: JSON.stringify(READING), dup: false, retain: false };
  return mqtt.generate({ cmd: 'publish', qos: 1, messageId: 1 + (index % PACKET_IDS), ...fields });
});
const STREAM = Buffer.concat(PACKETS);
const PACKET_BYTES = STREAM.length / PACKETS.length;

export async function connectAs(port: number, key: string): Promise<MqttClient> {
  const client = new MqttClient(port);
  const connack = await client.connect({ username: key, keepalive: 600 });
  if (connack?.returnCode !== 0) throw new Error(`A CONNECT was answered with ${JSON.stringify(connack)}.`);
  return client;
}

/** Keeps `window` publishes unacknowledged while `goesOn`. Resolves to how many it made. */
function flood({ socket }: MqttClient, window: number, goesOn: () => boolean, latencies: number[]): Promise<number> {
  const sentAt = new Float64Array(PACKET_IDS);
  let sent = 0;
  let acknowledged = 0;
  let receivedBytes = 0;
  const send = (count: number): void => {
    const start = (sent % PACKET_IDS) * PACKET_BYTES;
    socket.write(STREAM.subarray(start, start + count * PACKET_BYTES));
    const now = performance.now();
    for (const end = sent + count; sent < end; sent++) sentAt[sent % PACKET_IDS] = now;
  };
  return new Promise((resolve, reject) => {
    socket.removeAllListeners('data').on('data', ({ length }: Buffer) => {
      receivedBytes += length;
      for (const now = performance.now(); (acknowledged + 1) * PUBACK_BYTES <= receivedBytes; acknowledged++) {
        if (acknowledged % LATENCY_SAMPLE === 0) latencies.push(now - (sentAt[acknowledged % PACKET_IDS] as number));
      }
      if (goesOn()) send(window - (sent - acknowledged));
      else if (acknowledged === sent) resolve(sent);
    });
    socket.once('close', () => reject(new Error('The server closed a connection.')));
    send(window);
  });
}

export async function load(
  port: number,
  keys: readonly string[],
  window: number,
  goesOn: () => boolean,
): Promise<Load> {
  const clients = await Promise.all(keys.map((key) => connectAs(port, key)));
  const latencies: number[] = [];
  const counts = await Promise.all(clients.map((client) => flood(client, window, goesOn, latencies)));
  for (const { socket } of clients) socket.destroy();
  return { latencies, messages: counts.reduce((sum, count) => sum + count, 0) };
}
