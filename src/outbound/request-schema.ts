// What a user may put in a request that the appliance sends for them.
import { z } from 'zod';

const MAX_HEADERS = 20;
/** The client sets these itself; a user's value would corrupt the request or send it elsewhere. */
const RESERVED_HEADERS = /^(host|connection|keep-alive|content-length|transfer-encoding|upgrade|expect|te|trailer)$/i;

export const headerNameSchema = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,128}$/, 'must be a header name')
  .refine((name) => !RESERVED_HEADERS.test(name), 'is set by the HTTP client');

export const headerValueSchema = z
  .string()
  .max(4096)
  .regex(/^[\t\x20-\x7e]*$/, 'must be printable ASCII on one line');

export const headersSchema = z
  .record(headerNameSchema, headerValueSchema)
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `holds at most ${MAX_HEADERS} headers`);

function isCallable(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^https?:$/.test(protocol) && username === '' && password === '';
}

export const httpUrlSchema = z
  .string()
  .trim()
  .max(2048)
  .refine(isCallable, 'must be an http or https URL with no user name or password in it');
