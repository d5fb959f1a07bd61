// Calls that models write as text in place of JSON.
import type { ArgumentValue, ToolCall } from './agent-payload.js';
import { decodeArguments } from './json-traffic.js';
import { plainValue, readLooseJson } from './loose-json.js';

type Arguments = Pick<ToolCall, 'arguments' | 'isDamaged'>;

/** `<invoke name="x">`, `<function=x>` and ReAct's `Action: x` with its `Action Input:`. */
const OPENER =
  /<(?:\w{1,20}:)?invoke name=["']([\w.:-]{1,128})["']>|<function=([\w.:-]{1,128})>|Action: {0,8}([\w.:-]{1,128})\s{1,8}Action Input:/g;
const CLOSER = /<\/(?:\w{1,20}:)?(?:invoke|function)>|\n(?:Observation|Thought):/;
const PARAMETER = /<(?:\w{1,20}:)?parameter(?: name=["']|=)([\w.-]{1,128})["']?>/;
const PARAMETER_END = /<\/(?:\w{1,20}:)?parameter>/;
const KEYWORD_CALL = /[\s,[]{0,40}([A-Za-z_][\w.]{0,127})(?=\(\s{0,40}\w{1,128} ?=)/y;

function readBody(body: string): Arguments {
  const [, ...pieces] = body.split(PARAMETER);
  if (pieces.length === 0) return decodeArguments(body.trim());
  const entries: [string, ArgumentValue][] = [];
  for (let index = 0; index < pieces.length; index += 2) {
    const value = (pieces[index + 1] ?? '').split(PARAMETER_END, 1)[0] ?? '';
    entries.push([pieces[index] ?? '', decodeArguments(value.trim()).arguments]);
  }
  return { arguments: Object.fromEntries(entries), isDamaged: false };
}

export function readTaggedCalls(text: string): ToolCall[] {
  if (!text.includes('invoke name=') && !text.includes('<function=') && !text.includes('Action Input:')) return [];
  const openers = [...text.matchAll(OPENER)];
  return openers.map((opener, index) => {
    const bodyStart = opener.index + opener[0].length;
    const body = text.slice(bodyStart, openers[index + 1]?.index).split(CLOSER, 1)[0] ?? '';
    const name = opener[1] ?? opener[2] ?? opener[3] ?? '';
    return { name, ...readBody(body), within: 'data', span: { start: opener.index, end: bodyStart + body.length } };
  });
}

/** `send(to="a")` or a list of such. They count only as the whole text: amid other text they are ordinary code. */
export function readKeywordCalls(text: string): ToolCall[] {
  const calls: ToolCall[] = [];
  let position = 0;
  for (;;) {
    KEYWORD_CALL.lastIndex = position;
    const name = KEYWORD_CALL.exec(text)?.[1];
    if (name === undefined) break;
    const { node, faultAt, resumeAt } = readLooseJson(text, KEYWORD_CALL.lastIndex);
    if (!node || faultAt !== undefined) return [];
    const span = { start: node.start - name.length, end: node.end };
    calls.push({ name, arguments: plainValue(node), isDamaged: false, within: 'data', span });
    position = resumeAt;
  }
  return calls.length > 0 && /^[\s\];]*$/.test(text.slice(position)) ? calls : [];
}
