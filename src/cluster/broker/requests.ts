// Messages that pass through the broker without being stored:  JSON head | newline | bytes
import { setImmediate as endOfTurn } from 'node:timers/promises';
import { type NatsConnection, RequestError } from '@nats-io/transport-node';
import { z } from 'zod';
import { messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import { KB, SECOND_MS } from '../../base/units.js';
import { describeIssues } from '../../base/validation.js';

export const REQUEST_TIMEOUT_MS = 15 * SECOND_MS;
const MAX_PART_BYTES = 512 * KB;
const HEAD_ROOM_BYTES = KB;
const NEWLINE = 0x0a;
const UTF8 = new TextDecoder();
const NO_BYTES = new Uint8Array();

export interface Message<Head> {
  readonly head: Head;
  readonly bytes?: Uint8Array;
}

/** A subject, and what is said on it each way. */
export interface Exchange<Question, Answer> {
  readonly subject: string;
  readonly question: z.ZodType<Question>;
  readonly answer: z.ZodType<Answer>;
}

/** A subject whose messages are not answered. One is lost when either connection breaks. */
export interface Topic<Head> {
  readonly subject: string;
  readonly head: z.ZodType<Head>;
}

const failureSchema = z.object({ error: z.string() });

export const maxMessageBytes = (connection: NatsConnection): number => connection.info?.max_payload ?? 0;

/** How many bytes fit in one message beside a short head. */
export const partBytes = (connection: NatsConnection): number =>
  Math.max(1, Math.min(MAX_PART_BYTES, maxMessageBytes(connection) - HEAD_ROOM_BYTES));

export const isUnheard = (error: unknown): boolean => error instanceof RequestError && error.isNoResponders();

export function encode({ head, bytes = NO_BYTES }: Message<unknown>): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(head)}\n`), bytes]);
}

/** Errors name the field at fault, and quote nothing. */
export function parseJson<Value>(schema: z.ZodType<Value>, bytes: Uint8Array): Value {
  let json: unknown;
  try {
    json = JSON.parse(UTF8.decode(bytes));
  } catch {
    throw new Error('a message is not JSON');
  }
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw new Error(
    failureSchema.safeParse(json).data?.error ?? `a message is malformed: ${describeIssues(parsed.error)}`,
  );
}

export function decode<Head>(schema: z.ZodType<Head>, data: Uint8Array): Required<Message<Head>> {
  const end = data.indexOf(NEWLINE);
  if (end < 0) throw new Error('a message has no head');
  return { head: parseJson(schema, data.subarray(0, end)), bytes: data.subarray(end + 1) };
}

export async function ask<Question, Answer>(
  connection: NatsConnection,
  { subject, answer }: Exchange<Question, Answer>,
  question: Message<Question>,
  timeout = REQUEST_TIMEOUT_MS,
): Promise<Required<Message<Answer>>> {
  return decode(answer, (await connection.request(subject, encode(question), { timeout })).data);
}

/** Answers until the connection closes. A bad question, or an error of `handle`, goes back to whoever asked. */
export function serve<Question, Answer>(
  connection: NatsConnection,
  { subject, question }: Exchange<Question, Answer>,
  handle: (question: Required<Message<Question>>) => Message<Answer> | Promise<Message<Answer>>,
): void {
  connection.subscribe(subject, {
    callback: (fault, message) => {
      if (fault) return;
      const respond = async (): Promise<unknown> =>
        message.respond(encode(await handle(decode(question, message.data))));
      respond()
        .catch((error: unknown) => message.respond(encode({ head: { error: messageOf(error) } })))
        // The connection has closed.
        .catch(() => {});
    },
  });
}

/** Holds messages until the event loop's turn ends, so that they share their writes to the socket. */
export class Publisher {
  readonly #connection: NatsConnection;
  #turn: Promise<void> | undefined;

  constructor(connection: NatsConnection) {
    this.#connection = connection;
  }

  /** The broker answers on `reply` when nobody listens. */
  async publish<Head>({ subject }: Topic<Head>, message: Message<Head>, reply?: string): Promise<void> {
    this.#turn ??= endOfTurn().then(() => {
      this.#turn = undefined;
    });
    await this.#turn;
    this.#connection.publish(subject, encode(message), { reply });
  }
}

/** Listens until the connection closes. */
export function listen<Head>(
  connection: NatsConnection,
  { subject, head }: Topic<Head>,
  handle: (message: Required<Message<Head>>) => void,
  log: Logger,
): void {
  connection.subscribe(subject, {
    callback: (fault, message) => {
      try {
        if (!fault) handle(decode(head, message.data));
      } catch (error) {
        log.warn({ reason: messageOf(error) }, 'dropped a message from the broker');
      }
    },
  });
}
