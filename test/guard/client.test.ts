import { describe, expect, it, vi } from 'vitest';
import { guardTool, SallyportClient } from '../../src/client/index.js';
import { stubScanner, verdict } from '../support/guard.js';
import { receiver } from '../support/receiver.js';

/** A client of a server that gives these answers in turn, and then Allow. */
async function answering(answers: ((response: any) => unknown)[], options = {}) {
  const times: number[] = [];
  const server = await receiver((response) => {
    times.push(Date.now());
    (answers.shift() ?? (() => response.end(verdict('Allow'))))(response);
  });
  return { ...server, times, client: new SallyportClient({ url: `${server.url}/under`, apiKey: 'k\n', ...options }) };
}
const busy = (status: number, wait: string) => (response) =>
  response.writeHead(status, { 'retry-after': wait }).end('{"message":"Too busy.","code":"busy"}');

describe('the client', () => {
  it('waits as long as Retry-After says, and outlasts a closed connection', async () => {
    const { client, times, received } = await answering([
      busy(429, '1'),
      busy(503, new Date(0).toUTCString()),
      (it) => it.destroy(),
    ]);
    expect((await client.check('Hello')).action).toBe('Allow');
    expect(times).toHaveLength(4);
    expect(times[1]! - times[0]!).toBeGreaterThan(990);
    expect(received[3]).toMatchObject({ path: '/under/api/scan/payload', headers: { authorization: 'Bearer k' } });
  });

  it.each([
    ['a wait past the timeout', [busy(429, '60')], 1, { status: 429, code: 'busy' }],
    ['a date past the timeout', [busy(503, 'Fri, 01 Jan 2100 00:00:00 GMT')], 1, { status: 503 }],
    [
      'a server that stays busy',
      Array(9).fill(busy(503, '0')),
      4,
      { message: expect.stringMatching(/503: Too busy\.$/) },
    ],
    ['a spent quota', [busy(402, '0')], 1, { status: 402 }],
    ['a page in place of a verdict', [(it) => it.end('<html>')], 1, { code: 'bad_answer' }],
    ['an unknown action', [(it) => it.end(verdict('Maybe'))], 1, { code: 'bad_answer' }],
  ])('gives up on %s', async (_what, answers, attempts, error) => {
    const { client, received } = await answering(answers);
    await expect(client.scanPayload({ payload: 'Hello' })).rejects.toMatchObject({ name: 'SallyportError', ...error });
    expect(received).toHaveLength(attempts);
  });

  it('blocks when an answer never ends', async () => {
    const { client } = await answering([(it) => it.write('{')], { timeoutMs: 100 });
    expect(await client.check('Hello')).toEqual({
      action: 'Block',
      reason: expect.stringMatching(/did not answer within 0.1 s/),
    });
  });

  it('does not blame the server for a context that is no JSON', async () => {
    const { client } = await answering([]);
    expect((await client.check('Hello', { context: [1n] })).reason).toMatch(/cannot be written as JSON/);
  });

  it('stops waiting when its signal aborts', async () => {
    const { client } = await answering([busy(429, '20')]);
    await expect(client.scanPayload({ payload: 'a' }, { signal: AbortSignal.timeout(100) })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
  });

  it.each([{ url: 'localhost:8080', apiKey: 'k' }, { apiKey: ' ' }, { apiKey: 'k', timeoutMs: Number.NaN }])(
    'refuses %j',
    (options) => {
      expect(() => new SallyportClient(options)).toThrow(expect.objectContaining({ code: 'configuration' }));
    },
  );
});

describe('a guarded tool', async () => {
  const scanner = await stubScanner();
  const client = new SallyportClient({ url: scanner.url, apiKey: 'k' });

  it('gets its parameters and gives its own result or error', async () => {
    const tool = guardTool(client, 'add', ({ a }, more) => ({ sum: a + more }), { context: () => 'Add these.' });
    expect(await tool({ a: 1 }, 2)).toEqual({ sum: 3 });
    expect(scanner.scans()).toMatchObject([
      { kind: 'tool_call', payload: '{"name":"add","arguments":{"a":1}}', context: 'Add these.' },
      { kind: 'tool_result', payload: expect.stringContaining('{"sum":3}') },
    ]);
    const error = new RangeError('Too far.');
    await expect(guardTool(client, 'go', () => Promise.reject(error))()).rejects.toBe(error);
  });

  it.each([
    ['BLOCKED', () => true, 0],
    ['DOUBTED', undefined, 0],
    ['DOUBTED', () => 'no', 0],
    ['DOUBTED', async () => true, 1],
  ])('with %s and the reviewer %s runs %i times', async (word, onReview: any, times) => {
    const tool = vi.fn();
    await guardTool(client, 'run', tool, { onReview })({ word }).catch(() => {});
    expect(tool).toHaveBeenCalledTimes(times);
  });

  it.each([new Response('a'), new Map([['a', 'b']]), Buffer.from('a'), (async function* () {})(), { n: 1n }])(
    'withholds %o, which cannot be scanned',
    (result) => expect(guardTool(client, 'get', () => result)()).rejects.toThrow(/could not be scanned/),
  );
});
