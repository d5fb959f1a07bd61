// QoS 1 publishes, each stored before its PUBACK, beside a Mosquitto that stores nothing; the memory of idle devices.
// Smaller:  npm run bench -- mqtt --seconds=1 --connections=1000
// A zero for either leaves out its part.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RPC_REQUEST } from '../src/server/mqtt/topics.js';
import { type BenchServer, cpuMicrosecondsOf, memoryMb, startAppliance } from './appliance.js';
import { call, getAs, register, rounded } from './messaging/load.js';
import { type Contender, compare } from './messaging/turns.js';
import type { MqttClient } from './mqtt/client.js';
import { connectAs, load } from './mqtt/load.js';
import { type Mosquitto, startMosquitto } from './mqtt/mosquitto.js';
import { size } from './size.js';

const PUBLISHERS = 64;
/** Firmware that waits for each PUBACK, and the default of Mosquitto's and Paho's clients. */
const WINDOWS = [1, 20];
const CONNECTING_AT_ONCE = 100;
const IDLE_MS = 5000;

async function compareRates(server: BenchServer, peer: Mosquitto, seconds: number): Promise<void> {
  const keys = await register(server, PUBLISHERS);
  for (const window of WINDOWS) {
    const contenders: Contender[] = [
      { name: 'Mosquitto', pid: peer.pid, load: (goesOn) => load(peer.port, keys, window, goesOn) },
      { name: 'Sallyport', pid: server.pid, load: (goesOn) => load(server.mqttPort, keys, window, goesOn) },
    ];
    await compare(`${PUBLISHERS} entities, each with ${window} unacknowledged`, server, contenders, seconds);
  }
}

/** Each device subscribes to its commands, as firmware does. */
async function holdIdle(port: number, pid: number, keys: readonly string[], check?: () => unknown): Promise<object> {
  const before = memoryMb(pid);
  const clients: MqttClient[] = [];
  const join = async (key: string): Promise<void> => {
    const client = await connectAs(port, key);
    await client.subscribe(`${RPC_REQUEST}+`);
    clients.push(client);
  };
  while (clients.length < keys.length) {
    await Promise.all(keys.slice(clients.length, clients.length + CONNECTING_AT_ONCE).map(join));
  }
  const cpuBefore = cpuMicrosecondsOf(pid);
  await sleep(IDLE_MS);
  const [after, cpuMicroseconds] = [memoryMb(pid), cpuMicrosecondsOf(pid) - cpuBefore];
  await check?.();
  for (const { socket } of clients) socket.destroy();
  return {
    'resident MB before': Math.round(before),
    after: Math.round(after),
    added: Math.round(after - before),
    'idle CPU %': rounded(cpuMicroseconds / IDLE_MS / 10),
  };
}

async function compareMemory(server: BenchServer, peer: Mosquitto, keys: readonly string[]): Promise<void> {
  const assertOnline = async (): Promise<void> => {
    const { total } = await call<{ total: number }>(server.port, getAs(server.key, '/api/entities?status=online'));
    if (total !== keys.length) throw new Error(`${total} of ${keys.length} connected entities are online.`);
  };
  const Mosquitto = await holdIdle(peer.port, peer.pid, keys);
  const Sallyport = await holdIdle(server.mqttPort, server.pid, keys, assertOnline);
  console.log(`${keys.length} idle connections, each its own entity, on a server that has just started:`);
  console.table({ Mosquitto, Sallyport });
}

export async function run(): Promise<void> {
  const [seconds, connections] = [size('seconds', 2), size('connections', 10_000)];
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
  const peer = await startMosquitto(folder);
  const withServer = async <Result>(name: string, use: (server: BenchServer) => Promise<Result>): Promise<Result> => {
    const server = await startAppliance(join(folder, name), '--threads', '1', '--mqtt-port', '0');
    return use(server).finally(() => server.stop());
  };
  try {
    if (connections > 0) {
      const { key, keys } = await withServer('idle', async (server) => ({
        key: server.key,
        keys: await register(server, connections),
      }));
      await withServer('idle', (server) => compareMemory({ ...server, key }, peer, keys));
    }
    if (seconds > 0) await withServer('rates', (server) => compareRates(server, peer, seconds));
  } finally {
    await peer.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
