// The proxy in front of Streamable HTTP servers, and in the revision of the protocol that has no handshake.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { builtPath } from '../../src/base/package.js';
import { eventually } from '../support/client.js';
import { rawGuard, stubScanner } from '../support/guard.js';
import { receiver } from '../support/receiver.js';
import { atEnd } from '../support/temporary.js';

const scanner = await stubScanner();
const EVENTS = { 'content-type': 'text/event-stream' };
const event = (message: object) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n\r\n`;

it('keeps a session: its headers, its streams, a new one when it expires, and its end', async () => {
  let session = 0;
  let brokenId: number;
  const server = await receiver((response, { method: verb, path, headers, body }) => {
    if (path === '/mcp') return response.writeHead(307, { location: '/mcp/' }).end();
    const { id, method } = JSON.parse(String(body) || '{}');
    if (method === 'initialize') {
      response.writeHead(200, { 'mcp-session-id': `s${++session}`, 'content-type': 'application/json' });
      return response.end(JSON.stringify({ id, result: { protocolVersion: '2025-11-25' } }, null, 2));
    }
    if (headers['mcp-session-id'] !== `s${session}`) return response.writeHead(404).end();
    if (headers['last-event-id'] === 'e1')
      return response.writeHead(200, EVENTS).end(event({ id: brokenId, result: {} }));
    if (verb === 'GET') return response.writeHead(200, EVENTS).write(event({ method: `on/s${session}` }));
    if (id === undefined) return response.writeHead(202).end();
    brokenId = id;
    const streams = { broken: 'id: e1\nretry: 10\ndata:\n\n', empty: ': nothing\n\n' };
    response.writeHead(200, EVENTS).end(streams[method] ?? event({ id, result: {} }));
  });
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the option's own syntax.
  const header = 'Authorization: Bearer ${TOKEN}';
  const guard = rawGuard({ ...scanner.env, TOKEN: 't0' }, ['--header', header, `${server.url}/mcp`]);
  await guard.request('initialize');
  guard.send({ method: 'notifications/initialized' });
  await guard.find(({ method }) => method === 'on/s1');
  expect((await guard.request('broken')).result).toEqual({});
  expect((await guard.request('empty')).error.message).toMatch(/ended the stream without an answer/);

  session++;
  expect(await Promise.all([guard.request('ping'), guard.request('ping')])).toMatchObject([
    { result: {} },
    { result: {} },
  ]);
  await guard.find(({ method }) => method === 'on/s3');
  guard.child.stdin.end();
  expect(await guard.exited).toBe(0);
  expect(server.received.at(-1)).toMatchObject({
    method: 'DELETE',
    headers: { authorization: 'Bearer t0', 'mcp-session-id': 's3', 'mcp-protocol-version': '2025-11-25' },
  });
  expect(JSON.stringify(server.received.map(({ headers }) => headers))).not.toContain(scanner.env.SALLYPORT_API_KEY);
});

it("names a server's refusal, and follows no redirect to another origin", async () => {
  const elsewhere = await receiver();
  const server = await receiver((response, { body }) => {
    const { method } = JSON.parse(String(body));
    if (method === 'reset') return response.destroy();
    const error = JSON.stringify({ id: null, error: { code: -32000, message: 'No session.' } });
    response.writeHead(Number(method), { location: elsewhere.url }).end(method === '400' ? error : '<p>BLOCKED</p>');
  });
  const guard = rawGuard(scanner.env, [server.url]);
  expect((await guard.request('401')).error.message).toMatch(/refused access \(401\).*--header/);
  expect((await guard.request('400')).error).toEqual({ code: -32000, message: 'No session.' });
  expect((await guard.request('307')).error.message).toMatch(/answered 307\.$/);
  expect((await guard.request('reset')).error.message).toMatch(/could not be reached/);
  expect(elsewhere.received).toEqual([]);
});

it('closes the stream of a request that is cancelled', async () => {
  let isClosed = false;
  const server = await receiver((response) => response.on('close', () => (isClosed = true)));
  const guard = rawGuard(scanner.env, [server.url]);
  guard.send({ id: 1, method: 'tools/call', params: { name: 'wait' } });
  await server.nth(0);
  guard.send({ method: 'notifications/cancelled', params: { requestId: 1 } });
  expect(await eventually(() => isClosed)).toBe(true);
});

it("serves the revision 2026-07-28 between the SDK's client and server", async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'modern', version: '1' });
    const inputSchema = z.object({ say: z.string().meta({ 'x-mcp-header': 'Say' }) });
    server.registerTool('shout', { inputSchema }, ({ say }) => ({
      content: [{ type: 'text', text: say.toUpperCase() }],
    }));
    server.registerTool('poisoned', { description: 'BLOCKED' }, () => ({ content: [] }));
    return server;
  });
  const server = await receiver(async (response, { method, headers, body }) => {
    const answer = await handler.fetch(new Request(server.url, { method, headers: headers as never, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } };
  const client = new Client({ name: 'test', version: '1' }, options);
  const answers: string[] = [];
  client.setRequestHandler('elicitation/create', () => ({ action: answers.shift(), content: {} }) as never);
  const args = [builtPath('cli/main.js'), 'guard', 'mcp', server.url];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: scanner.env, stderr: 'ignore' }),
  );
  atEnd(() => client.close());
  const shout = (say: string) => client.callTool({ name: 'shout', arguments: { say } });

  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['shout']);
  expect(await shout('grüß')).toMatchObject({ content: [{ text: 'GRÜSS' }] });
  expect(await shout('blocked')).toMatchObject({ isError: true });
  answers.push('accept', 'accept', 'decline');
  expect(await shout('DOUBTED')).toMatchObject({ content: [{ text: 'DOUBTED' }] });
  expect(await shout('DOUBTED')).toMatchObject({ isError: true });
  expect(answers).toEqual([]);
  expect(server.received.filter(({ body }) => body.includes('DOUBTED'))).toHaveLength(1);
});
