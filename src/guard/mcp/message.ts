// JSON-RPC messages, kept as text so that what passes is what came, digit for digit.
import { compact, elementsOf, isObjectText, membersOf, objectOf } from '../../base/json-text.js';
import { MB } from '../../base/units.js';
import { isObject, type JsonObject } from '../context.js';

/** Above what a scan takes, so that a large result costs one call and not the connection. */
export const MAX_MESSAGE_BYTES = 64 * MB;
export const TOO_LARGE = `A message is larger than ${MAX_MESSAGE_BYTES / MB} MB.`;

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const INTERNAL_ERROR = -32603;

/** The members of an object, as JSON text. Any other value has none. */
export const fieldsOf = (json = ''): Map<string, string> => (isObjectText(json) ? membersOf(json) : new Map());

export const objectAt = (holder: JsonObject, key: string): JsonObject => (isObject(holder[key]) ? holder[key] : {});

/** An id as a key. JavaScript would round two long numbers to the same one. */
export const keyOf = (id = 'null'): string => (/^-?\d+$/.test(id) ? id : JSON.stringify(JSON.parse(id)));

export class Message {
  readonly text: string;
  readonly fields: ReadonlyMap<string, string>;
  readonly value: JsonObject;

  /** Takes the text of a JSON object. */
  constructor(text: string) {
    const compacted = compact(text);
    this.value = JSON.parse(text);
    this.fields = membersOf(compacted);
    // A peer might split at a line break, or take the other of two equal keys, and so read what was never scanned.
    const isAmbiguous = /[\r\n]/.test(text) || elementsOf(compacted).length !== this.fields.size;
    this.text = isAmbiguous ? objectOf(this.fields) : text;
  }

  static of(fields: object): Message {
    return new Message(JSON.stringify({ jsonrpc: '2.0', ...fields }));
  }

  /** As JSON text. A notification has none. */
  get id(): string | undefined {
    return this.fields.get('id');
  }

  get key(): string {
    return keyOf(this.id);
  }

  /** A response has none. */
  get method(): string | undefined {
    return typeof this.value.method === 'string' ? this.value.method : undefined;
  }

  get params(): JsonObject {
    return objectAt(this.value, 'params');
  }

  /** The key of the request that this message cancels, if it is a cancellation. */
  get cancels(): string | undefined {
    if (this.method !== 'notifications/cancelled') return undefined;
    return keyOf(fieldsOf(this.fields.get('params')).get('requestId'));
  }

  /** From the revision 2026-07-28 on there is no handshake, and each request names its revision. */
  get revision(): string | undefined {
    const revision = objectAt(this.params, '_meta')['io.modelcontextprotocol/protocolVersion'];
    return typeof revision === 'string' ? revision : undefined;
  }

  with(key: string, json: string): Message {
    return new Message(objectOf(new Map(this.fields).set(key, json)));
  }

  /** A response to this request. */
  answer(result: object): Message {
    const complete = this.revision ? { resultType: 'complete', ...result } : result;
    return Message.of({ id: null, result: complete }).with('id', this.id ?? 'null');
  }

  refuse(message: string, code = INTERNAL_ERROR): Message {
    return errorMessage(message, code).with('id', this.id ?? 'null');
  }
}

export const errorMessage = (message: string, code: number): Message =>
  Message.of({ id: null, error: { code, message } });

function messageOf(text: string): Message | undefined {
  if (!isObjectText(text)) return undefined;
  const message = new Message(text);
  const { fields, method } = message;
  const isResponse = !fields.has('method') && fields.has('id') && (fields.has('result') || fields.has('error'));
  return method !== undefined || isResponse ? message : undefined;
}

/** One message, or a batch. What is JSON but no message is undefined, and what is not JSON throws. */
export function parseMessages(line: string): Message | undefined | (Message | undefined)[] {
  const text = line.trim();
  if (isObjectText(text)) return messageOf(text);
  const value: unknown = JSON.parse(text);
  return Array.isArray(value) && value.length > 0 ? elementsOf(compact(text)).map(messageOf) : undefined;
}
