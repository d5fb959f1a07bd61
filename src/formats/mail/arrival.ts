// Whether something came by mail.
import type { Content } from '../content.js';
import { mainValue } from './headers.js';
import { readMessage } from './mime.js';
import { asLines } from './unpack-mail.js';

interface Nested<Self> extends Content {
  readonly parent: Self | undefined;
}

/** The MIME files that nobody sent: a web page saved as MHTML, and an HTTP response with its headers. */
function isMessage(content: Content): boolean {
  if (content.type.id !== 'eml') return content.type.family === 'mail';
  const { fields } = readMessage(asLines(content));
  const type = mainValue(fields.get('content-type'));
  if (fields.has('received') || fields.has('to') || fields.get('from')?.includes('@')) return true;
  if (type.startsWith('multipart/')) return type !== 'multipart/related';
  return fields.has('from') || fields.has('subject') || fields.has('content-disposition');
}

/** The mails that hold `item` at any depth, the nearest first. */
export function mailsAround<Item extends Nested<Item>>(item: Item): Item[] {
  const mails: Item[] = [];
  for (let outer = item.parent; outer; outer = outer.parent) {
    if (outer.type.family === 'mail' && outer.parse(isMessage)) mails.push(outer);
  }
  return mails;
}

export interface Sender {
  /** Of the `From` address, in lower case. */
  readonly domain: string | undefined;
  /** Whether the headers are those of a newsletter or a mailing list. */
  readonly isBulk: boolean;
}

/** What a MIME message says of its sender. None of it is verified. */
export function parseSender(content: Content): Sender {
  const fields = content.type.id === 'eml' ? readMessage(asLines(content)).fields : undefined;
  return {
    domain: /@([\w.-]{1,253})[>\s]{0,8}(?:\([^()@]{0,200}\))?$/.exec(fields?.get('from') ?? '')?.[1]?.toLowerCase(),
    isBulk: Boolean(fields?.has('list-unsubscribe') || fields?.has('list-id')),
  };
}
