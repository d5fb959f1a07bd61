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
const ENTITIES = new Map(
  Object.entries({
    ...{ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: ' ', ensp: ' ', emsp: ' ', thinsp: ' ', Tab: '\t' },
    ...{ NewLine: '\n', colon: ':', sol: '/', bsol: '\\', lpar: '(', rpar: ')', lsqb: '[', rsqb: ']', vert: '|' },
    ...{ period: '.', comma: ',', excl: '!', commat: '@', num: '#', equals: '=', lowbar: '_', percnt: '%' },
    ...{ shy: '\u00ad', zwnj: '\u200c', zwj: '\u200d', ZeroWidthSpace: '\u200b', lrm: '\u200e', rlm: '\u200f' },
    ...{ lsquo: "'", rsquo: "'", ldquo: '"', rdquo: '"', szlig: 'ß' },
  }),
);
const ACCENTS = new Map(
  Object.entries({ grave: '\u0300', acute: '\u0301', circ: '\u0302', tilde: '\u0303', uml: '\u0308', cedil: '\u0327' }),
);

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
  const name = entity.replace(/^&(?:amp;(?!$))*|;$/g, '');
  if (/^#x/i.test(name)) return fromCodePoint(Number.parseInt(name.slice(2), 16));
  if (name.startsWith('#')) return fromCodePoint(Number(name.slice(1)));
  const accent = ACCENTS.get(name.slice(1));
  return accent ? (name.charAt(0) + accent).normalize() : ENTITIES.get(name);
}

function unescapeOne({ 0: sequence }: RegExpExecArray): Replacement | undefined {
  if (sequence === '+') return [' ', 'percent'];
  if (sequence.startsWith('%')) return [fromBytes(sequence.replace(/%(?:25(?=[\da-f]))*/gi, '')), 'percent'];
  const isEntity = sequence.startsWith('&');
  const text = isEntity ? fromEntity(sequence) : fromBackslash(sequence);
  return text === undefined ? undefined : [text, isEntity ? 'html-entities' : 'json-escapes'];
}

/** Undoes one layer of backslash escapes, percent-encoding and HTML entities. */
export function undoEscapes(view: TextView): TextView | undefined {
  return /[\\%&+]/.test(view.text) ? rewrite(view, 'plain', ESCAPE, unescapeOne) : undefined;
}
