import { type Logger, pino } from 'pino';
import { KB, MB } from './units.js';

export type { Logger };

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** A write for each line would cost a request two threads' wake-ups. */
const GATHER_MS = 100;
/** An exit waits for no more than one attempt at the write under way, so that must fit a pipe. */
const GATHER_CHARS = 16 * KB;
const ROUTINE = /^\{"level":"(debug|info)"/;

/** JSON lines on standard error. Writes are buffered, so that a slow reader does not hold up requests. */
export function createLogger(level: (typeof LOG_LEVELS)[number]): Logger {
  const destination = pino.destination({ dest: 2, sync: false, maxLength: 16 * MB });
  // A full disk under the log must not end the server.
  destination.on('error', () => {});
  let gathered = '';
  const flush = (): void => {
    if (gathered) destination.write(gathered);
    gathered = '';
  };
  // Ahead of pino's own listeners, which empty the destination.
  process.prependListener('exit', flush).prependListener('beforeExit', flush);
  const write = (line: string): void => {
    if (!gathered) setTimeout(flush, GATHER_MS).unref();
    gathered += line;
    // A warning may be the last word before the process is killed.
    if (gathered.length >= GATHER_CHARS || !ROUTINE.test(line)) flush();
  };
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
    },
    { write },
  );
}
