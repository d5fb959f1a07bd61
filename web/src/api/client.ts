// Calls the public API with the session's cookie and CSRF token.
import { parseJson } from './json';

export class ApiError extends Error {
  /** 0 when the server could not be reached. */
  readonly status: number;
  readonly body: Readonly<Record<string, unknown>>;

  constructor(status: number, body: Record<string, unknown>) {
    super(typeof body.message === 'string' ? body.message : `The server answered ${status}.`);
    this.status = status;
    this.body = body;
  }
}

export const SESSION_PATH = '/api/session';
/** Dispatched on `window` when the server no longer accepts the session. */
export const SESSION_REFUSED = 'session-refused';

let csrfToken = '';

export const hasCsrfToken = (token: string): boolean => token === csrfToken;

export function setCsrfToken(token: string | null): void {
  csrfToken = token ?? '';
}

const unreachable = (): ApiError => new ApiError(0, { message: 'The server cannot be reached.' });

function errorOf(path: string, status: number, text: string): ApiError {
  let body: Record<string, unknown> = {};
  try {
    body = { ...(parseJson(text) as object) };
  } catch {
    // A proxy's error page is not JSON, and its status says enough.
  }
  const isRefused = status === 401 || body.code === 'csrf' || body.code === 'totp_required';
  if (isRefused && path !== SESSION_PATH) window.dispatchEvent(new Event(SESSION_REFUSED));
  return new ApiError(status, body);
}

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

interface CallOptions {
  /** To call as an API key. */
  readonly apiKey?: string;
  /** To call as a session that the page has not taken on. */
  readonly csrfToken?: string;
  readonly ifMatch?: string;
}

export async function request(
  method: Method,
  path: string,
  body?: unknown,
  options: CallOptions = {},
): Promise<Response> {
  const headers = new Headers({ 'Content-Type': 'application/json', 'X-CSRF-Token': options.csrfToken ?? csrfToken });
  if (options.apiKey) headers.set('Authorization', `Bearer ${options.apiKey}`);
  if (options.ifMatch) headers.set('If-Match', options.ifMatch);
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw unreachable();
  });
  if (!response.ok) throw errorOf(path, response.status, await response.text());
  return response;
}

export async function call<Answer = void>(...args: Parameters<typeof request>): Promise<Answer> {
  const text = await (await request(...args)).text();
  return (text === '' ? undefined : parseJson(text)) as Answer;
}

export type QueryValues = Readonly<Record<string, string | number | null | undefined>>;

/** Empty values are left out. */
export function withQuery(path: string, values: QueryValues): string {
  const given = Object.entries(values).filter(([, value]) => (value ?? '') !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${query}` : path;
}

/** Posts a file. Unlike fetch, XMLHttpRequest tells how much of it has been sent. */
export function upload<Answer>(
  path: string,
  file: File,
  fields: QueryValues,
  onProgress: (fraction: number) => void,
): Promise<Answer> {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) form.set(name, String(value));
  form.set('file', file);
  return new Promise((resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.open('POST', path);
    transfer.responseType = 'text';
    transfer.setRequestHeader('X-CSRF-Token', csrfToken);
    transfer.upload.onprogress = ({ loaded, total }): void => onProgress(total > 0 ? loaded / total : 0);
    transfer.onerror = (): void =>
      reject(new ApiError(0, { message: 'The upload broke off: the file cannot be read, or the server is gone.' }));
    transfer.onload = (): void => {
      if (transfer.status >= 400) reject(errorOf(path, transfer.status, transfer.responseText));
      else resolve(parseJson(transfer.responseText) as Answer);
    };
    transfer.send(form);
  });
}
