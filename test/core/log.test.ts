import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { builtPath } from '../../src/base/package.js';

/** How many lines come out of a process that logs and then ends, all in one turn of the event loop. */
function linesFrom(logging, ending) {
  const script = `
    const { createLogger } = await import(${JSON.stringify(builtPath('base/log.js'))});
    const log = createLogger('info');
    // Makes the pipe non-blocking, as any use of the console does.
    process.stderr;
    ${logging};
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    ${ending};`;
  const { stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], { maxBuffer: Infinity });
  return String(stderr).split('"msg":"line"').length - 1;
}

it('writes an error before the process is killed', () => {
  expect(linesFrom("log.error('line')", "process.kill(process.pid, 'SIGKILL')")).toBe(1);
});

it('writes more lines than a pipe holds before a crash', () => {
  const burst = "for (let i = 0; i < 1000; i++) log.info({ pad: 'x'.repeat(1000) }, 'line')";
  expect(linesFrom(burst, "throw new Error('crash')")).toBe(1000);
});
