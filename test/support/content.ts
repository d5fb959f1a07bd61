import { expect } from 'vitest';
import { enginesOtherThan, runCommand } from './server.js';

/** A rule that finds the text `NAME-marker`. */
export const rule = (name: string) => `rule ${name} { strings: $a = "${name}-marker" condition: $a }\n`;

/** Runs the built command on one data directory, with the engines that a test server has. */
export const commandIn =
  (dataDir: string, env: Record<string, string> = {}) =>
  (...args: string[]) =>
    runCommand([...args, '--data-dir', dataDir], {
      env: { SALLYPORT_DISABLED_ENGINES: enginesOtherThan().join(), ...env },
    });

export const refusedFor = (cause: string) => ({ code: 2, stderr: expect.stringContaining(cause) });
