// All the clients at once.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Actor, Turn } from './actor.js';
import { AGENTS } from './agents.js';
import { DROPPER } from './drop-folder.js';
import { GATE_CLIENTS } from './gates.js';
import { MESSENGERS } from './messages.js';
import { MQTT_CLIENTS } from './mqtt.js';
import { PLANT } from './plant.js';
import { SCANNERS } from './scans.js';
import { COURIERS } from './transfers.js';

async function startJob({ client, ledger, site, token }: Turn, waits: boolean): Promise<void> {
  const route = `POST /api/workflows/${site.jobId}/run?wait=${waits}`;
  const { outcome, body } = await client.send<{ runId: string }>(site.keys.admin, route, { data: { token } });
  ledger.runs.push({ outcome, id: body?.runId, token });
}

const ACTORS: readonly Actor[] = [
  ...SCANNERS,
  ...MESSENGERS,
  ...MQTT_CLIENTS,
  ...COURIERS,
  ...GATE_CLIENTS,
  ...AGENTS,
  ...PLANT,
  DROPPER,
  { name: 'run', pauseMs: 700, act: (turn) => startJob(turn, false) },
  { name: 'awaited', pauseMs: 1500, act: (turn) => startJob(turn, true) },
];

/** Starts the senders or the receivers. Returns how to stop them, which lets their open turns end. */
export function startActors(
  role: 'senders' | 'receivers',
  shared: Omit<Turn, 'token'>,
  pace: number,
): () => Promise<unknown> {
  let isStopped = false;
  const play = async ({ name, pauseMs, act }: Actor): Promise<void> => {
    const random = shared.random.fork(name);
    for (let count = 0; !isStopped; count++) {
      await act({ ...shared, random, token: `${name}-${count}` });
      await sleep(random.between(0, 2 * pauseMs) / pace);
    }
  };
  const playing = ACTORS.filter(({ isReceiver = false }) => isReceiver === (role === 'receivers')).map(play);
  return () => {
    isStopped = true;
    return Promise.all(playing);
  };
}
