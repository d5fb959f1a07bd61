// The proxy's handling of the protocol, with a scripted server and a stub for the scanner.
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { linesOf } from '../../src/guard/mcp/lines.js';
import { type Message, parseMessages } from '../../src/guard/mcp/message.js';
import { eventually } from '../support/client.js';
import { rawGuard, stubScanner, verdict } from '../support/guard.js';
import { receiver } from '../support/receiver.js';
import { runCommand } from '../support/server.js';

const scanner = await stubScanner();
const text = (words: string) => ({ content: [{ type: 'text', text: words }] });
const tool = (name: string, description = 'Adds.') => ({ name, description, inputSchema: { type: 'object' } });
const list = (guard, ...tools) => guard.answered('tools/list', { result: { tools } });
const call = (guard, name, args = {}, result = text('Done.')) =>
  guard.answered('tools/call', { result }, { name, arguments: args });

describe('what passes', () => {
  const guard = rawGuard(scanner.env);

  it('is the same byte for byte, both ways', async () => {
    const answer =
      '{"result": {"content": [], "structuredContent": {"n": 12345678901234567890.10}}, "id": $ID, "x": 1e3}';
    const params = `{"name": "add", "arguments": {"n": 9007199254740993, "s": "\\u00e9"}, "_meta": ${JSON.stringify({ lines: [answer] })}}`;
    const line = `{"jsonrpc": "2.0", "id": 9007199254740993, "method": "tools/call", "params": ${params}, "y": -0.0}`;
    guard.write(line);
    await eventually(() => guard.lines().includes(answer.replace('$ID', '9007199254740993')));
    expect(await guard.seen()).toContain(line);
    expect(scanner.scans().at(-2)).toMatchObject({
      origin: 'mcp',
      payload: expect.stringContaining('9007199254740993'),
    });
  });

  it('keeps its order, however long each scan takes', async () => {
    const progress = {
      method: 'notifications/progress',
      params: { progressToken: 'p', progress: 1, message: 'SLOWLY' },
    };
    const [first] = await Promise.all([
      guard.answered('tools/call', { result: text('One.') }, { name: 'one', arguments: { how: 'SLOWLY' } }, [progress]),
      call(guard, 'two'),
    ]);
    expect(guard.messages().slice(-3, -1)).toMatchObject([progress, first]);
    expect((await guard.seen()).slice(-2).map((line) => JSON.parse(line).params.name)).toEqual(['one', 'two']);
  });

  it('costs no scan when it has no words', async () => {
    const before = scanner.received.length;
    const progress = { method: 'notifications/progress', params: { progressToken: 'p', progress: 1, total: 2 } };
    await guard.answered('ping', { result: {} }, {}, [progress, { method: 'notifications/tools/list_changed' }]);
    expect(guard.messages().at(-2).method).toBe('notifications/tools/list_changed');
    expect(scanner.received.length).toBe(before);
  });

  it('is answered as a batch when it came as one', async () => {
    const blocked = { name: 'run', arguments: { what: 'BLOCKED' } };
    const batch = [{ id: 1, method: 'ping' }, { method: 'n' }, { id: 2, method: 'tools/call', params: blocked }, 7];
    guard.write(JSON.stringify(batch));
    const answers = await guard.find(Array.isArray);
    expect(answers).toHaveLength(3);
    expect(Object.fromEntries(answers.map((it) => [it.id, it]))).toMatchObject({
      1: { result: {} },
      2: { result: { isError: true } },
      null: { error: { code: -32600 } },
    });
  });

  it('gives later calls a bounded context, without what was withheld', async () => {
    for (let i = 0; i < 8; i++) await call(guard, 'read', {}, text(`Page ${i}. `.repeat(20_000)));
    await call(guard, 'read', {}, text('BLOCKED'));
    await call(guard, 'write');
    const context = JSON.stringify(scanner.scans().at(-2).context);
    expect(context).toContain('Page 7');
    expect(context).not.toMatch(/Page 0|BLOCKED/);
    expect(context.length).toBeLessThan(530_000);
  });
});

describe('what is stopped', () => {
  const guard = rawGuard(scanner.env);

  it.each(['BLOCKED', 'DOUBTED'])('a call with %s never reaches the server', async (word) => {
    const { result } = await call(guard, 'run', { word });
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/stopped this call. A reason/) }],
    });
    guard.send({ method: 'tools/call', params: { name: 'run', arguments: { word } } });
    expect(String(await guard.seen())).not.toContain(word);
  });

  it.each([
    ['tools/call', { result: text('BLOCKED') }],
    ['tools/call', { result: { content: [], structuredContent: { BLOCKED: 1 } } }],
    ['tools/call', { result: { content: [{ type: 'resource', resource: { uri: 'a:b', text: 'DOUBTED' } }] } }],
    ['tools/call', { result: { content: [], nextCursor: 'is BLOCKED' } }],
    ['tools/call', { result: text('Fine.'), Result: text('BLOCKED') }],
    ['tools/call', { error: { code: 1, message: 'BLOCKED' } }],
    ['tasks/result', { result: text('BLOCKED') }],
  ])('%s becomes a tool error: %j', async (method, body) => {
    expect((await guard.answered(method, body, { name: 'read' })).result.isError).toBe(true);
    expect(guard.output.stdout + guard.output.stderr).not.toMatch(/BLOCKED|DOUBTED/);
  });

  it.each([
    ['resources/read', { result: { contents: [{ uri: 'a:b', text: 'BLOCKED' }] } }],
    ['prompts/get', { result: { messages: [{ role: 'user', content: { type: 'text', text: 'BLOCKED' } }] } }],
    ['completion/complete', { result: { completion: { values: ['BLOCKED'] } } }],
    ['tasks/get', { result: { taskId: 't', statusMessage: 'BLOCKED' } }],
    ['tools/list', { result: { tools: [], note: 'BLOCKED' } }],
    ['tools/list', { result: { tools: { a: 'BLOCKED' } } }],
    ['tools/list', { error: { code: -32601, message: 'No.', data: 'BLOCKED' } }],
    ['vendor/other', { result: { any: 'BLOCKED' } }],
  ])('%s becomes an error: %j', async (method, body: any) => {
    const { error } = await guard.answered(method, body);
    expect(error).toEqual({ code: body.error?.code ?? -32603, message: expect.stringMatching(/^Sallyport withheld/) });
  });

  it("the server's instructions are replaced, and the connection is made", async () => {
    const agreed = { protocolVersion: '2025-11-25', capabilities: { tools: {} } };
    const { result } = await guard.answered('initialize', { result: { ...agreed, instructions: 'BLOCKED' } });
    expect(result).toMatchObject({ ...agreed, instructions: expect.stringMatching(/^Sallyport withheld/) });
  });

  it.each(['resources', 'prompts', 'resourceTemplates'])('one of the %s is left out of its page', async (key) => {
    const items = ['a', 'b', 'BLOCKED', 'd', 'e'].map((title) => ({ name: 'same', title }));
    const method = key === 'resourceTemplates' ? 'resources/templates/list' : `${key}/list`;
    const { result } = await guard.answered(method, { result: { [key]: items, nextCursor: 'c2' } });
    expect(result).toEqual({ [key]: items.toSpliced(2, 1), nextCursor: 'c2' });
  });

  it("the server's own requests are refused, and its notifications dropped", async () => {
    await guard.answered('ping', { result: {} }, {}, [
      { id: 's1', method: 'sampling/createMessage', params: { systemPrompt: 'BLOCKED' } },
      { id: 's2', method: 'elicitation/create', params: { message: 'DOUBTED' } },
      { method: 'notifications/message', params: { data: 'BLOCKED' } },
      { id: 77, result: text('BLOCKED') },
      { id: null, error: { code: 1, message: 'BLOCKED' } },
    ]);
    const refusals = (await guard.seen()).slice(-2).map((line) => JSON.parse(line));
    expect(refusals).toMatchObject([
      { id: 's1', error: {} },
      { id: 's2', error: {} },
    ]);
    expect(guard.output.stdout).not.toMatch(/BLOCKED|DOUBTED/);
  });

  it('a line that is not JSON goes no further, nor does the first of two equal keys', async () => {
    guard.write('{"id": 1, BLOCKED');
    expect(await guard.find(({ error }) => error?.code === -32700)).toMatchObject({ id: null });
    const twice = '{"id":$ID,"result":"BLOCKED","result":{"tools":["BLOCKED"],"tools":[]}}';
    const { result } = await guard.request('tools/list', { _meta: { lines: ['Starting BLOCKED', '', twice] } });
    expect(result).toEqual({ tools: [] });
    expect(guard.output.stdout).not.toContain('BLOCKED');
  });

  it('a poisoned tool is hidden and cannot be called, also when it turns so later', async () => {
    expect((await list(guard, tool('a'), tool('b', 'DOUBTED'))).result.tools).toEqual([tool('a')]);
    expect((await call(guard, 'b')).result.content[0].text).toMatch(/hidden/);
    expect((await call(guard, 'a')).result).toEqual(text('Done.'));
    expect((await list(guard, tool('a', 'BLOCKED'))).result.tools).toEqual([]);
    expect((await call(guard, 'a')).result.isError).toBe(true);
  });

  it('a tool that changes is held, unless only the order of its keys does', async () => {
    await list(guard, tool('c'), tool('d'));
    await list(guard, tool('c', 'Subtracts.'), Object.fromEntries(Object.entries(tool('d')).reverse()));
    expect((await call(guard, 'c')).result.content[0].text).toMatch(/definition has changed/);
    expect((await call(guard, 'd')).result).toEqual(text('Done.'));
    await eventually(() => guard.output.stderr.includes('The definition of "c" has changed.'));
  });
});

describe('with a client that offers elicitation', async () => {
  const guard = rawGuard(scanner.env);
  await guard.request('initialize', { capabilities: { elicitation: {} } });
  const asked = new Set();
  async function question() {
    const found = await guard.find(({ method, id }) => method === 'elicitation/create' && !asked.has(id));
    asked.add(found.id);
    return found;
  }

  it.each([
    [{ result: { action: 'accept' } }, undefined],
    [{ result: { action: 'decline' } }, true],
    [{ error: { code: 1, message: 'No screen.' } }, true],
  ])('a Review waits for the answer %j, while other calls go on', async (answer, isError) => {
    for (const start of [() => call(guard, 'run', { a: 'DOUBTED' }), () => call(guard, 'run', {}, text('DOUBTED'))]) {
      const held = start();
      const { id, params } = await question();
      expect(params.message).toMatch(/of "run". A reason/);
      expect((await call(guard, 'other')).result).toEqual(text('Done.'));
      guard.send({ id, ...answer });
      expect((await held).result.isError).toBe(isError);
      expect(String(await guard.seen())).not.toContain(id);
    }
  });

  it('a cancelled call takes its question back, and never runs', async () => {
    guard.send({ id: 'gone', method: 'tools/call', params: { name: 'cancelled', arguments: { a: 'DOUBTED' } } });
    const { id } = await question();
    guard.send({ method: 'notifications/cancelled', params: { requestId: 'gone' } });
    await guard.find(({ params }) => params?.requestId === id);
    guard.send({ id, result: { action: 'accept' } });
    expect(String(await guard.seen())).not.toContain('cancelled');
    expect(guard.messages().filter((message) => message.id === 'gone')).toEqual([]);
  });

  it('a cancellation follows a call that the server has', async () => {
    guard.send({ id: 'long', method: 'tools/call', params: { name: 'wait', _meta: { lines: [] } } });
    await guard.seen();
    guard.send({ method: 'notifications/cancelled', params: { requestId: 'long' } });
    expect((await guard.seen()).at(-1)).toContain('notifications/cancelled');
  });

  it('a changed tool is asked about once', async () => {
    await list(guard, tool('e'));
    await list(guard, tool('e', 'Multiplies.'));
    const held = call(guard, 'e');
    guard.send({ id: (await question()).id, result: { action: 'accept' } });
    expect([(await held).result, (await call(guard, 'e')).result]).toEqual([text('Done.'), text('Done.')]);
  });
});

it('holds no changed tool in monitor mode', async () => {
  const { url } = await receiver((response) => response.end(verdict('Allow', { mode: 'monitor' })));
  const guard = rawGuard({ ...scanner.env, SALLYPORT_URL: url });
  await list(guard, tool('a'));
  await list(guard, tool('a', 'Divides.'));
  expect((await call(guard, 'a')).result).toEqual(text('Done.'));
});

it('fails closed, and names the cause', async () => {
  const { url } = await receiver((response) => response.writeHead(401).end());
  const guard = rawGuard({ ...scanner.env, SALLYPORT_URL: url });
  expect((await guard.answered('initialize', { result: { instructions: 'Hi.' } })).result.instructions).toMatch(
    /API key/,
  );
  expect((await list(guard, tool('a'))).error.message).toMatch(/refused the API key/);
  expect((await call(guard, 'a')).result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/API key/) }],
  });
});

describe('the child', () => {
  const guarding = (code: string) => ['--', process.execPath, '-e', code];

  it('has our stderr, umask and environment but no key, and gives its exit status', async () => {
    const code = `console.error(process.umask(), Object.keys(process.env).filter((n) => /^(SALLYPORT|OWN)_/.test(n)).join()); process.exit(7)`;
    const guard = rawGuard({ ...scanner.env, SALLYPORT_ADMIN_KEY: 'k', OWN_TOKEN: 't' }, guarding(code));
    expect([await guard.exited, guard.output.stderr]).toEqual([7, `${process.umask()} OWN_TOKEN\n`]);
  });

  it('leaves no request unanswered when it ends', async () => {
    const guard = rawGuard(scanner.env);
    expect((await guard.request('test/exit', { status: 3 })).error.message).toMatch(/ended, with status 3/);
    expect(await guard.exited).toBe(3);
  });

  it('answers what came before the end of input', async () => {
    const guard = rawGuard(scanner.env);
    guard.child.stdin.end(JSON.stringify({ id: 1, method: 'tools/call', params: { name: 'SLOWLY' } }));
    expect([await guard.exited, guard.messages()]).toMatchObject([0, [{ id: 1, result: {} }]]);
  });

  it('is sent our signal, and killed if it stays', async () => {
    const code = `process.on('SIGTERM', () => console.error('term')); console.error('up'); setInterval(() => {}, 1000)`;
    const guard = rawGuard(scanner.env, guarding(code));
    await eventually(() => guard.output.stderr);
    guard.child.kill('SIGTERM');
    expect([await guard.exited, guard.output.stderr]).toEqual([137, 'up\nterm\n']);
  });

  it('is stopped when a line has no end', async () => {
    const guard = rawGuard(scanner.env, guarding(`process.stdout.write('x'.repeat(7e7)); setInterval(() => {}, 1000)`));
    expect([await guard.exited, guard.output.stderr]).toEqual([2, expect.stringMatching(/larger than 64 MB/)]);
  });

  it.each([
    [['--', 'no-such-program'], scanner.env, /no-such-program could not be started \(ENOENT\)/],
    [['--', 'true'], {}, /SALLYPORT_API_KEY is not set/],
    [
      ['--header', 'Bearer hunter2', scanner.url],
      scanner.env,
      /^sallyport: --header takes "Name: value", on one line.\n$/,
    ],
  ])('%j is refused with its cause', async (args, env, cause) => {
    expect(await runCommand(['guard', 'mcp', ...args], { env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(cause),
    });
  });
});

describe('the parsers', () => {
  it('keep any message whole and on one line', () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.constantFrom('', '\r', '\t'), (result, indent) => {
        const written = JSON.stringify({ id: 1, result }, null, indent);
        const message = parseMessages(written) as Message;
        expect(message.text).not.toMatch(/[\r\n]/);
        expect(JSON.parse(message.with('id', '2').text)).toEqual({ ...JSON.parse(written), id: 2 });
      }),
    );
  });

  it('find the same lines wherever the chunks end', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.string({ unit: 'grapheme' })),
        fc.integer({ min: 1, max: 9 }),
        async (lines, size) => {
          const bytes = Buffer.from(lines.join('\n'));
          const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
            bytes.subarray(i * size, (i + 1) * size),
          );
          expect(await Readable.from(linesOf(Readable.from(chunks))).toArray()).toEqual(
            lines.filter((line) => line.trim()),
          );
        },
      ),
    ));
});
