// Monty, a Python interpreter that has no way to files, the network or the environment unless its host gives one.
import { Monty, MontyRuntimeError, MontySyntaxError } from '@pydantic/monty';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../base/errors.js';
import { isRecord } from '../json-value.js';
import { MAX_SANDBOX_BYTES } from '../limits.js';
import type { Context } from './context.js';
import { SNIPPET_NAMES } from './python-reads.js';
import { functionBodyOf, PythonSession } from './python-session.js';
import type { PackedContext, SharedDataReceiver } from './shared-data.js';

/** Below the process's limit, so that the usual runaway gets a MemoryError with a line number. */
const MAX_HEAP_BYTES = MAX_SANDBOX_BYTES / 2;
const OPTIONS = { limits: { maxMemory: MAX_HEAP_BYTES }, printCallback: (): void => {} };

/** By snippet. Empty for one that needs a fresh interpreter. */
const functionBodies = new LRUCache<string, string>({ max: 200, memoMethod: (code) => functionBodyOf(code) ?? '' });
const sessions = new LRUCache<string, PythonSession>({ max: 4 });

function toJsonValue(_name: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number' && !Number.isFinite(value))
    throw new Error(`The result holds ${value}, which is not JSON.`);
  // Dictionaries arrive as maps, so an object is a date, bytes or the like.
  if (isRecord(value)) {
    throw new Error(
      `The result holds a ${value.__monty_type__ ?? 'bytes'} value, which is not JSON. Make a string of it.`,
    );
  }
  return value;
}

function describeError(error: unknown): string {
  // The wrapper of a syntax error does not pass its place on.
  const traced = error instanceof MontySyntaxError ? Reflect.get(error, '_native') : error;
  const isTraced = error instanceof MontyRuntimeError || error instanceof MontySyntaxError;
  const line = isTraced ? (traced as MontyRuntimeError | undefined)?.traceback().at(-1)?.line : undefined;
  return line ? `${messageOf(error)} (line ${line})` : messageOf(error);
}

function runFresh(code: string, context: Context): string {
  const inputs = Object.fromEntries(SNIPPET_NAMES.map((name) => [name, context[name] ?? null]));
  try {
    return JSON.stringify(new Monty(code, { inputs: [...SNIPPET_NAMES] }).run({ ...OPTIONS, inputs }), toJsonValue);
  } catch (error) {
    throw new Error(describeError(error));
  }
}

export function runPython(code: string, packed: PackedContext, data: SharedDataReceiver): string {
  const { shared, context } = packed;
  const body = shared.length > 0 && functionBodies.memo(code);
  if (!body) return runFresh(code, data.unpack(packed));
  const paths = shared.map(({ path }) => path);
  const key = JSON.stringify([code, paths, shared.map(({ id }) => id)]);
  try {
    const session =
      sessions.get(key) ??
      new PythonSession(
        body,
        paths,
        shared.map(({ id }) => data.textOf(id)),
        OPTIONS,
      );
    sessions.set(key, session);
    return JSON.stringify(session.run(JSON.parse(context)), toJsonValue);
  } catch {
    // A snippet has no effects, so a fresh interpreter can have the last word, with the true line numbers.
    sessions.delete(key);
    const json = runFresh(code, data.unpack(packed));
    functionBodies.set(code, '');
    return json;
  }
}

/** Why the snippet cannot be parsed, or null. */
export function syntaxErrorOf(code: string): string | null {
  try {
    new Monty(code, { inputs: [...SNIPPET_NAMES] });
    return null;
  } catch (error) {
    return describeError(error);
  }
}
