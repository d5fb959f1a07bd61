import { decodeHTML } from 'entities/decode';
import type { TextView } from './text-view.js';
import { type Replacement, rewrite } from './view-builder.js';

/** An escape that was escaped again (`\\n`, `%2541`, `&amp;lt;`) is undone in one step. */
const ESCAPE = new RegExp(
  [
    /\\(?<!\\\\)\\{0,63}(?:[nrt"'/]|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,6}\}|U000[\da-fA-F]{5})/,
    /(?:\\{1,4}x[\da-fA-F]{2}){1,1024}/,
    /(?:%(?:25){0,16}[\da-fA-F]{2}){1,1024}/,
    /&(?:amp;){0,16}(?:#\d{1,7};?|#[xX][\da-fA-F]{1,6};?|[A-Za-z]{2,14};)/,
    /\+(?<=[=+ ][A-Za-z][a-z]{0,15}\+)(?:(?=[a-z]{1,16}\+[a-z]{2})|(?<=\+[a-z]{1,16}\+)(?=[a-z]{1,16}\b))/,
  ]
    .map((part) => part.source)
    .join('|'),
  'g',
);

const SHORT_ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', "'": "'", '/': '/' };

function fromCodePoint(codePoint: number): string | undefined {
  return codePoint > 0 && codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : undefined;
}

function fromBytes(hex: string): string {
  if (hex.length === 2) return String.fromCharCode(Number.parseInt(hex, 16));
  const bytes = Buffer.from(hex, 'hex');
  const text = bytes.toString();
  return text.includes('\ufffd') ? bytes.toString('latin1') : text;
}

function fromBackslash(sequence: string): string | undefined {
  const body = sequence.slice(sequence.lastIndexOf('\\') + 1);
  if (body.length === 1) return SHORT_ESCAPES[body];
  if (body.startsWith('x')) return fromBytes(sequence.replace(/[\\x]/g, ''));
  return fromCodePoint(Number.parseInt(body.slice(body[1] === '{' ? 2 : 1), 16));
}

function fromEntity(entity: string): string | undefined {
  const written = entity.replace(/^&(?:amp;(?!$))*/, '&');
  const text = decodeHTML(written);
  return text === written || text.includes('\ufffd') ? undefined : text;
}

/** Base64 holds something like `+ab+cd+ef` every 100 KB or so. A space there would cut its file in two. */
function isInBase64(text: string, at: number): boolean {
  const sides = [text.slice(Math.max(0, at - 40), at), text.slice(at, at + 40)];
  const isAmongWords = /[a-z+]{20}/.test(text.slice(Math.max(0, at - 19), at + 20));
  return !isAmongWords && sides.some((side) => /^[A-Za-z\d+/\r\n\\]{40}$/.test(side));
}

function unescapeOne({ 0: sequence, input, index }: RegExpExecArray): Replacement | undefined {
  if (sequence === '+') return isInBase64(input, index) ? undefined : [' ', 'percent'];
  if (sequence.startsWith('%')) return [fromBytes(sequence.replace(/%(?:25(?=[\da-f]))*/gi, '')), 'percent'];
  const isEntity = sequence.startsWith('&');
  const text = isEntity ? fromEntity(sequence) : fromBackslash(sequence);
  return text === undefined ? undefined : [text, isEntity ? 'html-entities' : 'json-escapes'];
}

const QUOTED_PRINTABLE = /=\r?\n|(?:=[\dA-F]{2}){1,1024}/g;

/** Mail's form of percent-encoding. It is no step of normalising, since any `name=42` reads like it. */
export function undoQuotedPrintable(view: TextView): TextView | undefined {
  return rewrite(view, 'plain', QUOTED_PRINTABLE, ([run]) => [fromBytes(run.replace(/[=\s]/g, '')), 'percent']);
}

/** Undoes one layer of backslash escapes, percent-encoding and HTML entities. */
export function undoEscapes(view: TextView): TextView | undefined {
  return /[\\%&+]/.test(view.text) ? rewrite(view, 'plain', ESCAPE, unescapeOne) : undefined;
}
