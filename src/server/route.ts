// A route is declared once. Its schemas check the request, type the handler and become its OpenAPI entry.

import type { Request, Response } from 'express';
import { z } from 'zod';
import type { Permission } from '../accounts/permissions.js';
import type { Feature } from '../accounts/plan-limits.js';
import type { Principal } from '../accounts/principal.js';
import type { RateLimit } from '../accounts/rate-limiter.js';
import type { Refusal } from '../base/errors.js';
import type { BodyBytes } from './body-bytes.js';
import type { Site } from './forwarded.js';

/** A permission, or: nobody need be signed in, anybody who is, or only the operator. */
export type Access = Permission | 'public' | 'authenticated' | 'operator';

export interface Call<Query = unknown, Body = unknown> {
  /** Absent on a public route. */
  readonly principal: Principal;
  /** The path's `:id`, or its only other parameter. */
  readonly id: string;
  readonly query: Query;
  readonly body: Body;
  /** The body as it came, on a route with a `body` or a `textBody`. */
  readonly text: string;
  readonly requestId: string;
  /** The caller's IP address, also behind a trusted proxy. */
  readonly address: string;
  readonly site: () => Site;
  /** Aborts when the client leaves before it has its answer. */
  readonly signal: AbortSignal;
  /** As the signal's, and far cheaper than making one. */
  throwIfAborted(): void;
  readonly request: Request;
  readonly response: Response;
}

/** An answer with another status than the route's usual one. */
export class Reply<Answer = unknown> {
  readonly status: number;
  readonly body: Answer;

  constructor(status: number, body: Answer) {
    this.status = status;
    this.body = body;
  }
}

/** An answer that is JSON text already. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** The one record that a route reads or changes. */
export interface TaggedRecord {
  /** As its GET route answers. */
  read(principal: Principal, id: string): object;
  /** Fields that change with nobody editing, such as a device's status. They are no part of the tag. */
  readonly live?: readonly string[];
}

type Returned<Answer> = NoInfer<Answer> | Reply | RawJson;

export interface Route<Query = unknown, Body = unknown, Answer = unknown> {
  readonly method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** With parameters as Express writes them. */
  readonly path: string;
  readonly tag: string;
  readonly summary: string;
  readonly access: Access;
  /** A key goes on calling it after its owner has lost the permission. */
  readonly outlivesKeyOwner?: boolean;
  /** Whether a bearer token that is no key opens this route. The call then has no principal. */
  readonly acceptsToken?: (token: string) => boolean;
  /** It is reached without Express's router, which costs more than a small scan can spare. For a POST to a fixed path. */
  readonly isDirect?: boolean;
  /** A header that may carry the key in place of `Authorization`. */
  readonly keyHeader?: string;
  readonly feature?: Feature;
  readonly rateLimits?: (principal: Principal) => readonly RateLimit[];
  /** Runs before the body is read, to refuse early what would be refused anyway. */
  readonly admit?: (principal: Principal) => void;
  /** Gives the answer an `ETag`, and makes a change or deletion heed `If-Match`. */
  readonly record?: TaggedRecord;
  /** Whether it may use the reader threads, where it takes its caller's turns. Default: true for GET. */
  readonly isLookup?: boolean;
  readonly query?: z.ZodType<Query>;
  /** The JSON body. */
  readonly body?: z.ZodType<Body>;
  /** Describes a JSON body that the handler parses and checks by itself, from `text`. */
  readonly textBody?: z.ZodType;
  readonly maxBodyBytes?: number;
  /** In place of the 413 for a body past `maxBodyBytes`. */
  readonly refuseLargeBody?: () => Refusal;
  /** In place of JSON.parse and its limits. */
  readonly parseBody?: (text: string) => unknown;
  /** In place of the 400 for a body that does not fit its schema. */
  readonly refuseBody?: (problem: string) => Error;
  /** Describes a multipart body, which the handler reads by itself. */
  readonly form?: z.ZodType;
  /** Default 200. */
  readonly status?: number;
  readonly answer?: z.ZodType<Answer>;
  /** The media types of an answer that the handler writes to `response` by itself. */
  readonly produces?: readonly string[];
  readonly otherAnswers?: Readonly<Record<number, z.ZodType>>;
  handle(call: Call<Query, Body>): Returned<Answer> | Promise<Returned<Answer>>;
  /** In place of `handle`, for a body that would take too long to parse on the server's thread. */
  handleLarge?(call: Omit<Call<Query>, 'body' | 'text'>, body: BodyBytes): Promise<Returned<Answer>>;
}

/** Returns `definition` unchanged; it exists so that the handler's types are inferred from the schemas. */
export function route<Query = undefined, Body = undefined, Answer = void>(
  definition: Route<Query, Body, Answer>,
): Route {
  return definition as Route;
}

/** A query parameter that is true or false. On its own, as in `?wait`, it is true. */
export const flagSchema = z.stringbool({ truthy: ['true', '1', ''], falsy: ['false', '0'] }).default(false);

export const fileSchema = z.string().meta({ format: 'binary' });
