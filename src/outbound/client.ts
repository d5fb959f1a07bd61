// The one HTTP client for requests that users configure.
import { readFileSync } from 'node:fs';
import { unescape as unescapeUrl } from 'node:querystring';
import type { Readable } from 'node:stream';
import { rootCertificates } from 'node:tls';
import type { Dispatcher, request } from 'undici';
import { invalid, messageOf } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { SECOND_MS } from '../base/units.js';
import type { AddressPolicy } from './address-policy.js';

export const CONNECT_TIMEOUT_MS = 10 * SECOND_MS;
const MAX_REDIRECTS = 5;
/** The only headers that follow a redirect to another origin: any other may be a credential. */
const PUBLIC_HEADERS = new Set([
  'accept',
  'accept-encoding',
  'content-encoding',
  'content-type',
  'idempotency-key',
  'user-agent',
]);

export interface OutboundRequest {
  readonly url: string;
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  /** Bounds the whole exchange, the reading of the answer included. */
  readonly signal: AbortSignal;
  /** Follows only 307 and 308. */
  readonly keepMethod?: boolean;
  /** A credential within `url`. A redirect that would carry it to another origin is not followed. */
  readonly secretInUrl?: string;
  /** The longest silence while waiting for, or reading, the answer. */
  readonly readTimeoutMs?: number;
  /** Awaited on a new connection, before the first byte. With it, a failure before that byte is a `NotSent`. */
  readonly beforeSending?: () => Promise<void>;
}

/** No byte of the request left, other than to a server that redirected it. */
export class NotSent extends Error {}

/** The caller must read or `dump` the body. */
export type OutboundResponse = Dispatcher.ResponseData;

/** Giving `ca` replaces Node's own list, so that is added back. */
function trustedAuthorities(caFile: string): string[] {
  try {
    const files = [caFile, process.env.NODE_EXTRA_CA_CERTS].filter((path) => path !== undefined && path !== '');
    return [...rootCertificates, ...files.map((path) => readFileSync(path as string, 'utf8'))];
  } catch (error) {
    throw invalid(`Cannot read the certificate authorities for outbound requests: ${messageOf(error)}`);
  }
}

/** The method to follow a redirect with, if it can be followed without silently dropping a body. */
function methodAfter(status: number, { method = 'GET', keepMethod }: OutboundRequest): string | undefined {
  if (status === 307 || status === 308) return method;
  if (keepMethod) return undefined;
  if (status === 303) return method === 'HEAD' ? method : 'GET';
  // To a POST, 302 may mean "done" or "sign in first": a GET could lose the body, and a repeat could double it.
  return status === 301 || (status === 302 && method !== 'POST') ? method : undefined;
}

function redirected(from: OutboundRequest, { statusCode, headers }: OutboundResponse): OutboundRequest | undefined {
  const method = methodAfter(statusCode, from);
  if (typeof headers.location !== 'string' || !method || !URL.canParse(headers.location, from.url)) return undefined;
  const target = new URL(headers.location, from.url);
  const isSameOrigin = target.origin === new URL(from.url).origin;
  const spellings = [unescapeUrl(target.href), ...target.searchParams.values()];
  if (!isSameOrigin && spellings.some((text) => from.secretInUrl && text.includes(from.secretInUrl))) return undefined;
  const keepsBody = statusCode !== 303;
  const isKept = (name: string): boolean =>
    (isSameOrigin || PUBLIC_HEADERS.has(name)) && (keepsBody || !name.startsWith('content-'));
  const kept = Object.entries(from.headers ?? {}).filter(([name]) => isKept(name.toLowerCase()));
  const body = keepsBody ? from.body : undefined;
  return { ...from, url: target.href, method, headers: Object.fromEntries(kept), body };
}

/** As curl reads it: the lower-case name first, and `http://` unless it has a scheme. */
function proxyIn(variable: string): string {
  const given = process.env[variable.toLowerCase()] || process.env[variable] || '';
  const url = given === '' || given.includes('://') ? given : `http://${given}`;
  // Not quoted, since it may hold a password.
  if (url && !(/^https?:/i.test(url) && URL.canParse(url))) throw invalid(`${variable} is not an http or https URL.`);
  return url;
}

interface Agents {
  readonly request: typeof request;
  readonly pooled: Dispatcher;
  /** Keeps no connection alive: a request on one that the server is just closing may or may not have arrived. */
  readonly singleUse: Dispatcher;
}

export class OutboundClient {
  readonly policy: AddressPolicy;
  /** For other protocols' TLS options. Undefined leaves Node's list in force. */
  readonly authorities: string[] | undefined;
  readonly #proxies: { httpProxy: string; httpsProxy: string } | undefined;
  #agents: Promise<Agents> | undefined;
  #isClosed = false;

  /** A proxy resolves names itself, out of the policy's sight, so `usesProxy` is only for the operator's own requests. */
  constructor(policy: AddressPolicy, caFile?: string, { usesProxy = false } = {}) {
    this.policy = policy;
    this.authorities = caFile === undefined ? undefined : trustedAuthorities(caFile);
    if (usesProxy) this.#proxies = { httpProxy: proxyIn('HTTP_PROXY'), httpsProxy: proxyIn('HTTPS_PROXY') };
  }

  async send(first: OutboundRequest): Promise<OutboundResponse> {
    let current = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await (current.beforeSending ? this.#sendWatched(current) : this.#sendOnce(current));
      const next = redirected(current, response);
      if (!next) return response;
      await response.body.dump();
      current = next;
    }
    throw new Error(`more than ${MAX_REDIRECTS} redirects`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const agents = await this.#agents;
    await Promise.all([agents?.pooled.destroy(), agents?.singleUse.destroy()]);
  }

  /** undici is large, and many servers never send a request. */
  async #openAgents(): Promise<Agents> {
    const { Agent, EnvHttpProxyAgent, request } = await import('undici');
    const tls = { ca: this.authorities, timeout: CONNECT_TIMEOUT_MS };
    const connect = { ...tls, lookup: this.policy.lookup };
    const pooled = this.#proxies
      ? // Proxies commonly refuse a tunnel to port 80.
        new EnvHttpProxyAgent({ connect, proxyTls: tls, ...this.#proxies, proxyTunnel: false })
      : new Agent({ connect });
    return { request, pooled, singleUse: new Agent({ connect, pipelining: 0 }) };
  }

  /** undici asks an iterable body for its first chunk only on a connection, and writes the headers with that chunk. */
  async #sendWatched({ body = '', beforeSending, ...rest }: OutboundRequest): Promise<OutboundResponse> {
    let hasBegun = false;
    async function* chunks(): AsyncGenerator<string | Uint8Array> {
      await beforeSending?.();
      hasBegun = true;
      yield body;
    }
    try {
      const headers = { ...rest.headers, 'content-length': String(Buffer.byteLength(body)) };
      return await this.#sendOnce({ ...rest, headers }, chunks());
    } catch (cause) {
      throw hasBegun ? cause : new NotSent(messageOf(cause), { cause });
    }
  }

  async #sendOnce(
    { url, method = 'GET', headers = {}, body, signal, readTimeoutMs }: OutboundRequest,
    chunks?: AsyncIterable<string | Uint8Array>,
  ): Promise<OutboundResponse> {
    const target = new URL(url);
    if (target.protocol !== 'http:' && target.protocol !== 'https:')
      throw new Error('only http and https can be called');
    this.policy.assertLiteralPermitted(target.hostname);
    const lowerCased = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
    if (this.#isClosed) throw new Error('the client has been closed');
    this.#agents ??= this.#openAgents();
    const { request, pooled, singleUse } = await this.#agents;
    return request(target, {
      dispatcher: chunks ? singleUse : pooled,
      method,
      headers: { 'user-agent': `Sallyport/${VERSION}`, ...Object.fromEntries(lowerCased) },
      // Its types leave out the iterables that its manual lists.
      body: (chunks as Readable | undefined) ?? body,
      signal,
      headersTimeout: readTimeoutMs,
      bodyTimeout: readTimeoutMs,
    });
  }
}
