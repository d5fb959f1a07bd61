// One request to the server, with its retries. It uses node:http, since `fetch` takes longer to load than Node does.
import type { IncomingMessage } from 'node:http';
import { codeOf, messageOf } from '../base/errors.js';
import { retryAfterMs } from '../base/retry-after.js';
import { SECOND_MS } from '../base/units.js';

const BUSY_STATUSES = [429, 502, 503, 504];
const FIRST_BACKOFF_MS = 250;

/** No verdict came. The message names the cause, and never quotes what was sent. */
export class SallyportError extends Error {
  override readonly name = 'SallyportError';

  constructor(
    message: string,
    /** The server's own code, or `configuration`, `unreachable`, `timeout` or `bad_answer`. */
    readonly code: string,
    /** The HTTP status, when the server answered. */
    readonly status?: number,
  ) {
    super(message);
  }
}

export interface Post {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  /** Called for each attempt, with the time that is left. */
  readonly body: (leftMs: number) => string | Uint8Array;
  readonly timeoutMs: number;
  readonly retries: number;
  readonly signal?: AbortSignal;
}

interface Answer {
  readonly status: number;
  readonly retryAfter?: string;
  readonly json?: { readonly message?: unknown; readonly code?: unknown };
}

async function answerOf(response: IncomingMessage): Promise<Answer> {
  let text = '';
  await new Promise((resolve, reject) => {
    response.setEncoding('utf8').on('end', resolve).on('error', reject);
    response.on('data', (chunk) => {
      text += chunk;
    });
  });
  const answer = { status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'] };
  try {
    return { ...answer, json: JSON.parse(text) };
  } catch {
    return answer;
  }
}

function attempt({ url, headers, body, timeoutMs, signal }: Post, leftMs: number): Promise<Answer> {
  // An `import` would also load whatever the module's lazy properties lead to.
  const { request } = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http') as Pick<
    typeof import('node:http'),
    'request'
  >;
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Answer>((resolve, reject) => {
    const content = body(leftMs);
    const sent = request(url, { method: 'POST', headers, signal }, (response) => {
      answerOf(response).then(resolve, reject);
    });
    timer = setTimeout(() => {
      reject(new SallyportError(`${url.origin} did not answer within ${timeoutMs / SECOND_MS} s.`, 'timeout'));
      sent.destroy();
    }, leftMs);
    sent.on('error', reject).end(content);
  }).finally(() => clearTimeout(timer));
}

function refusalOf({ origin }: URL, { status, json }: Answer): SallyportError {
  const what = status === 401 ? 'refused the API key (401)' : `answered ${status}`;
  const detail = typeof json?.message === 'string' ? `: ${json.message.replace(/\.$/, '')}` : '';
  return new SallyportError(`${origin} ${what}${detail}.`, String(json?.code ?? 'bad_answer'), status);
}

/** Resolves to the JSON of a 200. A wait that would outlast the timeout is not begun. */
export async function post(request: Post): Promise<unknown> {
  const { url, retries, signal } = request;
  const deadline = Date.now() + request.timeoutMs;
  for (let retry = 0; ; retry++) {
    let delayMs = FIRST_BACKOFF_MS * 2 ** retry;
    const mayRetry = (): boolean => retry < retries && Date.now() + delayMs < deadline;
    const answer = await attempt(request, Math.max(1, deadline - Date.now())).catch((error) => {
      signal?.throwIfAborted();
      if (error instanceof SallyportError) throw error;
      // The server may close an idle connection just as it is used again.
      if (/^(?:ECONNRESET|EPIPE)$/.test(codeOf(error) ?? '') && mayRetry()) return undefined;
      const cause = codeOf(error) ?? messageOf(error);
      throw new SallyportError(`${url.origin} could not be reached (${cause}).`, 'unreachable');
    });
    if (answer?.status === 200) return answer.json;
    delayMs = retryAfterMs(answer?.retryAfter) ?? delayMs;
    if (answer && !(BUSY_STATUSES.includes(answer.status) && mayRetry())) throw refusalOf(url, answer);
    const { setTimeout: sleep } = process.getBuiltinModule('node:timers/promises');
    await sleep(delayMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}
