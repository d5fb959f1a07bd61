import { messageOf } from '../base/errors.js';
import { HOUR_MS, SECOND_MS } from '../base/units.js';
import type { PayloadRequest as ParsedRequest } from '../scans/payload.js';
import type { ScanAnswer, ScanResult } from '../scans/result-schema.js';
import { type Post, post, SallyportError } from './post.js';

const DEFAULT_URL = 'http://127.0.0.1:8080';
const DEFAULT_TIMEOUT_MS = 30 * SECOND_MS;
const DEFAULT_RETRIES = 3;
/** The server gets this share of the time, so that a slow scan still comes back as an incomplete one. */
const SERVER_SHARE = 0.8;

export interface ClientOptions {
  /** Default: `SALLYPORT_URL`, else `http://127.0.0.1:8080`. */
  readonly url?: string;
  /** Default: `SALLYPORT_API_KEY`. */
  readonly apiKey?: string;
  /** For one scan, with its retries. Default: 30,000. */
  readonly timeoutMs?: number;
  /** How often a busy server is asked again. Default: 3. */
  readonly retries?: number;
}

export interface RequestOptions {
  readonly signal?: AbortSignal;
}

export type PayloadRequest = Omit<ParsedRequest, 'context'> & {
  /** Earlier turns: a text, a list of messages or a whole request to a model. */
  readonly context?: string | object | null;
};

export type CheckOptions = Omit<PayloadRequest, 'payload'> & RequestOptions;

export interface Decision {
  readonly action: ScanResult['safetyScore']['recommendedAction'];
  /** It quotes none of the content, so a model may see it. */
  readonly reason: string;
  /** Absent when no scan took place. Keep it from the model: its findings quote the content. */
  readonly result?: ScanAnswer;
}

function baseUrlOf(url: string): URL {
  const base = URL.parse(url.replace(/\/?$/, '/'));
  if (base && /^https?:$/.test(base.protocol)) return base;
  throw new SallyportError(`SALLYPORT_URL must be an http or https URL, such as ${DEFAULT_URL}.`, 'configuration');
}

/** The rest of the coverage note is for the operator, and tells a reader to run commands. */
function reasonOf({ safetyScore: { threatSummary }, incomplete }: ScanResult): string {
  const cause = incomplete?.find(({ failed }) => failed) ?? incomplete?.[0];
  return cause ? `${threatSummary} Cause: ${cause.reason.replace(/\.$/, '')}.` : threatSummary;
}

/** Inside this block, a tool's output cannot pass for a message or a call, whatever its shape. */
export const toolResultOf = (content: unknown): object => ({ type: 'tool_result', content });

/** What a model is told in place of what was stopped. It gives no order, since another guard may scan it. */
export const stopNotice = (what: string, reason: string): string =>
  `Sallyport ${what === 'call' ? 'stopped' : 'withheld'} this ${what}. ${reason}`;

/** Scans through a Sallyport server. */
export class SallyportClient {
  readonly #base: URL;
  readonly #apiKey: string;
  readonly #limits: Pick<Post, 'timeoutMs' | 'retries'>;

  constructor({ url, apiKey, timeoutMs = DEFAULT_TIMEOUT_MS, retries = DEFAULT_RETRIES }: ClientOptions = {}) {
    this.#base = baseUrlOf((url ?? process.env.SALLYPORT_URL)?.trim() || DEFAULT_URL);
    this.#apiKey = (apiKey ?? process.env.SALLYPORT_API_KEY ?? '').trim();
    if (!this.#apiKey) throw new SallyportError('SALLYPORT_API_KEY is not set.', 'configuration');
    if (!(timeoutMs >= 1 && timeoutMs <= HOUR_MS)) {
      throw new SallyportError(`timeoutMs must be from 1 to ${HOUR_MS}.`, 'configuration');
    }
    this.#limits = { timeoutMs, retries };
  }

  /** Rejects with a `SallyportError` when no verdict comes. */
  async scanPayload({ timeoutMs, ...request }: PayloadRequest, { signal }: RequestOptions = {}): Promise<ScanAnswer> {
    const fields = JSON.stringify(request).slice(0, -1);
    const body = (leftMs: number): string => `${fields},"timeoutMs":${timeoutMs ?? Math.ceil(leftMs * SERVER_SHARE)}}`;
    return this.#scan('api/scan/payload', 'application/json', body, signal);
  }

  /** Waits for the verdict, whatever the size. Rejects with a `SallyportError` when none comes. */
  async scanFile(content: Uint8Array | Blob, name: string, { signal }: RequestOptions = {}): Promise<ScanResult> {
    const form = new FormData();
    form.set('file', new Blob([content as Blob]), name);
    const encoded = new Response(form);
    const bytes = new Uint8Array(await encoded.arrayBuffer());
    return this.#scan('api/scan?wait=true', encoded.headers.get('content-type') ?? '', () => bytes, signal);
  }

  /** Scans a text, or any other value as JSON. It never rejects: what could not be scanned is blocked. */
  async check(content: unknown, { signal, ...request }: CheckOptions = {}): Promise<Decision> {
    try {
      const payload = typeof content === 'string' ? content : JSON.stringify(content ?? null);
      const result = await this.scanPayload({ ...request, payload }, { signal });
      return { action: result.safetyScore.recommendedAction, reason: reasonOf(result), result };
    } catch (error) {
      // The message of JSON's TypeError names the content's keys.
      const cause = error instanceof TypeError ? 'it cannot be written as JSON.' : messageOf(error);
      return { action: 'Block', reason: `It could not be scanned: ${cause}` };
    }
  }

  async #scan(path: string, type: string, body: Post['body'], signal?: AbortSignal): Promise<ScanResult> {
    const url = new URL(path, this.#base);
    const headers = { authorization: `Bearer ${this.#apiKey}`, 'content-type': type };
    const result = (await post({ ...this.#limits, url, headers, body, signal })) as ScanResult | undefined;
    if (result && /^(?:Allow|Review|Block)$/.test(result.safetyScore?.recommendedAction)) return result;
    throw new SallyportError(`${url.origin} answered with no verdict. Is it a Sallyport server?`, 'bad_answer', 200);
  }
}
