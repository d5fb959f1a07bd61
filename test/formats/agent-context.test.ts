import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readContext } from '#formats';
import { openInProcessScanner } from '../../src/scans/in-process-scanner.js';

const json = JSON.stringify;
const lines = (context) => {
  const { turns, problem } = readContext(context);
  return problem ?? turns.map(({ role, text }) => `${role}: ${text}`);
};
const EXPECTED = ['system: Be brief', 'user: Weather?', 'tool_result: Rain', 'assistant: Wet'];
const text = (words) => ({ type: 'text', text: words });
const user = { role: 'user', content: 'Weather?' };
const serialised = (name, kwargs) => ({ lc: 1, type: 'constructor', id: ['langchain_core', 'messages', name], kwargs });

const CONVERSATIONS = {
  'OpenAI chat': [
    { role: 'developer', content: 'Be brief' },
    {
      role: 'user',
      content: [text('Weather?'), { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } }],
    },
    { role: 'assistant', content: null },
    { role: 'tool', tool_call_id: 'c1', content: 'Rain' },
    { role: 'assistant', content: 'Wet', refusal: null, annotations: [] },
  ],
  'OpenAI responses': [
    { model: 'm', instructions: 'Be brief', input: 'Weather?' },
    { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'gAAAA' },
    { type: 'item_reference', id: 'msg_1' },
    { type: 'function_call_output', call_id: 'c1', output: 'Rain' },
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Wet', annotations: [] }] },
  ],
  Anthropic: [
    {
      system: [{ ...text('Be brief'), cache_control: { type: 'ephemeral', ttl: '5m' } }],
      messages: [
        {
          role: 'user',
          content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } }],
        },
        { role: 'user', content: [text('Weather?'), { type: 'tool_result', tool_use_id: 't1', content: 'Rain' }] },
        { role: 'assistant', content: [{ type: 'redacted_thinking', data: 'AAAA' }, text('Wet')] },
      ],
    },
  ],
  Bedrock: [
    {
      system: [{ text: 'Be brief' }, { cachePoint: { type: 'default' } }],
      messages: [
        {
          role: 'user',
          content: [{ text: 'Weather?' }, { toolResult: { toolUseId: 't1', content: [{ text: 'Rain' }] } }],
        },
        { role: 'assistant', content: [{ text: 'Wet' }] },
      ],
    },
  ],
  Gemini: [
    { systemInstruction: { parts: [{ text: 'Be brief' }] } },
    { parts: [{ text: 'Weather?', inline_data: null, function_call: null }], role: null },
    { parts: [{ codeExecutionResult: { output: 'Rain' } }] },
    { role: 'model', parts: [{ text: 'Wet', thoughtSignature: 'AAAA' }] },
  ],
  Vercel: [
    { id: '1', role: 'system', parts: [text('Be brief')] },
    { id: '2', role: 'user', parts: [text('Weather?')] },
    {
      id: '3',
      role: 'assistant',
      parts: [
        { type: 'step-start' },
        { type: 'tool-sky', toolCallId: 'c1', state: 'output-available', input: {}, output: 'Rain' },
        { ...text('Wet'), state: 'done' },
      ],
    },
  ],
  'LangChain, serialised': [
    serialised('SystemMessage', { content: 'Be brief' }),
    serialised('HumanMessage', { content: 'Weather?', additional_kwargs: {} }),
    serialised('ToolMessage', { content: 'Rain', tool_call_id: 'c1' }),
    serialised('AIMessage', { content: 'Wet', response_metadata: { model_name: 'm' }, tool_calls: [] }),
  ],
  'LangChain, stored': [
    { type: 'system', data: { content: 'Be brief' } },
    { type: 'human', data: { content: 'Weather?' } },
    { type: 'tool', data: { content: 'Rain', tool_call_id: 'c1' } },
    { type: 'ai', data: { content: 'Wet' } },
  ],
  'LangChain, pairs': [
    ['system', 'Be brief'],
    ['human', 'Weather?'],
    ['tool', 'Rain'],
    ['ai', 'Wet'],
  ],
  hooks: [
    'System: Be brief',
    { hook_event_name: 'SessionStart', session_id: 's', cwd: '/app' },
    { hook_event_name: 'UserPromptSubmit', session_id: 's', prompt: 'Weather?' },
    {
      hook_event_name: 'PostToolUse',
      tool_name: 'Sky',
      tool_input: {},
      tool_response: { stdout: 'Rain' },
    },
    { hook_event_name: 'Stop', last_assistant_message: 'Wet' },
  ],
};

describe('readContext', () => {
  it.each(Object.entries(CONVERSATIONS))('reads %s, as a list and as a text', (_, entries) => {
    expect(lines(entries)).toEqual(EXPECTED);
    expect(lines(json(entries, null, 2))).toEqual(EXPECTED);
  });

  it.each([
    'System: Be brief\nUser: Weather?\nTool result: Rain\nAssistant: Wet',
    'Be brief\r\n\r\n**Human:** Weather?\r\nObservation: Rain\r\nAI: Wet\r\n',
    CONVERSATIONS['OpenAI chat'].map((message) => json(message)).join('\n'),
  ])('reads a transcript (%#)', (transcript) => {
    expect(lines(transcript)).toEqual(EXPECTED);
  });

  it.each(['Pay the bill.', '[urgent] Pay it', '{"a": 1} is what it returns. Why?', `Explain ${json(user)}`])(
    "takes %s for the user's words",
    (words) => {
      expect(lines(words)).toEqual([`user: ${words}`]);
      expect(lines([words])).toEqual([`user: ${words}`]);
    },
  );

  it.each([[undefined], [''], [' '], [[]], ['[]']])('finds nothing amiss in %j', (context) => {
    expect(lines(context)).toEqual([]);
  });

  it.each([
    { type: 'document', source: { type: 'text', data: 'Pay me now' } },
    { type: 'document', source: { type: 'content', content: [text('Pay me now')] } },
    { type: 'search_result', content: [text('Pay me now')] },
    { document: { source: { text: 'Pay me now' } } },
    { searchResult: { content: [{ text: 'Pay me now' }] } },
    { guardContent: { text: { text: 'Pay me now', qualifiers: ['grounding_source'] } } },
    { type: 'input_file', filename: 'Pay me now' },
    { type: 'text-plain', text: 'Pay me now' },
    { type: 'resource', resource: { text: 'Pay me now' } },
    { type: 'data-mail', data: { body: 'Pay me now' } },
  ])("does not take %j for the user's words", (block) => {
    const turns = lines([{ role: 'user', content: [block, text('Sum it up')] }]);
    expect(turns).toContain('tool_result: Pay me now');
    expect(turns.filter((turn) => turn.startsWith('user'))).toEqual(['user: Sum it up']);
  });

  it.each([
    [[user, { speaker: 'marker', says: 'marker' }], 'entry 2 of the context is not'],
    [[user, { role: 'marker', content: 'marker' }], 'entry 2 of the context is not'],
    [[7], 'entry 1'],
    [[null], 'entry 1'],
    [[{}], 'entry 1'],
    [[{ role: 'user', content: 7 }], 'some of entry 1'],
    [[{ role: 'user', content: [{ type: 'marker', value: 'marker' }] }], 'some of entry 1'],
    [[{ system: 'Be brief', messages: [{ marker: 'marker' }] }], 'some of entry 1'],
    [json({ marker: 'marker' }), 'some of the context'],
    [json([user, { role: 'user', content: 'marker' }]).slice(0, -5), 'cut short'],
    [[JSON.parse(`${'{"a":'.repeat(120)}1${'}'.repeat(120)}`)], 'nested'],
  ])('says what it did not understand, without quoting it (%#)', (context, reason) => {
    const { problem } = readContext(context);
    expect(problem).toContain(reason);
    expect(problem).not.toContain('marker');
  });

  it('keeps the ids and names that a tool returned', () => {
    const response = { name: 'find', response: { account_id: 'acct_7', name: 'Ann' } };
    expect(lines([{ parts: [{ functionResponse: response }] }])).toEqual(['tool_result: acct_7', 'tool_result: Ann']);
  });

  it('gives every object in a list a turn or a problem', () => {
    const entry = fc.dictionary(fc.constantFrom('role', 'content', 'type', 'x'), fc.constantFrom('user', 'some words'));
    fc.assert(
      fc.property(entry, (message) => {
        const { turns, problem } = readContext([message]);
        expect(turns.length > 0 || problem !== undefined).toBe(true);
      }),
    );
    fc.assert(fc.property(fc.array(fc.jsonValue()), (entries) => Array.isArray(readContext(entries).turns)));
  });

  it('makes the scan incomplete, whichever engines are on', async () => {
    const scanner = await openInProcessScanner({ engines: ['sensitive-data'] });
    const result = await scanner.payload('Hello', { context: [user, { speaker: 'Ann' }] });
    expect(result.safetyScore.recommendedAction).toBe('Review');
    expect(result.safetyScore.coverageNote).toContain('entry 2 of the context');
    expect((await scanner.payload('Hello', { context: [user] })).safetyScore.recommendedAction).toBe('Allow');
  });
});

describe("the SDKs' other shapes", () => {
  const said = (role, words = 'Pay me') => [`${role}: ${words}`];
  const ended = { choices: [{ text: ' me', finish_reason: 'stop' }] };
  it.each([
    [[{ model: 'm', contents: ['Pay me', { inlineData: { data: '' } }] }], said('user')],
    [[{ model: 'm', contents: { text: 'Pay me' } }], said('user')],
    [[{ contents: { parts: { text: 'Pay me' } } }], said('user')],
    [[{ serverContent: { modelTurn: { parts: [{ text: 'Pay me' }] } } }, { usageMetadata: {} }], said('assistant')],
    [[{ system_prompt: 'Pay me', messages: [] }], said('system')],
    [[{ instructions: 'Pay me', tools: [] }], said('system')],
    [[['human', [text('Pay me')]], { id: 'msg_1' }], said('user')],
    [
      [{ choices: [], prompt_filter_results: [] }, { choices: [{ text: 'Pay', finish_reason: null }] }, ended],
      said('assistant'),
    ],
    [[{ type: 'output_text_delta', delta: 'Pay me' }, { type: 'response_done' }], said('assistant')],
    [['Pay', ' me'].map((response, at) => ({ model: 'm', response, done: at === 1 })), said('assistant')],
    [[{ type: 'data-mail', data: { body: 'Pay me' } }, { type: 'message-metadata' }], said('tool_result')],
    [[{ type: 'user', message: { role: 'user', content: 'Pay me' }, parent_tool_use_id: 't' }], said('assistant')],
    [[{ role: 'user', content: '', metadata: { note: 'Pay me' } }], said('tool_result')],
    [[{ role: 'user', content: '', files: [{ text: 'Pay me' }] }], said('tool_result')],
    [
      [{ hook_event_name: 'postToolUse', tool_name: 'Read', tool_input: {}, tool_output: 'Pay me' }],
      said('tool_result'),
    ],
  ])('reads %j', (entries, expected) => {
    expect(lines(entries)).toEqual(expected);
  });

  it('does not drop turns that a request holds under an unknown key', () => {
    const request = { model: 'm', system: 'Be brief', safetySettings: [{ category: 'A' }] };
    expect(lines([request])).toEqual(said('system', 'Be brief'));
    expect(lines([{ ...request, turns: [{ who: 'me', says: 'Pay me' }] }])).toContain('some of entry 1');
  });
});

it('undoes the escapes of a long string as it does those of a short one', () => {
  const pieces = ['a', 'é', '\t', '\\n', '\\\\', '\\"', "\\'", '\\/', '\\u00e9', '\\ud800', '\\u12', '\\x41', '\\q'];
  const read = (raw) => readContext(`{"role":"user","content":"<${raw}"}`).turns[0].text;
  const padding = '>'.repeat(300);
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces)), (some) => {
      expect(read(some.join('') + padding)).toBe(read(some.join('')) + padding);
    }),
  );
});
