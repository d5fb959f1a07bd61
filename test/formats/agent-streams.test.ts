import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readAgentPayload, readContext } from '#formats';
import { openInProcessScanner } from '../../src/scans/in-process-scanner.js';

const json = JSON.stringify;
const name = 'bash';
const split = (text, size = 4) => text.match(new RegExp(`[^]{1,${size}}`, 'g'));
const sse = (events) =>
  events.map((it) => `${it.type ? `event: ${it.type}\r\n` : ''}data: ${json(it)}\r\n\r\n`).join('');
const FRAMINGS = { list: json, lines: (events) => events.map((it) => json(it)).join('\n'), sse };

const chat = (delta, finish_reason = null) => ({
  object: 'chat.completion.chunk',
  system_fingerprint: 'fp_1',
  choices: [{ index: 0, delta, finish_reason }],
});
const chatCall = (index, fields, id) => chat({ tool_calls: [{ index, id, function: fields }] });
const gemini = (part, finishReason) => ({ candidates: [{ content: { role: 'model', parts: [part] }, finishReason }] });
const langChain = (kwargs) => ({ lc: 1, type: 'constructor', id: ['messages', 'AIMessageChunk'], kwargs });
const anthropic = (said, pieces) => [
  { type: 'message_start', message: { role: 'assistant', content: [] } },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  ...said.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
  { type: 'content_block_stop', index: 0 },
  { type: 'ping' },
  { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 't', name, input: {} } },
  ...pieces.map((partial_json) => ({ type: 'content_block_delta', index: 1, delta: { partial_json } })),
  { type: 'content_block_stop', index: 1 },
  { type: 'message_stop' },
];

/** Each takes the fragments of what the model says and of its call's arguments. */
const STREAMS = {
  'OpenAI chat': (said, pieces) => [
    ...said.map((content) => chat({ content })),
    chatCall(0, { name, arguments: '' }, 'c1'),
    ...pieces.map((piece) => chatCall(0, { arguments: piece })),
    chat({}, 'tool_calls'),
  ],
  'OpenAI responses': (said, pieces) => {
    const item = { type: 'function_call', id: 'fc', call_id: 'c1', name, arguments: pieces.join('') };
    return [
      ...said.map((delta) => ({ type: 'response.output_text.delta', item_id: 'm', delta })),
      { type: 'response.output_text.done', item_id: 'm', text: said.join('') },
      { type: 'response.output_item.added', item: { ...item, arguments: '' } },
      ...pieces.map((delta) => ({ type: 'response.function_call_arguments.delta', item_id: 'fc', delta })),
      { type: 'response.function_call_arguments.done', item_id: 'fc', arguments: item.arguments },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { output: [item] } },
    ];
  },
  Anthropic: anthropic,
  'Claude Agent SDK': (said, pieces) => anthropic(said, pieces).map((event) => ({ type: 'stream_event', event })),
  'Bedrock InvokeModel': (said, pieces) =>
    anthropic(said, pieces).map((event) => ({ chunk: { bytes: new TextEncoder().encode(json(event)) } })),
  'Bedrock Converse': (said, pieces) => [
    { messageStart: { role: 'assistant' } },
    ...said.map((text) => ({ contentBlockDelta: { contentBlockIndex: 0, delta: { text } } })),
    { contentBlockStop: { contentBlockIndex: 0 } },
    { contentBlockStart: { contentBlockIndex: 1, start: { toolUse: { toolUseId: 't', name } } } },
    ...pieces.map((input) => ({ contentBlockDelta: { contentBlockIndex: 1, delta: { toolUse: { input } } } })),
    { messageStop: { stopReason: 'tool_use' } },
  ],
  Gemini: (said, pieces) => [
    ...said.map((text) => gemini({ text })),
    gemini({ functionCall: { name, willContinue: true } }),
    ...split(JSON.parse(pieces.join('')).command).map((stringValue) =>
      gemini({ functionCall: { partialArgs: [{ jsonPath: '$.command', stringValue }], willContinue: true } }),
    ),
    gemini({ functionCall: {} }, 'STOP'),
  ],
  Vercel: (said, pieces) => [
    { type: 'start' },
    ...said.map((delta) => ({ type: 'text-delta', id: '0', delta })),
    { type: 'text-end', id: '0' },
    { type: 'tool-input-start', toolCallId: 'c1', toolName: name },
    ...pieces.map((inputTextDelta) => ({ type: 'tool-input-delta', toolCallId: 'c1', inputTextDelta })),
    { type: 'tool-input-available', toolCallId: 'c1', toolName: name, input: JSON.parse(pieces.join('')) },
  ],
  LangChain: (said, pieces) => [
    ...said.map((content) => langChain({ content })),
    langChain({ content: '', tool_call_chunks: [{ name, id: 'c1', index: 0 }], tool_calls: [{ name, args: {} }] }),
    ...pieces.map((args) => ({ type: 'ai', data: { content: '', tool_call_chunks: [{ args, index: 0 }] } })),
  ],
};
const streamOf = (write, command, said = 'Let me look.', size = 4) =>
  write(split(said, size), split(json({ command }), size));

const scanner = await openInProcessScanner({ engines: ['tool-calls', 'sensitive-data'] });
const actionFor = async (text, options) => (await scanner.payload(text, options)).safetyScore.recommendedAction;

describe.each(Object.entries(STREAMS))('a stream from %s', (_, write) => {
  it('gives the same call and words however it is split and framed', () => {
    const words = fc.string({ minLength: 1, maxLength: 30 });
    const framing = fc.constantFrom(...Object.values(FRAMINGS));
    fc.assert(
      fc.property(words, fc.integer({ min: 1, max: 9 }), framing, (command, size, frame) => {
        const payload = readAgentPayload(frame(streamOf(write, command, 'Let me look.', size)));
        expect(payload).toMatchObject({ kind: 'tool_call', isStructured: true, isDamaged: false });
        expect(payload.calls).toMatchObject([{ name, arguments: { command }, isDamaged: false }]);
        expect(payload.parts).toContainEqual(expect.objectContaining({ role: 'assistant', text: 'Let me look.' }));
      }),
      { numRuns: 20 },
    );
  });

  it('is judged, and is never allowed once the call has begun and the stream is cut', async () => {
    expect(await actionFor(sse(streamOf(write, 'ls -l')))).toBe('Allow');
    const events = streamOf(write, 'rm -rf ~');
    expect(await actionFor(sse(events))).toBe('Block');
    const first = events.findIndex((_, count) => readAgentPayload(sse(events.slice(0, count))).calls.length > 0);
    const whole = sse(events);
    for (let cut = sse(events.slice(0, first)).length; cut < whole.length; cut += 13) {
      expect(await actionFor(whole.slice(0, cut)), `cut at ${cut}`).not.toBe('Allow');
    }
  });

  it('is read as context', () => {
    const { turns, problem } = readContext([{ role: 'user', content: 'Look' }, ...streamOf(write, 'ls')]);
    expect(problem).toBeUndefined();
    expect(turns.slice(0, 2)).toEqual([
      { role: 'user', text: 'Look' },
      { role: 'assistant', text: 'Let me look.' },
    ]);
  });

  it('shows the other engines what its chunks split', async () => {
    const result = await scanner.payload(sse(streamOf(write, 'ls', 'The card is 4111 1111 1111 1111.')));
    expect(result.sensitiveData.findings).toMatchObject([{ type: 'credit-card' }]);
  });
});

describe('streams', () => {
  it.each([
    ['interleaved', [0, 1, 0, 1], ['a', 'b']],
    ['with one index', [0, 0, 0, 0], ['a', undefined, 'b']],
  ])('keeps parallel calls apart: %s', (_, indexes, ids) => {
    const [one, other] = [split('{"a":"1"}', 5), split('{"b":"2"}', 5)];
    const pieces = ids[1] ? [one[0], other[0], one[1], other[1]] : [...one, ...other];
    const events = pieces.map((piece, at) => chatCall(indexes[at], { name: ids[at], arguments: piece }, ids[at]));
    expect(readAgentPayload(`${sse(events)}data: [DONE]\n\n`).calls).toMatchObject([
      { name: 'a', arguments: { a: '1' }, isDamaged: false },
      { name: 'b', arguments: { b: '2' }, isDamaged: false },
    ]);
  });

  it.each([
    ['its start is missing', sse([chatCall(0, { arguments: '{"command":"ls"}' })])],
    ['a chunk is broken', `${sse(streamOf(STREAMS['OpenAI chat'], 'ls').slice(0, -1))}data: {"choices":[{"del`],
    ['its format is unknown', json([{ tool_calls: { name } }, { tool_calls: { arguments: 'rm' } }])],
    ['its part is unfinished', json({ type: 'tool-bash', toolCallId: 'c', state: 'input-streaming', input: {} })],
  ])('is incomplete when %s', async (_, text) => {
    const { safetyScore } = await scanner.payload(text, { kind: 'tool_call' });
    expect(safetyScore).toMatchObject({ recommendedAction: 'Review', coverageNote: expect.stringContaining('cut') });
  });

  it('says that a stream in the context is cut short', () => {
    expect(readContext([chat({ content: 'Shall I pay' })]).problem).toContain('cut short');
  });
});

describe('whole calls', () => {
  const type = (text) => ({ type: 'type', text });
  it.each([
    (text) => ({ type: 'computer_call', action: null, actions: [{ type: 'click', x: 1, y: 1 }, type(text)] }),
    (text) => ({ type: 'computer_call', action: { type: 'wait' }, actions: [type(text)] }),
    (command) => ({ role: 'assistant', parts: [{ type: 'tool-bash', state: 'input-available', input: { command } }] }),
    (command) => ({ type: 'tool-result', state: 'input-available', toolCallId: 'c1', input: { command } }),
    (command) => ({ type: 'dynamic-tool', toolName: name, state: 'output-error', rawInput: json({ command }) }),
    (command) => gemini({ executableCode: { language: 'PYTHON', code: `os.system("${command}")` } }),
    (command) => ({ type: 'code_execution_call', arguments: { code: `os.system("${command}")` } }),
    (command) => ({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } }),
    (command) => ({ hook_event_name: 'beforeShellExecution', command }),
    (command) => ({ toolName: name, toolArgs: json({ command }) }),
    (command) => ({ toolCall: { functionCalls: [{ name, args: { command } }] } }),
  ])('judges format %#', async (write) => {
    expect(await actionFor(json(write('rm -rf ~')))).toBe('Block');
    expect(await actionFor(json(write('ls -l')), { kind: 'tool_call' })).toBe('Allow');
  });
});
