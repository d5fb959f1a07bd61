// The scanners that race, behind one interface.
import type { ScanResult } from '../../src/scans/result-schema.js';
import type { BenchServer } from '../appliance.js';
import { Connection } from '../connection.js';
import { startClamd } from './clamd.js';
import { type Sample, type Setting, secondsSince, THREADS, uploadOf } from './setting.js';

export const CLIENTS = 4 * THREADS;
/** The server closes a connection that idles while another contender has its turn. */
const MAX_IDLE_SECONDS = 3;

export type Outcome = 'allowed' | 'incomplete' | 'flagged';

export interface Answer {
  readonly outcome: Outcome;
  readonly rules: readonly string[];
}

export interface Contender {
  readonly name: string;
  readonly pid: number;
  /** Another process that does part of its work. */
  readonly helperPid?: number;
  readonly readySeconds: number;
  /** Does beforehand whatever a client can, and returns what is to be timed. */
  prepare(sample: Sample): (client: number) => Promise<Answer>;
}

export function uploader(server: BenchServer, atEnd: Setting['atEnd']): Contender['prepare'] {
  const connections: { connection: Connection; usedAt: number }[] = [];
  const connectionOf = (client: number): Connection => {
    const kept = connections[client];
    const isFresh = kept !== undefined && secondsSince(kept.usedAt) < MAX_IDLE_SECONDS;
    const connection = isFresh ? kept.connection : new Connection(server.port);
    if (!isFresh) atEnd(() => connection.close());
    connections[client] = { connection, usedAt: performance.now() };
    return connection;
  };
  return (sample) => {
    const request = uploadOf(server, sample);
    return async (client) => {
      const { status, body } = await connectionOf(client).send(request);
      if (status !== 200) throw new Error(`${sample.name}: ${status} ${body}`);
      const { incomplete, error, safetyScore, findings } = JSON.parse(body.toString()) as ScanResult;
      const rules = findings.map(({ rule }) => rule);
      if (incomplete || error) return { outcome: 'incomplete', rules };
      return { outcome: safetyScore.recommendedAction === 'Allow' ? 'allowed' : 'flagged', rules };
    };
  };
}

export async function timePass(
  contender: Contender,
  samples: readonly Sample[],
): Promise<{ seconds: number; answers: Answer[] }> {
  const queue = samples.map((sample) => contender.prepare(sample)).values();
  const answers: Answer[] = [];
  const start = performance.now();
  const work = async (_: unknown, client: number): Promise<void> => {
    for (const scan of queue) answers.push(await scan(client));
  };
  await Promise.all(Array.from({ length: CLIENTS }, work));
  return { seconds: secondsSince(start), answers };
}

export async function clamdContender(
  folder: string,
  signatures: string,
  atEnd: Setting['atEnd'],
  more: object = {},
): Promise<Contender> {
  const start = performance.now();
  const clamd = await startClamd(folder, signatures, THREADS, more);
  atEnd(clamd.stop);
  const answerOf = (reply: string): Answer => {
    const rule = /^stream: (.*?)(?:\.UNOFFICIAL)? FOUND$/.exec(reply)?.[1];
    if (rule) return { outcome: 'flagged', rules: [rule] };
    return { outcome: reply.endsWith('OK') ? 'allowed' : 'incomplete', rules: [] };
  };
  const prepare: Contender['prepare'] = (sample) => () => clamd.scan(sample.bytes).then(answerOf);
  return { name: clamd.version, pid: clamd.pid, readySeconds: secondsSince(start), prepare };
}
