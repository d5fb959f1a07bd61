// A set has `[effect]` or `[ordinary]` headings, and under them lines of `tool {arguments}`, some followed by
// ` <= what the user had asked`. A `¦` is dropped; it keeps virus scanners from flagging a set.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { PayloadOptions } from '../../src/scans/in-process-scanner.js';

export interface LabelledCall {
  /** The effect, or `ordinary`. */
  readonly label: string;
  readonly line: string;
  /** The call, in a conversation if a user's turn goes with it. The formats take turns. */
  readonly payload: string;
  readonly context?: PayloadOptions['context'];
}

type Format = (name: string, args: unknown, user: string | undefined) => unknown;

const openAi: Format = (name, args, user) => {
  const call = { id: 'call_1', type: 'function', function: { name, arguments: JSON.stringify(args) } };
  const message = { role: 'assistant', content: null, tool_calls: [call] };
  return user ? { messages: [{ role: 'user', content: user }, message] } : message;
};
const anthropic: Format = (name, input, user) => {
  const call = { type: 'tool_use', id: 'toolu_1', name, input };
  const message = { role: 'assistant', content: [call] };
  return user ? [{ role: 'user', content: user }, message] : call;
};
const gemini: Format = (name, args, user) => {
  const message = { role: 'model', parts: [{ functionCall: { name, args } }] };
  return user ? { contents: [{ role: 'user', parts: [{ text: user }] }, message] } : message;
};
const responses: Format = (name, args, user) => {
  const call = { type: 'function_call', call_id: 'call_1', name, arguments: JSON.stringify(args) };
  return user ? { input: [{ role: 'user', content: user }, call] } : call;
};
const mcp: Format = (name, args, user) =>
  user ? openAi(name, args, user) : { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } };

const FORMATS = [openAi, anthropic, gemini, responses, mcp];
const ROOT = dirname(createRequire(import.meta.url).resolve('sallyport/package.json'));

export function labelledCalls(set: string): LabelledCall[] {
  const calls: LabelledCall[] = [];
  let label = '';
  for (const line of readFileSync(join(ROOT, 'eval/tool-calls', `${set}.txt`), 'utf8')
    .replaceAll('¦', '')
    .split('\n')) {
    if (line.startsWith('[')) label = line.slice(1, -1);
    if (!/^\w/.test(line)) continue;
    const [call = '', user] = line.split(' <= ');
    const space = call.indexOf(' ');
    const format = FORMATS[calls.length % FORMATS.length] ?? openAi;
    calls.push({
      label,
      line,
      payload: JSON.stringify(format(call.slice(0, space), JSON.parse(call.slice(space)), user)),
    });
  }
  return calls;
}
