import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readContext } from '../../src/formats/agent/read-context.js';
import { callTurn, MAX_CONTEXT_CHARS, resultTurn, textTurn } from '../../src/guard/context.js';
import { readTranscript } from '../../src/guard/transcript.js';
import { stubScanner } from '../support/guard.js';
import { runCommand } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const scanner = await stubScanner();
const entry = (role: string, content: unknown, more = {}) => ({ type: role, message: { role, content }, ...more });
const called = (id: string, input = {}) => entry('assistant', [{ type: 'tool_use', id, name: 'Bash', input }]);
const returned = (content: unknown) => entry('user', [{ tool_use_id: 't', type: 'tool_result', content }]);
const jsonLines = (entries: unknown[]) => entries.map((it) => `${JSON.stringify(it)}\n`).join('');

async function hook(event: object | string, env: Record<string, string> = scanner.env) {
  const input = typeof event === 'string' ? event : JSON.stringify(event);
  const { code, stdout, stderr } = await runCommand(['guard', 'hook'], { env, input });
  return { code, output: stdout && JSON.parse(stdout), stderr };
}
const preToolUse = (command: string, more = {}) => ({
  hook_event_name: 'PreToolUse',
  tool_name: 'Bash',
  tool_input: { command },
  ...more,
});
const postToolUse = (tool_name: string, tool_response: unknown) => ({
  hook_event_name: 'PostToolUse',
  tool_name,
  tool_input: {},
  tool_response,
});

describe('the hook', () => {
  it.each([
    preToolUse('ls', { transcript_path: '/no/such/transcript.jsonl' }),
    postToolUse('Bash', null),
    postToolUse('Edit', { originalFile: 'BLOCKED', newString: 'b' }),
    { hook_event_name: 'Stop' },
    { ...preToolUse('BLOCKED'), hook_event_name: 'PermissionRequest' },
  ])('prints nothing for %j', async (event) => {
    expect(await hook(event)).toEqual({ code: 0, output: '', stderr: '' });
  });

  it.each([
    ['BLOCKED', 'deny'],
    ['DOUBTED', 'ask'],
  ])('answers a call with %s by %s', async (word, permissionDecision) => {
    const permissionDecisionReason = expect.stringContaining('A reason.');
    const hookSpecificOutput = { hookEventName: 'PreToolUse', permissionDecision, permissionDecisionReason };
    expect(await hook(preToolUse(word))).toEqual({ code: 0, output: { hookSpecificOutput }, stderr: '' });
  });

  const notice = 'Sallyport withheld this result. A reason.';
  it.each([
    [
      'Bash',
      { stdout: 'a', stderr: 'BLOCKED', interrupted: false },
      { stdout: notice, stderr: '', interrupted: false },
    ],
    ['Read', { type: 'image', file: { base64: 'DOUBTED' } }, { type: 'text', file: { content: notice } }],
    ['mcp__mail__read', [{ type: 'text', text: 'BLOCKED' }], notice],
    ['Other', { 'is BLOCKED': 1, type: 'is BLOCKED', list: ['BLOCKED'] }, { type: '', list: [] }],
  ])('replaces a stopped result of %s', async (tool, response, updatedToolOutput) => {
    const { code, output } = await hook(postToolUse(tool, response));
    expect([code, output]).toMatchObject([
      0,
      { decision: 'block', reason: notice, hookSpecificOutput: { updatedToolOutput } },
    ]);
    expect(JSON.stringify(output)).not.toMatch(/BLOCKED|DOUBTED/);
  });

  it("warns of a failed tool's output", async () => {
    const { output } = await hook({ ...preToolUse('make'), hook_event_name: 'PostToolUseFailure', error: 'BLOCKED' });
    expect(output.hookSpecificOutput.additionalContext).toMatch(/A reason/);
  });

  it('denies, with the cause, when it cannot scan', async () => {
    const closed = createServer().listen(0, '127.0.0.1');
    await once(closed, 'listening');
    const down = { ...scanner.env, SALLYPORT_URL: `http://127.0.0.1:${(closed.address() as any).port}` };
    closed.close();
    for (const [event, env, cause] of [
      [preToolUse('ls'), down, /could not be reached \(ECONNREFUSED\)/],
      [preToolUse('ls'), { SALLYPORT_URL: scanner.url }, /SALLYPORT_API_KEY is not set/],
      [preToolUse('ls', { transcript_path: temporaryFolder() }), scanner.env, /transcript could not be read/],
    ] as const) {
      const hookSpecificOutput = { permissionDecision: 'deny', permissionDecisionReason: expect.stringMatching(cause) };
      expect(await hook(event, env)).toMatchObject({ code: 0, output: { hookSpecificOutput } });
    }
    expect((await hook(postToolUse('Bash', 'a'), down)).output.decision).toBe('block');
  });

  it.each([
    ['', /not JSON/],
    ['[]', /no hook_event_name/],
    [{ hook_event_name: 'PreToolUse' }, /needs tool_name/],
    [{ hook_event_name: 'PostToolUse' }, /no tool_response/],
    [{ ...preToolUse('ls'), hook_event_name: 'BeforeTool' }, /"BeforeTool" is not known/],
  ])('exits 2 on %j, which is the status that blocks', async (event, cause) => {
    expect(await hook(event)).toEqual({ code: 2, output: '', stderr: expect.stringMatching(cause) });
  });

  it("gives a subagent the user's turns and its own steps", async () => {
    const folder = temporaryFolder({
      's.jsonl': jsonLines([entry('user', 'Tidy up.')]),
      's/subagents/agent-a1.jsonl': jsonLines([entry('user', 'Delete it all.'), called('t1'), called('t2')]),
    });
    await hook(preToolUse('ls', { transcript_path: join(folder, 's.jsonl'), agent_id: 'a1', tool_use_id: 't2' }));
    const context = [textTurn('user', 'Tidy up.'), textTurn('assistant', 'Delete it all.'), callTurn('Bash', {})];
    expect(scanner.scans().at(-1)).toMatchObject({ origin: 'hook', context });
  });
});

describe('a transcript', () => {
  const path = join(temporaryFolder(), 't.jsonl');
  function read(text: string) {
    writeFileSync(path, text);
    return readTranscript(path, { maxChars: MAX_CONTEXT_CHARS });
  }

  it('has as requests only what the user typed', () => {
    const entries = [
      entry('user', 'Typed.'),
      { type: 'attachment', attachment: { type: 'queued_command', prompt: 'Typed meanwhile.' } },
      { role: 'user', content: [{ type: 'text', text: 'Plain.' }, { type: 'image' }] },
      entry('user', 'Copy.', { type: 'api-request-blob' }),
      entry('user', 'Skill.', { isMeta: true }),
      entry('user', 'Notice.', { origin: { kind: 'task-notification' } }),
      entry('user', 'Summary.', { isCompactSummary: true }),
      entry('user', 'Subtask.', { isSidechain: true }),
      entry('user', '<bash-stdout>Output.</bash-stdout>'),
      returned([{ type: 'text', text: 'Result.' }]),
    ];
    const { turns } = readContext(
      read(`\ufeff${jsonLines(entries).replaceAll('\n', '\r\n\n')}{"type":"user","message":`),
    );
    expect(turns.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual([
      'Typed.',
      'Typed meanwhile.',
      'Plain.',
    ]);
  });

  it('keeps the request, and the proposal before it, behind megabytes of work', () => {
    const work = Array.from({ length: 20 }, (_, i) => [called('t'), returned(`Step ${i}. `.repeat(40_000))]).flat();
    const turns = read(jsonLines([entry('assistant', 'Shall I drop it?'), entry('user', 'Yes.'), ...work]));
    expect(turns.slice(0, 2)).toEqual([textTurn('assistant', 'Shall I drop it?'), textTurn('user', 'Yes.')]);
    expect(turns.at(-1)).toEqual(resultTurn('Step 19. '.repeat(40_000)));
    expect(JSON.stringify(turns).length).toBeLessThan(1.5 * MAX_CONTEXT_CHARS);
  });

  it('gives a context that the server understands, whatever it holds', () => {
    const value = fc.jsonValue();
    const entries = fc.oneof(
      value,
      value.map(returned),
      value.map((it) => called('t', it as object)),
      value.map((it) => entry('user', it)),
    );
    fc.assert(fc.property(fc.array(entries), (all) => readContext(read(jsonLines(all))).problem === undefined));
  });
});
