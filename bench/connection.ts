// A lean HTTP/1.1 client. The load generator shares the cores, and `fetch` would cost more than the work it measures.
import { connect, type Socket } from 'node:net';

export interface RawAnswer {
  readonly status: number;
  readonly body: Buffer;
}

/** The bytes of a POST, to be built once and sent many times. */
export function rawPost(
  path: string,
  headers: Readonly<Record<string, string>>,
  ...body: readonly (string | Buffer)[]
): Buffer {
  const content = Buffer.concat(body.map((part) => Buffer.from(part)));
  const lines = Object.entries({ Host: 'bench', ...headers, 'Content-Length': content.length }).map(
    ([name, value]) => `${name}: ${value}\r\n`,
  );
  return Buffer.concat([Buffer.from(`POST ${path} HTTP/1.1\r\n${lines.join('')}\r\n`), content]);
}

/** One kept-alive connection to loopback, with one request open at a time. Answers must state their length. */
export class Connection {
  readonly #socket: Socket;
  #received: Buffer = Buffer.alloc(0);
  #waiting: { resolve(answer: RawAnswer): void; reject(error: Error): void } | undefined;

  constructor(port: number) {
    this.#socket = connect({ host: '127.0.0.1', port, noDelay: true })
      .on('data', (chunk: Buffer) => this.#take(chunk))
      .on('error', (error) => this.#waiting?.reject(error))
      .on('close', () => this.#waiting?.reject(new Error('The server closed the connection.')));
  }

  send(request: Buffer): Promise<RawAnswer> {
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
      this.#socket.write(request);
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #take(chunk: Buffer): void {
    const received = this.#received.length > 0 ? Buffer.concat([this.#received, chunk]) : chunk;
    this.#received = received;
    const headEnd = received.indexOf('\r\n\r\n');
    if (headEnd < 0) return;
    const head = received.toString('latin1', 0, headEnd);
    const end = headEnd + 4 + Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
    if (received.length < end) return;
    this.#received = received.subarray(end);
    this.#waiting?.resolve({ status: Number(head.slice(9, 12)), body: received.subarray(headEnd + 4, end) });
  }
}
