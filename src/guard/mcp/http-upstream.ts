// An MCP server over Streamable HTTP: a POST for each message, answered as JSON or as server-sent events.
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { Agent, type Dispatcher, request } from 'undici';
import { codeOf, messageOf } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import type { JsonObject } from '../context.js';
import { mirroredHeaders } from './http-headers.js';
import { MAX_MESSAGE_BYTES, Message, objectAt, parseMessages, TOO_LARGE } from './message.js';
import { CLOSE_GRACE_MS, type Upstream, type UpstreamListener } from './upstream.js';

const MAX_REDIRECTS = 3;
const RECONNECT_MS = SECOND_MS;
const MAX_RECONNECT_MS = 30 * SECOND_MS;
/** How often in a row a request's stream may fail to be resumed. */
const MAX_RESUMPTIONS = 3;
const DELETE_TIMEOUT_MS = SECOND_MS;

type Response = Dispatcher.ResponseData;

/** Where a stream of events stands, so that it can be resumed. */
interface Position {
  lastEventId?: string;
  retryMs: number;
}

export interface HttpOptions {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly schemaOf: (tool: unknown) => JsonObject;
}

const isEventStream = ({ headers }: Response): boolean => /^text\/event-stream/i.test(String(headers['content-type']));

async function textOf({ body }: Response): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES) throw new RangeError(TOO_LARGE);
    chunks.push(chunk);
  }
  return String(Buffer.concat(chunks));
}

function faultOf(error: unknown): string {
  if (error instanceof RangeError) return `sent too much. ${error.message}`;
  return codeOf(error) ? `could not be reached (${codeOf(error)}).` : messageOf(error);
}

function oneMessage(text: string): Message | undefined {
  try {
    return [parseMessages(text)].flat()[0];
  } catch {
    return undefined;
  }
}

export class HttpUpstream implements Upstream {
  readonly ended: Promise<number>;
  readonly #options: HttpOptions;
  readonly #listener: UpstreamListener;
  // A tool may work, and a stream may be silent, for any time. The client has its own timeouts, and cancels.
  readonly #agent = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  readonly #open = new Map<string, AbortController>();
  readonly #posts = new Set<Promise<void>>();
  #session: Record<string, string> = {};
  #initialize: Message | undefined;
  #listening = new AbortController();
  /** Later messages wait for the handshake. */
  #ready: Promise<unknown> = Promise.resolve();
  #renewal: Promise<void> | undefined;
  #end: (status: number) => void = () => {};

  constructor(options: HttpOptions, listener: UpstreamListener) {
    this.#options = options;
    this.#listener = listener;
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  send(message: Message): void {
    if (message.cancels) this.#open.get(message.cancels)?.abort();
    // Without a handshake there is no session, and closing the request's stream is the cancellation.
    if (message.cancels && !this.#initialize) return;
    if (message.method === 'initialize') this.#initialize = message;
    const isRequest = message.method !== undefined && message.id !== undefined;
    const controller = new AbortController();
    if (isRequest) this.#open.set(message.key, controller);
    const posted = this.#ready
      .then(() => this.#deliver(message, controller.signal))
      .then(() => 'ended the stream without an answer.', faultOf)
      .then((fault) => {
        this.#posts.delete(posted);
        if (!isRequest || controller.signal.aborted) return;
        this.#listener.fail(message, `The MCP server at ${this.#options.url.origin} ${fault}`);
      })
      .finally(() => this.#open.get(message.key) === controller && this.#open.delete(message.key));
    this.#posts.add(posted);
    if (message.method === 'initialize' || message.method === 'notifications/initialized') this.#ready = posted;
  }

  close(signal?: NodeJS.Signals): void {
    void Promise.race([Promise.all(this.#posts), sleep(signal ? 0 : CLOSE_GRACE_MS)]).then(async () => {
      this.#listening.abort();
      if (this.#session['mcp-session-id']) {
        await this.#request('DELETE', {}, AbortSignal.timeout(DELETE_TIMEOUT_MS)).catch(() => {});
      }
      this.#end(0);
    });
  }

  async #request(method: string, own: object, signal?: AbortSignal, body?: string): Promise<Response> {
    const accept = 'application/json, text/event-stream';
    const headers = { ...this.#options.headers, accept, ...this.#session, ...own };
    let { url } = this.#options;
    for (let redirects = 0; ; redirects++) {
      const response = await request(url, { method, headers, body, signal, dispatcher: this.#agent });
      const { location } = response.headers;
      const next = [307, 308].includes(response.statusCode) && location && URL.parse(String(location), url.href);
      // The headers hold credentials, which are for this origin alone.
      if (!next || next.origin !== url.origin || redirects === MAX_REDIRECTS) return response;
      await response.body.dump();
      url = next;
    }
  }

  async #post(message: Message, signal?: AbortSignal): Promise<Response> {
    const isHandshake = message.method === 'initialize';
    if (isHandshake) this.#session = {};
    const mirrored = mirroredHeaders(message, this.#options.schemaOf(message.params.name));
    const response = await this.#request(
      'POST',
      { 'content-type': 'application/json', ...mirrored },
      signal,
      message.text,
    );
    const id = response.headers['mcp-session-id'];
    if (isHandshake && id) this.#session['mcp-session-id'] = String(id);
    if (message.method === 'notifications/initialized') void this.#listen();
    return response;
  }

  /** A server that has restarted or dropped the session needs a new handshake, which a stdio client never makes. */
  async #renew(initialize: Message): Promise<void> {
    const session = this.#session;
    try {
      const response = await this.#post(initialize);
      await response.body.dump();
      if (response.statusCode !== 200) throw new Error(`answered ${response.statusCode} to a new handshake.`);
      this.#session = { ...session, ...this.#session };
      await (await this.#post(Message.of({ method: 'notifications/initialized' }))).body.dump();
      this.#listener.log('The MCP server had ended the session, so a new one was begun.');
    } catch (error) {
      this.#session = session;
      throw error;
    } finally {
      this.#renewal = undefined;
    }
  }

  async #deliver(message: Message, signal: AbortSignal): Promise<void> {
    await this.#renewal;
    const session = this.#session;
    let response = await this.#post(message, signal);
    if (response.statusCode === 404 && session['mcp-session-id'] && this.#initialize) {
      await response.body.dump();
      if (session === this.#session) this.#renewal ??= this.#renew(this.#initialize);
      await this.#renewal;
      response = await this.#post(message, signal);
    }
    if (message.method === undefined || message.id === undefined) {
      if (response.statusCode >= 300)
        this.#listener.log(`The MCP server answered ${response.statusCode} to a message.`);
      return response.body.dump();
    }
    if (response.statusCode >= 300) return this.#refused(message, response);
    if (!isEventStream(response)) return this.#receive(await textOf(response), message);

    const position: Position = { retryMs: RECONNECT_MS };
    await this.#readEvents(response, position, message);
    for (let failures = 0; position.lastEventId && failures < MAX_RESUMPTIONS; ) {
      if (!this.#listener.isWaiting(message)) return;
      await sleep(position.retryMs, undefined, { signal });
      failures = (await this.#resume(position, signal, message)) === 200 ? 0 : failures + 1;
    }
  }

  async #refused(message: Message, response: Response): Promise<void> {
    const status = response.statusCode;
    const answer = oneMessage(await textOf(response));
    if (status === 401 || status === 403)
      throw new Error(`refused access (${status}). Give credentials with --header.`);
    // The client needs the error's code, to fall back to an older revision for one.
    if (answer?.fields.has('error')) return this.#listener.receive(answer.with('id', message.id as string).text);
    throw new Error(`answered ${status}.`);
  }

  async #receive(text: string, cause?: Message): Promise<void> {
    if (cause?.method === 'initialize') {
      const { protocolVersion } = objectAt(oneMessage(text)?.value ?? {}, 'result');
      if (typeof protocolVersion === 'string') this.#session['mcp-protocol-version'] = protocolVersion;
    }
    if (text.trim()) await this.#listener.receive(text);
  }

  /** Reads until the stream ends or breaks, or the request that opened it has its answer. */
  async #readEvents({ body }: Response, position: Position, cause?: Message): Promise<void> {
    const events: string[] = [];
    const parser = createParser({
      maxBufferSize: MAX_MESSAGE_BYTES,
      onEvent({ id, event = 'message', data }) {
        position.lastEventId = id ?? position.lastEventId;
        if (event === 'message') events.push(data);
      },
      onRetry(ms) {
        position.retryMs = Math.min(ms, MAX_RECONNECT_MS);
      },
      onError({ type }) {
        if (type === 'max-buffer-size-exceeded') throw new RangeError(TOO_LARGE);
      },
    });
    const decoder = new TextDecoder();
    try {
      for await (const chunk of body) {
        parser.feed(decoder.decode(chunk, { stream: true }));
        for (const text of events.splice(0)) await this.#receive(text, cause);
        if (cause && !this.#listener.isWaiting(cause)) return;
      }
    } catch (error) {
      if (error instanceof RangeError) throw error;
    }
  }

  /** Gives the status, or 0 when the server could not be reached. */
  async #resume(position: Position, signal: AbortSignal, cause?: Message): Promise<number> {
    const headers = position.lastEventId ? { 'last-event-id': position.lastEventId } : {};
    const response = await this.#request('GET', headers, signal).catch(() => undefined);
    if (!response) return 0;
    if (response.statusCode === 200 && isEventStream(response)) {
      await this.#readEvents(response, position, cause);
      return 200;
    }
    await response.body.dump();
    return response.statusCode === 200 ? 406 : response.statusCode;
  }

  /** The stream on which the server speaks unasked. A server that has none answers 405. */
  async #listen(): Promise<void> {
    this.#listening.abort();
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    const position: Position = { retryMs: RECONNECT_MS };
    try {
      for (let failures = 0; ; ) {
        const status = await this.#resume(position, signal);
        if (status >= 300 && status < 500 && status !== 409) return;
        failures = status === 200 ? 0 : failures + 1;
        const delayMs = Math.max(position.retryMs, RECONNECT_MS) * 2 ** failures;
        await sleep(Math.min(delayMs, MAX_RECONNECT_MS), undefined, { signal });
      }
    } catch (error) {
      if (!signal.aborted) this.#listener.log(`The MCP server's stream was closed. ${messageOf(error)}`);
    }
  }
}
