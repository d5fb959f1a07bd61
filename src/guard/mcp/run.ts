// `sallyport guard mcp`: the proxy on this process's standard input and output.
import { messageOf } from '../../base/errors.js';
import { SallyportClient } from '../../client/client.js';
import { parseHeaders } from './http-headers.js';
import { linesOf } from './lines.js';
import { McpProxy, type ProxyOptions } from './proxy.js';
import { stdioUpstream } from './stdio-upstream.js';

async function connectorOf(
  target: readonly string[],
  headerLines: readonly string[],
): Promise<ProxyOptions['connect']> {
  const [first = ''] = target;
  if (!/^https?:\/\//i.test(first)) {
    if (headerLines.length > 0) throw new Error('--header is for a server that is given as a URL.');
    return (listener) => stdioUpstream(target, listener);
  }
  const url = URL.parse(first);
  if (!url || target.length > 1) throw new Error('Give either one valid URL, or -- and a command.');
  if (url.username || url.password) throw new Error('Give credentials with --header, and not in the URL.');
  const headers = parseHeaders(headerLines);
  const { HttpUpstream } = await import('./http-upstream.js');
  return (listener, tools) => new HttpUpstream({ url, headers, schemaOf: (name) => tools.schemaOf(name) }, listener);
}

/** Resolves to the server's exit status, once the client has been told all. */
export async function runMcpGuard(
  target: readonly string[],
  headerLines: readonly string[],
  log: (text: string) => void,
): Promise<number> {
  const client = new SallyportClient();
  const connect = await connectorOf(target, headerLines);
  const proxy = new McpProxy({ client, connect, log, write: (line) => void process.stdout.write(`${line}\n`) });
  const { upstream } = proxy;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => upstream.close(signal));
  process.on('exit', () => upstream.close('SIGTERM'));

  async function serveClient(): Promise<number> {
    for await (const line of linesOf(process.stdin)) await proxy.fromClient(line);
    await proxy.endOfClient();
    return upstream.ended;
  }

  try {
    const status = await Promise.race([upstream.ended, serveClient()]);
    await proxy.endOfServer(`The MCP server ended, with status ${status}.`);
    return status;
  } catch (error) {
    await proxy.endOfServer(messageOf(error));
    throw error;
  }
}
