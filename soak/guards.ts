// The hook and the MCP guard, run as an agent runs them. They are also asked while the server is down.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { builtPath, PACKAGE_ROOT } from '../src/base/package.js';
import { runProgram } from './program.js';
import type { Server } from './server.js';
import { PATIENCE_MS } from './wait.js';

const COMMAND = builtPath('cli/sallyport.cjs');
/** It answers every call that reaches it with an empty result. */
const MCP_SERVER = join(PACKAGE_ROOT, 'test/support/scripted-mcp-server.js');

export interface ToolCall {
  readonly name: string;
  readonly arguments: object;
}

/** Each resolves to undefined when the call may run, and otherwise to what the agent is told. */
export interface Guards {
  hook(call: ToolCall): Promise<string | undefined>;
  /** One call at a time. */
  mcp(call: ToolCall): Promise<string | undefined>;
  close(): void;
}

export async function startGuards(server: Server, surprises: string[]): Promise<Guards> {
  // The guards know one address, and each life of the server has a port of its own.
  const relay = createServer((socket) => {
    const url = server.serving?.url;
    if (url) pipeline(socket, connect(Number(new URL(url).port), '127.0.0.1'), socket, () => {});
    else socket.destroy();
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const { port } = relay.address() as AddressInfo;
  const env = { ...process.env, SALLYPORT_URL: `http://127.0.0.1:${port}`, SALLYPORT_API_KEY: server.key };
  const args = [COMMAND, 'guard', 'mcp', '--', process.execPath, MCP_SERVER];
  const guard = spawn(process.execPath, args, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  guard.stdin.on('error', () => {});
  const lines = createInterface({ input: guard.stdout })[Symbol.asyncIterator]();
  let id = 0;
  return {
    async hook(call): Promise<string | undefined> {
      const input = JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: call.name, tool_input: call.arguments });
      const { code, output } = await runProgram(process.execPath, [COMMAND, 'guard', 'hook'], { input, env });
      // After any other failure the agent runs the tool.
      if (code === 2) return 'It could not be scanned.';
      return code === 0 ? output || undefined : undefined;
    },
    async mcp(params): Promise<string | undefined> {
      const deadline = setTimeout(() => guard.kill(), PATIENCE_MS);
      guard.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params })}\n`);
      const { value = '{}' } = await lines.next();
      clearTimeout(deadline);
      const answer = JSON.parse(value);
      if (answer.id === id && answer.result) return answer.result.isError ? value : undefined;
      surprises.push(`The MCP guard answered the call ${id} with ${value}.`);
      return 'It could not be scanned.';
    },
    close(): void {
      guard.kill();
      relay.close();
    },
  };
}
