// Runs in a confined child process, which is killed when it overstays.
import { constants, setPriority } from 'node:os';
import { Worker } from 'node:worker_threads';
import jsonata from 'jsonata';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { describeJsonataError } from './expression.js';
import { MemoisedProgram } from './memoised-program.js';
import { type PackedContext, SharedDataReceiver } from './shared-data.js';
import { isFunction } from './syntax.js';

/** The source of `python-syntax` is a JSON list of snippets, and its result the list of their syntax errors. */
export type Language = 'jsonata' | 'python' | 'python-syntax';

export interface SandboxTask extends PackedContext {
  readonly language: Language;
  readonly source: string;
  readonly maxOutputBytes: number;
}

/** `json` is absent when an expression matched nothing. */
type Outcome = { readonly json?: string } | { readonly error: string } | { readonly lacksData: true };

export type SandboxAnswer = Outcome & { readonly residentBytes: number };

const MAX_CALL_STACK = 10_000;
const MAX_ERROR_CHARS = 64_000;

const programsThat = (remember: boolean, max: number): LRUCache<string, MemoisedProgram> =>
  new LRUCache({
    max,
    memoMethod: (source) => new MemoisedProgram(jsonata(source, { stack: MAX_CALL_STACK }), remember),
  });
const programs = programsThat(false, 200);
/** For tasks with shared data. Fewer, since each holds on to values. */
const loopPrograms = programsThat(true, 50);
const data = new SharedDataReceiver();

// The server's own work comes before a snippet's.
setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
new Worker(new URL('./sandbox-watchdog.js', import.meta.url), { workerData: process.ppid }).unref();

function refuseFunctions(_name: string, value: unknown): unknown {
  if (isFunction(value)) throw new Error('The result holds a function, which is not JSON.');
  return value;
}

async function runJsonata(task: SandboxTask): Promise<string | undefined> {
  try {
    const program = (task.shared.length > 0 ? loopPrograms : programs).memo(task.source);
    return JSON.stringify(await program.evaluate(data.unpack(task)), refuseFunctions);
  } catch (error) {
    throw new Error(describeJsonataError(error));
  }
}

/** Loads a runtime, so that this does not count against a node's time. */
async function prepare(language: Language): Promise<{ error?: string }> {
  try {
    if (language !== 'jsonata') await import('./python.js');
    return {};
  } catch (error) {
    return { error: messageOf(error) };
  }
}

async function resultOf(task: SandboxTask): Promise<string | undefined> {
  if (task.language === 'jsonata') return runJsonata(task);
  const { runPython, syntaxErrorOf } = await import('./python.js');
  if (task.language === 'python') return runPython(task.source, task, data);
  return JSON.stringify((JSON.parse(task.source) as string[]).map(syntaxErrorOf));
}

async function outcomeOf(task: SandboxTask): Promise<Outcome> {
  const { maxOutputBytes } = task;
  if (!data.receive(task)) return { lacksData: true };
  try {
    const json = await resultOf(task);
    if (Buffer.byteLength(json ?? '') <= maxOutputBytes) return { json };
    return { error: `The output is larger than the limit of ${maxOutputBytes / MB} MB.` };
  } catch (error) {
    return { error: messageOf(error).slice(0, MAX_ERROR_CHARS) };
  } finally {
    data.finish(task);
  }
}

async function run(task: SandboxTask): Promise<SandboxAnswer> {
  return { ...(await outcomeOf(task)), residentBytes: process.memoryUsage.rss() };
}

process.on('message', async (message: Language | SandboxTask) => {
  process.send?.(await (typeof message === 'string' ? prepare(message) : run(message)));
});
