// Monty, a Python interpreter that has no way to files, the network or the environment unless its host gives one.
import { Monty, MontyRuntimeError } from '@pydantic/monty';
import { messageOf } from '../../base/errors.js';
import { isRecord } from '../json-value.js';
import { MAX_SANDBOX_BYTES } from '../limits.js';
import { SNIPPET_NAMES } from './python-reads.js';

/** Below the process's limit, so that the usual runaway gets a MemoryError with a line number. */
const MAX_HEAP_BYTES = MAX_SANDBOX_BYTES / 2;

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

export function runPython(code: string, context: Record<string, unknown>): string {
  const inputs = Object.fromEntries(SNIPPET_NAMES.map((name) => [name, context[name] ?? null]));
  try {
    const program = new Monty(code, { inputs: [...SNIPPET_NAMES] });
    const result = program.run({ inputs, limits: { maxMemory: MAX_HEAP_BYTES }, printCallback: () => {} });
    return JSON.stringify(result, toJsonValue);
  } catch (error) {
    const line = error instanceof MontyRuntimeError ? error.traceback().at(-1)?.line : undefined;
    throw new Error(line ? `${messageOf(error)} (line ${line})` : messageOf(error));
  }
}
