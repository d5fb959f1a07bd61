import { type Logger, pino } from 'pino';

export type { Logger };

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** JSON lines on standard error. Writes are buffered, so that a slow reader does not hold up requests. */
export function createLogger(level: (typeof LOG_LEVELS)[number]): Logger {
  const destination = pino.destination({ dest: 2, sync: false, maxLength: 16 * 1024 * 1024 });
  // A full disk under the log must not end the server.
  destination.on('error', () => {});
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
    },
    destination,
  );
}
