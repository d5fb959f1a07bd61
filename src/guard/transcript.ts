// Reads the latest turns of a coding agent's transcript: JSON lines, each with a message in Anthropic's format.
import { codeOf } from '../base/errors.js';
import { KB, MB } from '../base/units.js';
import { callTurn, isObject, type JsonObject, resultTurn, sizeOf, type Turn, textTurn } from './context.js';

// An `import` would load the module's streams and promises too.
const fs = process.getBuiltinModule('node:fs');

const CHUNK_BYTES = 256 * KB;
/** Behind the latest turns, the user's own are still sought: a few of them nearby, and one however long the task. */
const WANTED_REQUESTS = 3;
const NEARBY_BYTES = 2 * MB;
const MAX_READ_BYTES = 64 * MB;

/** The agent files the output of the user's commands, and its own notices, as the user's turns. */
const NOT_TYPED = /^\s*<(?:bash-std|local-command-|task-notification|system-reminder)/;

const MARKERS = ['"message"', '"role"', '"queued_command"'];
/** Other entries hold a message too, such as copies of what was sent to the model. */
const TURN_TYPES: readonly unknown[] = ['user', 'assistant', 'message', undefined];

export interface TranscriptOptions {
  readonly maxChars: number;
  /** The call that is being judged. It is in the transcript already, and must not count as an earlier step. */
  readonly callId?: unknown;
  /** A subagent's "user" is the agent that started it. */
  readonly isSubagent?: boolean;
}

/** Each line, with its distance from the end. */
function* linesFromEnd(file: number): Generator<{ line: Buffer; distance: number }> {
  const { size } = fs.fstatSync(file);
  let rest: Buffer[] = [];
  for (let end = size; end > 0 && size - end < MAX_READ_BYTES; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    let chunk = Buffer.allocUnsafe(end - start);
    chunk = chunk.subarray(0, fs.readSync(file, chunk, 0, chunk.length, start));
    for (let at = chunk.lastIndexOf(0x0a); at >= 0; at = chunk.lastIndexOf(0x0a)) {
      const head = chunk.subarray(at + 1);
      yield { line: rest.length > 0 ? Buffer.concat([head, ...rest]) : head, distance: size - start - at };
      rest = [];
      chunk = chunk.subarray(0, at);
    }
    rest.unshift(chunk);
    if (start === 0) yield { line: Buffer.concat(rest), distance: size };
  }
}

function entryOf(line: Buffer): JsonObject {
  // The longest lines are snapshots of prompts and files, which need no parsing to be passed over.
  if (!MARKERS.some((marker) => line.includes(marker))) return {};
  try {
    const entry: unknown = JSON.parse(String(line).trim());
    return isObject(entry) ? entry : {};
  } catch {
    // The agent may be in the middle of writing it.
    return {};
  }
}

function turnsOf(entry: JsonObject, { callId, isSubagent }: TranscriptOptions): Turn[] {
  // What the user types while the agent works is filed as an attachment.
  const queued =
    isObject(entry.attachment) && entry.attachment.type === 'queued_command' ? entry.attachment : undefined;
  const message = queued ? { role: 'user', content: queued.prompt } : isObject(entry.message) ? entry.message : entry;
  if (!queued && !TURN_TYPES.includes(entry.type)) return [];
  const role = message.role ?? entry.type;
  if (role !== 'user' && role !== 'assistant') return [];
  const { origin, isMeta } = queued ?? entry;
  const isAgent = role === 'assistant' || isSubagent || entry.isSidechain || entry.isCompactSummary;
  const isPerson = !isMeta && (!isObject(origin) || origin.kind === 'human');

  const blocks: unknown[] = Array.isArray(message.content) ? message.content : [{ text: message.content }];
  return blocks.filter(isObject).flatMap(({ type, id, name, input, content, text }) => {
    if (type === 'tool_use') return callId !== undefined && id === callId ? [] : [callTurn(name, input)];
    if (type === 'tool_result') return [resultTurn(content)];
    if (typeof text !== 'string' || text === '') return [];
    if (isAgent) return [textTurn('assistant', text)];
    return [isPerson && !NOT_TYPED.test(text) ? textTurn('user', text) : resultTurn(text)];
  });
}

const isRequest = ({ role, content }: Turn): boolean => role === 'user' && typeof content === 'string';

function latestTurns(file: number, options: TranscriptOptions): Turn[] {
  const turns: Turn[] = [];
  let left = options.maxChars;
  let requests = 0;
  // The turn before a request is kept too, since it may be the proposal that the user agrees to.
  const isAtRequest = (): boolean => turns.slice(-1).some(isRequest);
  for (const { line, distance } of linesFromEnd(file)) {
    if (left < -options.maxChars) break;
    if (left <= 0) {
      const wanted = distance > NEARBY_BYTES ? 1 : WANTED_REQUESTS;
      if (options.isSubagent || (requests >= wanted && !isAtRequest())) break;
      // Most of a transcript is calls and results.
      if (!isAtRequest() && line.includes('"tool_use')) continue;
    }
    for (const turn of turnsOf(entryOf(line), options).reverse()) {
      if (left <= 0 && !isRequest(turn) && !isAtRequest()) continue;
      turns.push(turn);
      left -= sizeOf(turn);
      if (isRequest(turn)) requests++;
    }
  }
  return turns.reverse();
}

/** A transcript that does not exist yet has no turns. */
export function readTranscript(path: string, options: TranscriptOptions): Turn[] {
  let file: number | undefined;
  try {
    file = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    return latestTurns(file, options);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw new Error(`the transcript could not be read (${codeOf(error)}).`);
  } finally {
    if (file !== undefined) fs.closeSync(file);
  }
}
