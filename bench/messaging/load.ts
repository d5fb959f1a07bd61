// Requests for the messaging suite, and the loop that sends them.
import type { BulkResult } from '../../src/messaging/entity-schema.js';
import type { BenchServer } from '../appliance.js';
import { Connection, rawPost } from '../connection.js';

const BULK_SIZE = 100;

export const READING = { temperature: 21.5, humidity: 48, battery: 0.93, firmware: '2.4.1', door: 'closed' };
export const PUBLISH = { msg_type: 'publish', data: READING, context: { tags: ['telemetry'] } };

export const postAs = (key: string, path: string, body: unknown): Buffer =>
  rawPost(path, { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json' }, JSON.stringify(body));

export const getAs = (key: string, path: string): Buffer =>
  Buffer.from(`GET ${path} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ${key}\r\n\r\n`);

/** Throws unless the answer is a success. */
export async function exchange(connection: Connection, request: Buffer): Promise<Buffer> {
  const { status, body } = await connection.send(request);
  if (status >= 300) throw new Error(`The server answered ${status}: ${body}`);
  return body;
}

export async function call<Answer>(port: number, request: Buffer): Promise<Answer> {
  const connection = new Connection(port);
  const body = await exchange(connection, request).finally(() => connection.close());
  return JSON.parse(String(body)) as Answer;
}

/** Registers `device-1` and on, and returns their keys. */
export async function register({ port, key }: Pick<BenchServer, 'port' | 'key'>, count: number): Promise<string[]> {
  const keys: string[] = [];
  while (keys.length < count) {
    const body = { prefix: 'device', start: keys.length + 1, count: Math.min(BULK_SIZE, count - keys.length) };
    const { results } = await call<BulkResult>(port, postAs(key, '/api/entities/bulk', body));
    keys.push(...results.map(({ apiKey }) => String(apiKey)));
  }
  return keys;
}

/** Repeats each request on a connection of its own while `goesOn`, and returns every latency in milliseconds. */
export async function load(port: number, requests: readonly Buffer[], goesOn: () => boolean): Promise<number[]> {
  const latencies: number[] = [];
  const repeat = async (request: Buffer): Promise<void> => {
    const connection = new Connection(port);
    while (goesOn()) {
      const startedAt = performance.now();
      await exchange(connection, request);
      latencies.push(performance.now() - startedAt);
    }
    connection.close();
  };
  await Promise.all(requests.map(repeat));
  return latencies;
}

export function during(milliseconds: number): () => boolean {
  const endsAt = performance.now() + milliseconds;
  return () => performance.now() < endsAt;
}

export function percentile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.floor(values.length * share)] ?? Number.NaN;
}

export const rounded = (value: number): number => Number(value.toFixed(2));
