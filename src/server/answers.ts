import type { ServerResponse } from 'node:http';
import { z } from 'zod';
import { codeOf, Refusal, unavailable } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { storageFaultOf } from '../store/storage-faults.js';
import { RawJson } from './route.js';

export const errorSchema = z
  .looseObject({
    error: z.string(),
    message: z.string(),
    reason: z.string().describe('The same as `message`, or its first part.'),
    code: z.string().describe('Stable, for clients to branch on after the status.'),
    requestId: z.string(),
  })
  .meta({ id: 'Error' });

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.statusCode = status;
  if (body === undefined) {
    response.end();
    return;
  }
  response.setHeader('Content-Type', 'application/json; charset=utf-8');
  response.end(body instanceof RawJson ? body.text : JSON.stringify(body));
}

function refusalFor(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  // Express throws this for a path with a broken percent escape.
  if (error instanceof URIError) return new Refusal(400, 'invalid_request', 'The path is not correctly escaped.');
  const fault = storageFaultOf(error);
  if (fault === 'full') {
    return new Refusal(507, 'disk_full', "The server's disk is full, and nothing was stored.", {
      retryAfterSeconds: 30,
    });
  }
  if (fault === 'refusing') {
    return unavailable('storage_error', "The server's disk refused a write, and nothing was stored.", 30);
  }
  // Whatever the request wrote to was deleted while it ran.
  if (codeOf(error) === 'SQLITE_CONSTRAINT_FOREIGNKEY')
    return new Refusal(409, 'conflict', 'A record that the request needs is gone.');
  return undefined;
}

/** The stack without its message, which might quote a request. */
const framesOf = (error: unknown): string[] =>
  String((error as Error | undefined)?.stack)
    .split('\n')
    .filter((line) => line.startsWith('    at '))
    .map((line) => line.trim());

/** What a caller may be told of an error. A fault of the server's is logged under the request's id. */
export function refusalOf(error: unknown, requestId: string, log: Logger): Refusal {
  const known = refusalFor(error);
  if (!known || (known !== error && known.status >= 500)) {
    const kind = error instanceof Error ? error.name : typeof error;
    log.error({ requestId, kind, code: codeOf(error), stack: framesOf(error) }, 'a request failed');
  }
  return (
    known ?? new Refusal(500, 'internal_error', 'Internal server error. The log has details under this request id.')
  );
}

export function sendError(response: ServerResponse, error: unknown, requestId: string, log: Logger): void {
  if (response.destroyed) return;
  const { status, code, message, fields, retryAfterSeconds } = refusalOf(error, requestId, log);
  // A download that has begun can only be broken off, so that it is not taken for whole.
  if (response.headersSent) {
    response.destroy();
    return;
  }
  if (retryAfterSeconds !== undefined) response.setHeader('Retry-After', retryAfterSeconds);
  if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
  for (const name of ['Content-Disposition', 'Content-Length']) response.removeHeader(name);
  sendJson(response, status, { error: message, message, reason: message, code, requestId, ...fields });
}
