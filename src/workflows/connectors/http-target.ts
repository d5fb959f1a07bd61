// Where an HTTP request goes, and with which credentials.
import { httpUrlSchema } from '../../outbound/request-schema.js';
import { PermanentFailure } from '../outcomes.js';
import type { OpenConnection } from '../resources/connections.js';

export interface HttpTarget {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly secretInUrl?: string;
}

export function plainTarget(url: string): HttpTarget {
  const parsed = httpUrlSchema.safeParse(url);
  if (!parsed.success) throw new PermanentFailure(`url: ${parsed.error.issues[0]?.message}`);
  return { url: new URL(parsed.data), headers: {} };
}

/** A connection's credentials go to its own base URL and beneath it, and nowhere else. */
function beneath(base: URL, url: string): URL {
  const folder = base.pathname.replace(/\/$/, '');
  const isAbsolute = /^https?:\/\//i.test(url);
  const path = /^(\?|$)/.test(url) ? base.pathname + url : `${folder}/${url.replace(/^\//, '')}`;
  const target = plainTarget(isAbsolute ? url : base.origin + path).url;
  if (target.origin !== base.origin || !`${target.pathname}/`.startsWith(`${folder}/`)) {
    throw new PermanentFailure("url: must lie beneath the connector's baseUrl");
  }
  for (const [name, value] of base.searchParams) target.searchParams.set(name, value);
  return target;
}

export function connectedTarget({ config, credentials }: OpenConnection<'http'>, url: string): HttpTarget {
  const { username, password } = credentials;
  // A token read from a file often ends in a line break.
  const token = credentials.token?.trim();
  const { tokenIn = 'bearer', tokenName = '' } = config;
  const base = new URL(config.baseUrl);
  if (token && tokenIn === 'path') base.pathname += token;
  if (token && tokenIn === 'query') base.searchParams.set(tokenName, token);
  const headers = { ...config.headers };
  if (token && tokenIn === 'bearer') headers.authorization = `Bearer ${token}`;
  if (token && tokenIn === 'header') headers[tokenName] = token;
  if (username) headers.authorization = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  const secretInUrl = tokenIn === 'path' || tokenIn === 'query' ? token : undefined;
  return { url: beneath(base, url), headers, secretInUrl };
}
