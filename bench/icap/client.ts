// An ICAP client on one connection, which sends exact bytes and shares no code with the server.
import { connect, type Socket } from 'node:net';

export interface IcapAnswer {
  readonly status: number;
  /** By name in lower case. */
  readonly fields: Readonly<Record<string, string | undefined>>;
  readonly httpHead: string;
  readonly body: Buffer;
}

type Fields = Readonly<Record<string, string | number>>;

export const headOf = (startLine: string, fields: Fields): string =>
  [startLine, ...Object.entries(fields).map(([name, value]) => `${name}: ${value}`), '', ''].join('\r\n');

export const chunkOf = (bytes: Uint8Array): Buffer =>
  Buffer.concat(
    bytes.length === 0 ? [] : [Buffer.from(`${bytes.length.toString(16)}\r\n`), bytes, Buffer.from('\r\n')],
  );

export interface Exchange {
  readonly method?: 'REQMOD' | 'RESPMOD';
  readonly url?: string;
  readonly status?: string;
  /** Those of the message that has the body. */
  readonly http?: Fields;
  readonly icap?: Fields;
  readonly body?: Buffer;
  readonly preview?: number;
}

/** The head of the HTTP message that has the body, what is sent at once, and what follows a 100. */
export function requestOf(exchange: Exchange): { httpHead: string; first: Buffer; rest: Buffer } {
  const {
    method = 'RESPMOD',
    url = 'http://files.example/file',
    status = '200 OK',
    http = {},
    body,
    preview,
  } = exchange;
  const isUpload = method === 'REQMOD';
  const request = headOf(`${isUpload && body ? 'POST' : 'GET'} ${url} HTTP/1.1`, {
    Host: 'files.example',
    ...(isUpload && http),
  });
  const response = isUpload ? '' : headOf(`HTTP/1.1 ${status}`, http);
  const bodyName = body ? `${isUpload ? 'req' : 'res'}-body` : 'null-body';
  const head = headOf(`${method} icap://127.0.0.1/scan ICAP/1.0`, {
    Host: '127.0.0.1',
    ...exchange.icap,
    ...(preview !== undefined && { Preview: preview }),
    Encapsulated: `req-hdr=0, ${isUpload ? '' : `res-hdr=${request.length}, `}${bodyName}=${request.length + response.length}`,
  });
  const ended = (bytes: Buffer, extension = ''): Buffer =>
    Buffer.concat([chunkOf(bytes), Buffer.from(`0${extension}\r\n\r\n`)]);
  const fits = preview !== undefined && Number(body?.length) <= preview;
  const start = body ? [ended(body.subarray(0, preview), fits ? '; ieof' : '')] : [];
  return {
    httpHead: response || request,
    first: Buffer.concat([Buffer.from(head + request + response, 'latin1'), ...start]),
    rest: ended(body?.subarray(preview ?? body.length) ?? Buffer.alloc(0)),
  };
}

export class IcapClient {
  readonly socket: Socket;
  readonly #packets: AsyncIterator<Buffer>;
  #buffer: Buffer = Buffer.alloc(0);

  constructor(port: number) {
    this.socket = connect({ host: '127.0.0.1', port, noDelay: true }).on('error', () => {});
    this.#packets = this.socket[Symbol.asyncIterator]();
  }

  async send({ first, rest }: Pick<ReturnType<typeof requestOf>, 'first' | 'rest'>): Promise<IcapAnswer> {
    this.socket.write(first);
    const answer = await this.answer();
    if (answer.status !== 100) return answer;
    this.socket.write(rest);
    return this.answer();
  }

  /** Rejects when the connection ends first. */
  async answer(): Promise<IcapAnswer> {
    const [startLine = '', ...lines] = (await this.#through('\r\n\r\n')).trimEnd().split('\r\n');
    const fields = Object.fromEntries(
      lines.map((line) => [line.slice(0, line.indexOf(':')).toLowerCase(), line.slice(line.indexOf(':') + 1).trim()]),
    );
    const [, kind = 'null', offset = 0] = /(\w+)-body=(\d+)/.exec(fields.encapsulated ?? '') ?? [];
    const httpHead = (await this.#take(Number(offset))).toString('latin1');
    const chunks: Buffer[] = [];
    for (let size = kind === 'null' ? 0 : 1; size > 0; await this.#take(2)) {
      size = Number.parseInt(await this.#through('\r\n'), 16);
      chunks.push(await this.#take(size));
    }
    return { status: Number(startLine.split(' ')[1]), fields, httpHead, body: Buffer.concat(chunks) };
  }

  async #through(end: string): Promise<string> {
    while (!this.#buffer.includes(end)) await this.#fill();
    return (await this.#take(this.#buffer.indexOf(end) + end.length)).toString('latin1');
  }

  async #take(length: number): Promise<Buffer> {
    while (this.#buffer.length < length) await this.#fill();
    const taken = this.#buffer.subarray(0, length);
    this.#buffer = this.#buffer.subarray(length);
    return taken;
  }

  async #fill(): Promise<void> {
    const { done, value } = await this.#packets.next();
    if (done) throw new Error('The connection ended.');
    this.#buffer = Buffer.concat([this.#buffer, value]);
  }
}
