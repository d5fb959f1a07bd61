import { execFile } from 'node:child_process';
import { PATIENCE_MS } from './wait.js';

/** Runs a client to its end. The code is null when it could not start, or had to be killed. */
export function runProgram(
  command: string,
  args: readonly string[],
  { input, env }: { input?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<{ code: number | null; output: string }> {
  return new Promise((resolve) => {
    const child = execFile(command, args, { env, timeout: PATIENCE_MS }, (error, output) =>
      resolve({ code: typeof error?.code === 'string' ? null : child.exitCode, output }),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}
