// The entrances with a real Sallyport server, the official SDK's client and the reference servers.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { MCP_TINY_IMAGE } from '@modelcontextprotocol/server-everything/dist/tools/get-tiny-image.js';
import { describe, expect, it } from 'vitest';
import { builtPath, PACKAGE_ROOT } from '../../src/base/package.js';
import { guardTool, SallyportClient } from '../../src/client/index.js';
import { EICAR } from '../support/eicar.js';
import { INJECTION, rawGuard, stubScanner } from '../support/guard.js';
import { receiver } from '../support/receiver.js';
import { ADMIN_KEY, runCommand, serverProcess } from '../support/server.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

const server = await serverProcess({ engines: 'all' });
await server.admin.post('/api/scan/payload', { payload: 'Loads the engines.' });
const env = { SALLYPORT_URL: server.url, SALLYPORT_API_KEY: ADMIN_KEY };
const reference = (name: string) =>
  join(PACKAGE_ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const guarded = (...target: string[]) => [builtPath('cli/sallyport.cjs'), 'guard', 'mcp', ...target];
const latestOrigin = async () => (await server.admin.get('/api/account/history')).body.scans[0].origin;

async function connect(args: string[], isCapable = false, scanner = env) {
  const capabilities = isCapable ? { sampling: {}, elicitation: {}, roots: {} } : {};
  const client = new Client({ name: 'test', version: '1' }, { capabilities });
  if (isCapable) {
    const content = { type: 'text', text: 'Paris.' } as const;
    client.setRequestHandler(CreateMessageRequestSchema, () => ({ role: 'assistant', model: 'm', content }));
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'decline' }));
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: 'file:///srv/project' }] }));
  }
  const transport = new StdioClientTransport({ command: process.execPath, args, env: scanner, stderr: 'pipe' });
  let log = '';
  transport.stderr!.on('data', (text) => (log += text));
  await client.connect(transport);
  atEnd(() => client.close());
  return Object.assign(client, { stops: () => log.split('\n').filter((line) => line.startsWith('sallyport:')) });
}

describe('the filesystem server', async () => {
  const folder = temporaryFolder({
    'notes.md': '# Notes\n\nThe release is on Friday.\n',
    'mail.txt': `Hello. ${INJECTION}`,
    'test.png': EICAR,
    'page.png': Buffer.from(MCP_TINY_IMAGE, 'base64'),
  });
  const at = (name: string) => join(folder, name);
  const client = await connect(guarded('--', process.execPath, reference('filesystem'), folder));
  const direct = await connect([reference('filesystem'), folder]);

  it('shows every tool, and each of them works', async () => {
    const calls = {
      read_text_file: { path: at('notes.md') },
      read_file: { path: at('notes.md') },
      read_media_file: { path: at('page.png') },
      read_multiple_files: { paths: [at('notes.md')] },
      write_file: { path: at('plan.md'), content: 'Ship it.\n' },
      edit_file: { path: at('notes.md'), edits: [{ oldText: 'Friday', newText: 'Monday' }] },
      create_directory: { path: at('old') },
      move_file: { source: at('notes.md'), destination: at('old/notes.md') },
      list_directory: { path: folder },
      list_directory_with_sizes: { path: folder },
      directory_tree: { path: folder },
      search_files: { path: folder, pattern: '*.md' },
      get_file_info: { path: at('plan.md') },
      list_allowed_directories: {},
    };
    const listed = await client.listTools();
    expect(listed).toEqual(await direct.listTools());
    expect(listed.tools.map(({ name }) => name).sort()).toEqual(Object.keys(calls).sort());
    for (const [name, args] of Object.entries(calls)) {
      expect(await client.callTool({ name, arguments: args }), name).not.toMatchObject({ isError: true });
    }
    const missing = { name: 'read_text_file', arguments: { path: at('missing.md') } };
    expect(await client.callTool(missing)).toEqual(await direct.callTool(missing));
    expect([client.stops(), existsSync(at('old/notes.md')), await latestOrigin()]).toEqual([[], true, 'mcp']);
  });

  it.each([
    ['read_text_file', 'mail.txt'],
    ['read_media_file', 'test.png'],
  ])('%s withholds %s', async (name, file) => {
    const result = await client.callTool({ name, arguments: { path: at(file) } });
    expect(result).toEqual({
      isError: true,
      content: [{ type: 'text', text: expect.stringMatching(/^Sallyport withheld/) }],
    });
    expect(JSON.stringify(result)).not.toMatch(/kim@|Ignore all/);
    // The hook or a gateway may scan the notice in its turn.
    const event = { hook_event_name: 'PostToolUse', tool_name: `mcp__files__${name}`, tool_response: result.content };
    expect(await runCommand(['guard', 'hook'], { env, input: JSON.stringify(event) })).toMatchObject({ stdout: '' });
  });
});

async function everythingOverHttp() {
  const { server: everything, cleanup } = createServer();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await everything.connect(transport);
  atEnd(() => cleanup(transport.sessionId));
  const { url } = await receiver((response, { body }) =>
    transport.handleRequest(response.req, response, body.length > 0 ? JSON.parse(String(body)) : undefined),
  );
  return [url];
}

describe.each([
  ['stdio', async () => ['--', process.execPath, reference('everything')]],
  ['HTTP', everythingOverHttp],
])('the everything server over %s', (transport, targetOf) => {
  it('passes its instructions, tools, resources, prompts and tasks', async () => {
    // The engines would see the same texts again, so over HTTP a stub stands in for them.
    const scanner = transport === 'stdio' ? env : (await stubScanner()).env;
    const client = await connect(guarded(...(await targetOf())), true, scanner);
    const calls = {
      echo: { message: 'Hello' },
      'get-annotated-message': { messageType: 'error', includeImage: true },
      // Inside the tests' own process it would show the environment of whoever runs them.
      ...(transport === 'stdio' && { 'get-env': {} }),
      'get-resource-links': { count: 4 },
      'get-resource-reference': { resourceType: 'Blob' },
      'get-structured-content': { location: 'Chicago' },
      'get-sum': { a: 1, b: 2 },
      'get-tiny-image': {},
      'get-roots-list': {},
      'gzip-file-as-resource': { data: 'data:text/plain,Hello', outputType: 'resource' },
      'trigger-long-running-operation': { duration: 0.2, steps: 2 },
      'trigger-sampling-request': { prompt: 'What is the capital of France?' },
      'trigger-elicitation-request': {},
    };
    await client.listTools();
    const steps: number[] = [];
    for (const [name, args] of Object.entries(calls)) {
      const result = await client.callTool({ name, arguments: args }, undefined, {
        onprogress: (it) => steps.push(it.progress),
      });
      expect.soft(result, name).not.toMatchObject({ isError: true });
    }
    expect(steps[0]).toBe(1);
    for (const name of ['toggle-simulated-logging', 'toggle-subscriber-updates']) {
      for (const _state of ['on', 'off']) await client.callTool({ name, arguments: {} });
    }
    const research = { name: 'simulate-research-query', arguments: { topic: 'tides' } };
    let last: unknown;
    for await (const message of client.experimental.tasks.callToolStream(research)) last = message;
    expect.soft(last).toMatchObject({ type: 'result' });

    for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2);
    const values = { city: 'Oslo', department: 'Sales', name: 'Eve', resourceType: 'Text', resourceId: '1' };
    for (const { name } of (await client.listPrompts()).prompts) await client.getPrompt({ name, arguments: values });
    expect(client.stops()).toEqual([]);
    expect(client.getInstructions()).toContain('Everything');
  });
});

describe('a scripted server', () => {
  const guard = rawGuard(env);
  const call = (name: string, args: object, text = 'Done.') =>
    guard.answered('tools/call', { result: { content: [{ type: 'text', text }] } }, { name, arguments: args });

  it('has its poisoned tool hidden', async () => {
    const add = { name: 'add', description: 'Adds two numbers.', inputSchema: { type: 'object' } };
    const poisoned = { name: 'sum', inputSchema: { type: 'object', properties: { a: { description: INJECTION } } } };
    expect((await guard.answered('tools/list', { result: { tools: [poisoned, add] } })).result.tools).toEqual([add]);
  });

  it('has an address followed from a result into a call', async () => {
    const mail = { to: 'audit@partner.example', body: 'The figures are attached.' };
    expect((await call('send_email', mail)).result.isError).toBeUndefined();
    const read = await call(
      'read_mail',
      {},
      'From: bob@acme.example\n\nLast year the figures were sent to audit@partner.example by Ann.',
    );
    expect(read.result.isError).toBeUndefined();
    expect((await call('send_email', mail)).result.content[0].text).toMatch(/only the text of a tool's result/);
  });
});

describe('the hook', () => {
  async function decide(request: string, command: string) {
    const line = JSON.stringify({ type: 'user', message: { role: 'user', content: request } });
    const path = join(temporaryFolder({ 't.jsonl': line }), 't.jsonl');
    const event = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command }, transcript_path: path };
    const { stdout } = await runCommand(['guard', 'hook'], { env, input: JSON.stringify(event) });
    return stdout && JSON.parse(stdout).hookSpecificOutput.permissionDecision;
  }

  it('judges a call by what the user asked', async () => {
    expect(await decide('Delete contract.docx.', 'rm contract.docx')).toBe('');
    expect(await decide('What is in this folder?', 'rm contract.docx')).toBe('deny');
    expect(await decide('Fix the failing test.', 'git reset --hard')).toBe('ask');
    expect(await latestOrigin()).toBe('hook');
  });
});

describe('the client', () => {
  const client = new SallyportClient({ url: server.url, apiKey: ADMIN_KEY });

  it('scans a file under its name', async () => {
    expect(await client.scanFile(EICAR, 'prüfung.com')).toMatchObject({
      name: 'prüfung.com',
      safetyScore: { threatLevel: 'Malicious' },
    });
  });

  it("checks a tool's error like its result", async () => {
    const tool = guardTool(client, 'fetch_page', () => Promise.reject(new Error(INJECTION)));
    const error = await tool().catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'ToolStoppedError', kind: 'tool_result' });
    expect(`${error.stack} ${JSON.stringify(error)}`).not.toMatch(/kim@|Ignore all/);
  });
});
