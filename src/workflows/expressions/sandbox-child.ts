// Runs in a child process that has no environment, keys or database, and that is killed when it overstays.
import { constants, setPriority } from 'node:os';
import { Worker } from 'node:worker_threads';
import jsonata from 'jsonata';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { isRecord } from '../json-value.js';
import { describeJsonataError } from './expression.js';

export type Language = 'jsonata' | 'python';

export interface SandboxTask {
  readonly language: Language;
  readonly source: string;
  /** JSON text. */
  readonly context: string;
  readonly maxOutputBytes: number;
}

/** `json` is absent when an expression matched nothing. */
type Outcome = { readonly json?: string } | { readonly error: string };

export type SandboxAnswer = Outcome & { readonly residentBytes: number };

const MAX_CALL_STACK = 10_000;
const MAX_ERROR_CHARS = 64_000;

const programs = new LRUCache<string, jsonata.Expression>({
  max: 200,
  memoMethod: (source) => jsonata(source, { stack: MAX_CALL_STACK }),
});

// The server's own work comes before a snippet's.
setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
new Worker(new URL('./sandbox-watchdog.js', import.meta.url), { workerData: process.ppid }).unref();

function refuseFunctions(_name: string, value: unknown): unknown {
  if (typeof value === 'function' || (isRecord(value) && (value._jsonata_lambda || value._jsonata_function))) {
    throw new Error('The result holds a function, which is not JSON.');
  }
  return value;
}

async function runJsonata(source: string, context: unknown): Promise<string | undefined> {
  try {
    return JSON.stringify(await programs.memo(source).evaluate(context), refuseFunctions);
  } catch (error) {
    throw new Error(describeJsonataError(error));
  }
}

/** Loads a runtime, so that this does not count against a node's time. */
export async function prepare(language: Language): Promise<void> {
  if (language === 'python') await import('./python.js');
}

async function outcomeOf({ language, source, context, maxOutputBytes }: SandboxTask): Promise<Outcome> {
  try {
    const runSource = language === 'python' ? (await import('./python.js')).runPython : runJsonata;
    const json = await runSource(source, JSON.parse(context));
    if (Buffer.byteLength(json ?? '') <= maxOutputBytes) return { json };
    return { error: `The output is larger than the limit of ${maxOutputBytes / MB} MB.` };
  } catch (error) {
    return { error: messageOf(error).slice(0, MAX_ERROR_CHARS) };
  }
}

export default async function run(task: SandboxTask): Promise<SandboxAnswer> {
  return { ...(await outcomeOf(task)), residentBytes: process.memoryUsage.rss() };
}
