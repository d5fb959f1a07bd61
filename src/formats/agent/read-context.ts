// Reads the earlier turns that come with a payload.
import type { AgentPart, AgentRole, ToolCall, Traffic } from './agent-payload.js';
import { JsonTrafficReader } from './json-traffic.js';
import { readJsonValues } from './json-values.js';
import { MAX_JSON_DEPTH, readLooseJson } from './loose-json.js';
import { StreamJoiner } from './stream-joiner.js';
import { addStreamed } from './streamed-traffic.js';

/** A message with several blocks, or a call with several strings, gives a turn for each. */
export interface ContextTurn {
  readonly role: Exclude<AgentRole, 'data'>;
  readonly text: string;
}

export interface ContextReading {
  /** In order. With a `problem`, they are those that could be read. */
  readonly turns: readonly ContextTurn[];
  /** The calls that its JSON holds. Those that a turn writes as text are not among them. */
  readonly calls: readonly ToolCall[];
  /** Why some of the context was not understood. It never quotes the context. */
  readonly problem?: string;
}

const LABEL =
  /^[ #*[]{0,4}(user|human|customer|assistant|ai|agent|model|system|developer|tool|function|observation)(?:[ _](?:result|output|response|prompt|message))?[\]*]{0,2}:\*{0,2}/gim;
const LABEL_ROLES: readonly (readonly [RegExp, ContextTurn['role']])[] = [
  [/^(?:user|human|customer)$/i, 'user'],
  [/^(?:assistant|ai|agent|model)$/i, 'assistant'],
  [/^(?:system|developer)$/i, 'system'],
];
const JSON_START = /^\s*(?:\[\s*)?\{\s*["']|^\s*(?:event|data):/;
const UNKNOWN_SHAPE = 'is not a message, call or result of a known format';

function turnsOf(parts: readonly AgentPart[]): ContextTurn[] {
  return parts.flatMap(({ role, text }) => (role === 'data' ? [] : [{ role, text }]));
}

function readTranscript(text: string): ContextTurn[] {
  const labels = [...text.matchAll(LABEL)];
  const turns = labels.map((label, index) => ({
    role: LABEL_ROLES.find(([names]) => names.test(label[1] ?? ''))?.[1] ?? 'tool_result',
    text: text.slice(label.index + label[0].length, labels[index + 1]?.index).trim(),
  }));
  // What stands above a user's labelled turn is the prompt; without one it is the user's own words.
  const role = turns.some((turn) => turn.role === 'user') ? 'system' : 'user';
  return [{ role, text: text.slice(0, labels[0]?.index).trim() } as const, ...turns].filter((turn) => turn.text);
}

function parsedList(text: string): unknown[] | undefined {
  try {
    return /^\s*\[/.test(text) ? (JSON.parse(text) as unknown[]) : undefined;
  } catch {
    return undefined;
  }
}

function readText(text: string, name: string): ContextReading {
  if (!JSON_START.test(text)) return { turns: readTranscript(text), calls: [] };
  const traffic: Traffic = { parts: [], calls: [], isDamaged: false };
  const isStructured = readJsonValues(text, traffic);
  const read = { turns: turnsOf(traffic.parts), calls: traffic.calls };
  // A user may begin with some JSON, and go on to ask about it.
  if (!isStructured && read.turns.length === 0) return { turns: readTranscript(text), calls: [] };
  if (traffic.isDamaged || !isStructured)
    return { ...read, problem: `${name} is JSON or a stream that is malformed or cut short` };
  return traffic.unknownAt === undefined ? read : { ...read, problem: `some of ${name} ${UNKNOWN_SHAPE}` };
}

function readList(entries: readonly unknown[]): ContextReading {
  const traffic: Traffic = { parts: [], calls: [], isDamaged: false };
  const stream = new StreamJoiner();
  const texts = entries.map((entry) => (typeof entry === 'string' ? '' : JSON.stringify(entry)));
  // Offsets in one text keep the turns in order when a stream is joined.
  const whole = texts.join('\n');
  let start = 0;
  let problem: string | undefined;
  for (const [index, entry] of entries.entries()) {
    const name = `entry ${index + 1} of the context`;
    if (typeof entry === 'string') {
      const reading = readText(entry, name);
      for (const turn of reading.turns) traffic.parts.push({ ...turn, span: { start, end: start } });
      for (const call of reading.calls) traffic.calls.push({ ...call, span: { start, end: start } });
      problem ??= reading.problem;
    } else {
      const { node, faultAt } = readLooseJson(whole, start);
      const isKnown = node && new JsonTrafficReader(traffic, stream, faultAt).read(node, 'data', '');
      if (faultAt !== undefined) problem ??= `${name} is nested more than ${MAX_JSON_DEPTH} levels deep`;
      else if (!isKnown) problem ??= `${name} ${UNKNOWN_SHAPE}`;
      else if (traffic.unknownAt !== undefined) problem ??= `some of ${name} ${UNKNOWN_SHAPE}`;
    }
    start += (texts[index]?.length ?? 0) + 1;
  }
  addStreamed(stream, traffic);
  if (traffic.isDamaged) problem ??= 'a stream in the context is cut short';
  return { turns: turnsOf(traffic.parts), calls: traffic.calls, problem };
}

/** A text is a transcript with labels such as `User:`, JSON, or else the user's words. So is each text in a list. */
export function readContext(context: string | readonly unknown[] = []): ContextReading {
  if (typeof context !== 'string') return readList(context);
  const entries = parsedList(context);
  return entries ? readList(entries) : readText(context, 'the context');
}

interface WithContext {
  readonly context?: string | readonly unknown[];
}

const NO_CONTEXT: ContextReading = { turns: [], calls: [] };
const readings = new WeakMap<WithContext, ContextReading>();

/** The context of a scan's request, which is read once for all engines and items. */
export function contextOf(request: WithContext): ContextReading {
  if (request.context === undefined) return NO_CONTEXT;
  const reading = readings.get(request) ?? readContext(request.context);
  readings.set(request, reading);
  return reading;
}
