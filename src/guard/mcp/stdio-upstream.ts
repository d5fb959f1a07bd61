// An MCP server that runs as a child process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { codeOf } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import { linesOf } from './lines.js';
import { CLOSE_GRACE_MS, type Upstream, type UpstreamListener } from './upstream.js';

/** Below the two seconds that the SDK's client leaves between SIGTERM and SIGKILL, which could not be passed on. */
const KILL_AFTER_MS = 1.5 * SECOND_MS;

export function stdioUpstream([command = '', ...args]: readonly string[], listener: UpstreamListener): Upstream {
  // The server is what is being guarded against, so it gets no key.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('SALLYPORT_')));
  const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  // A write fails only when the server has ended, which its exit reports.
  child.stdin.on('error', () => {});
  let isStopped = false;

  function stop(signal: NodeJS.Signals): void {
    child.kill(signal);
    setTimeout(() => {
      isStopped = true;
      child.kill('SIGKILL');
      // A process that the server started may still hold the pipe.
      child.stdout.destroy();
    }, KILL_AFTER_MS).unref();
  }

  async function read(): Promise<void> {
    try {
      for await (const line of linesOf(child.stdout)) await listener.receive(line);
    } catch (error) {
      if (isStopped) return;
      child.kill('SIGKILL');
      throw error;
    }
  }

  const exited = once(child, 'exit').then(
    ([code, signal]) => code ?? 128 + constants.signals[signal as NodeJS.Signals],
    (error) => Promise.reject(new Error(`${command} could not be started (${codeOf(error)}).`)),
  );
  return {
    send: (message) => void child.stdin.write(`${message.text}\n`),
    close(signal): void {
      child.stdin.end();
      if (signal) stop(signal);
      else setTimeout(stop, CLOSE_GRACE_MS, 'SIGTERM').unref();
    },
    ended: Promise.all([exited, read()]).then(([status]) => status),
  };
}
