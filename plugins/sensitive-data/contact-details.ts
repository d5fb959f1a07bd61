import type { TextRange } from 'sallyport/formats';
import { matchesOf, NumberContext } from '#detection';

export interface ContactMatch extends TextRange {
  readonly type: 'email' | 'phone';
  readonly label: string;
  readonly kind: 'contact';
  readonly confidence: number;
}

const CONFIDENCE = { shape: 0.9, context: 0.6 } as const;

/** Chinese, Japanese and Korean go on after a Latin ending with no space. */
const AT_DOMAIN =
  /@(?:[\p{L}\d][\p{L}\d-]{0,62}\.){1,8}([A-Za-z]{2,24}(?![\p{Script=Latin}\d_-])|\p{L}{2,24}(?![\p{L}\d_-]))/gu;
const MAX_MAILBOX_CHARS = 64;
const MAILBOX_CHARACTER = /[\w.%+'\u00c0-\u024f\u0370-\u04ff-]/;
/** `logo@2x.png` is a file. */
const FILE_EXTENSION = /^(?:png|jpe?g|gif|svg|webp|css|js|mjs|ts|json|patch|tgz|service)$/i;

function findEmails(text: string, found: ContactMatch[]): void {
  if (!text.includes('@')) return;
  for (const { 0: domain, 1: ending = '', index } of matchesOf(AT_DOMAIN, text)) {
    let start = index;
    while (start > index - MAX_MAILBOX_CHARS && MAILBOX_CHARACTER.test(text.charAt(start - 1))) start--;
    while (start < index && ".'".includes(text.charAt(start))) start++;
    if (start === index || FILE_EXTENSION.test(ending) || text.slice(start, index) === 'git') continue;
    const end = index + domain.length;
    // A URL's user and host, unless the whole address is the user.
    const isInUrl = /\/\/(?:[^\s/]{0,64}:)?$/.test(text.slice(Math.max(0, start - 68), start));
    if (isInUrl && !/^(?::[^\s/]{1,256})?@/.test(text.slice(end, end + 258))) continue;
    found.push({ start, end, type: 'email', label: 'Email address', kind: 'contact', confidence: CONFIDENCE.shape });
  }
}

const NUMBER = /(?<![\w./#$-]|\d[:=])[+(]{0,2}\d(?:[ .()-]{0,2}\d){6,16}(?: ?(?:x|ext\.? ?)\d{1,6})?(?![\w/]|[.:]\d)/g;
const INTERNATIONAL = /^\(?\+[1-9]/;
const NORTH_AMERICAN = /^(?:(?:00)?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d([.-])\d{3}\1)\d{4}(?!\d)/;
const OTHER_NUMBER =
  /^(?:\d{4}[.-]\d\d?[.-]\d\d?(?!\d)|\d\d?[.-]\d\d?[.-]\d{4}(?!\d)|\d{1,3}(?:\.\d{1,3}){3}$|\+?\d+\.\d+$)/;
const PHONE_WORD =
  /phone|\btel\b|mobil|\bcell|\bfax|\bcall|\bdial|\bdesk\b|\boffice\b|\bsms|whatsapp|\btext|messag|answering|reach|contact|t[eé]l[eé]f|téléph|handy|móvil|celular|телефон|电话|手机|電話|전화/i;
const PHONE_FIELD = /(?:phone|\btel|tel[eé]fono?|mobile?|\bcell|\bfax)(?:[ _-]?(?:number|nummer|no))?["']?[:=]$/i;
const OTHER_FIELD =
  /(?:(?:\b|_)(?:id|ID|ts|date|time|timestamp|created|count|size)|_at|[a-z](?:Id|ID|At))["']?[:=] ?["']?$/;
/** Below this, `+1234567,89` is an amount and not two cells. */
const MIN_DIGITS_BEFORE_COMMA = 10;
const WORDS_BEFORE_CHARS = 32;
const WORDS_AFTER_CHARS = 10;

function isNamedAsPhone(before: string, after: string): boolean {
  if (/[:=]$/.test(before)) return PHONE_FIELD.test(before);
  return !OTHER_FIELD.test(before) && PHONE_WORD.test(`${before} ${after}`);
}

function findPhoneNumbers(text: string, found: ContactMatch[]): void {
  let context: NumberContext | undefined;
  for (const { 0: number, index: start } of matchesOf(NUMBER, text)) {
    const digits = number.replace(/[a-z].*|\D/g, '').length;
    if (digits > 15 || OTHER_NUMBER.test(number)) continue;
    const end = start + number.length;
    const isDistinct = (INTERNATIONAL.test(number) && digits >= 8) || NORTH_AMERICAN.test(number);
    const before = text.slice(Math.max(0, start - WORDS_BEFORE_CHARS), start);
    const after = text.slice(end, end + WORDS_AFTER_CHARS);
    context ??= new NumberContext(text);
    const isInColumn = PHONE_FIELD.test(`${context.columnTitle(start)}:`);
    if (!isInColumn && /^,\d/.test(after) && !(isDistinct && digits >= MIN_DIGITS_BEFORE_COMMA)) continue;
    if (!isInColumn && !isDistinct && !isNamedAsPhone(before, after)) continue;
    const confidence = isDistinct ? CONFIDENCE.shape : CONFIDENCE.context;
    found.push({ start, end, type: 'phone', label: 'Phone number', kind: 'contact', confidence });
  }
}

/** Email addresses and phone numbers, in order. */
export function findContactDetails(text: string): ContactMatch[] {
  const found: ContactMatch[] = [];
  findEmails(text, found);
  findPhoneNumbers(text, found);
  return found.sort((a, b) => a.start - b.start);
}
