// What a message says, whichever file it came in.
import type { Part } from '../archive/part.js';
import { type Content, createContent } from '../content.js';
import { likeliestText } from '../file-type/decodings.js';
import { extensionOf } from '../file-type/types.js';
import { walkHtml } from '../markup/html-tokens.js';
import { parseOffice } from '../office/parse-office.js';
import { unpackMail } from './unpack-mail.js';

/** Of each body. Nobody is expected to read further. */
const MAX_BODY_BYTES = 1024 * 1024;
const BUDGET = { maxChildBytes: 8 * MAX_BODY_BYTES, timeIsUp: false };
const MAX_PARTS = 100;
/** An attached text counts too, if it is as short as a note. */
const MAX_NOTE_BYTES = 4096;
const isNote = (name: string): boolean => extensionOf(name) === 'txt';
const BREAKS_LINE = /^(?:br|p|div|t[dhr]|li|d[dt]|h[1-6r]|pre|blockquote|table|center)$/;

function pageText(markup: string): string {
  let text = '';
  const atTag = (name: string): void => {
    if (BREAKS_LINE.test(name)) text += '\n';
  };
  walkHtml(markup, {
    open: atTag,
    close: atTag,
    text: (run) => {
      text += run;
    },
    inert: () => {},
    hasSeenEnough: () => false,
  });
  return text;
}

function bodyText({ bytes, type, charset }: Extract<Part, { kind: 'member' }>): string {
  const start = bytes.subarray(0, MAX_BODY_BYTES);
  if (type?.endsWith('rtf')) return parseOffice(createContent(start))?.readText() ?? '';
  const text = likeliestText(start, charset);
  return type?.endsWith('html') ? pageText(text) : text;
}

function* outlookParts(message: Content): Generator<Part> {
  const document = message.parse(parseOffice);
  yield { kind: 'member', name: '', bytes: Buffer.from(document?.readText() ?? ''), origin: 'body' };
  for (const { name, type, origin, read } of document?.embedded ?? []) {
    const bytes = (origin === 'body' || isNote(name)) && read(BUDGET.maxChildBytes);
    if (Buffer.isBuffer(bytes)) yield { kind: 'member', name, bytes, type, origin };
  }
}

/** The subject, every alternative of the body without markup, and short attached texts. */
export function parseMessageText(message: Content): string {
  const texts: string[] = [];
  let partsLeft = MAX_PARTS;
  for (const part of message.type.id === 'msg' ? outlookParts(message) : unpackMail(message, BUDGET)) {
    if (
      part.kind === 'member' &&
      (part.origin === 'body' || (isNote(part.name) && part.bytes.length <= MAX_NOTE_BYTES))
    )
      texts.push(bodyText(part));
    if (--partsLeft === 0) break;
  }
  return texts.join('\n');
}
