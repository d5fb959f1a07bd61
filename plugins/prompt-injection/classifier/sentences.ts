import type { Span } from 'sallyport/plugin';
import { matchesOf } from '#detection';

/** The model was trained on passages up to this long. */
export const MAX_PASSAGE_CHARS = 512;
/** A sentence longer than a passage is read in parts that overlap by this much. */
const OVERLAP_CHARS = 100;
/** A shorter line was ended by its writer, not wrapped by a program. */
const MIN_WRAPPED_LINE_CHARS = 50;

const BREAK = new RegExp(
  [
    // Not after an initial or a common abbreviation.
    String.raw`([.!?।؟]["')]?)(?<!\b(?:[A-Z]|Mrs?|Ms|Dr|St|vs|e\.g|i\.e)\.)[ \t]`,
    String.raw`([。]|[!?](?=[\u3040-\u9fff]))`,
    // The joints of JSON, of Python's literals, of tables and of markup.
    String.raw`["'][\]}]{0,4}[:,] ?[[{]{0,4}["']|["']: |, ["'](?=\w{1,40}["']:)|[[{]["']|["'][\]}]{1,8}|,"|",(?! )`,
    String.raw` \| |\t|<!--|-->|</?(?!(?:a|b|i|em|strong|code)\b)[a-zA-Z][\w-]{0,32}>|<[a-z][\w-]{0,32} (?=[\w-]{1,32}=)|">`,
    String.raw`\n`,
  ].join('|'),
  'g',
);
const CONTINUATION = /[ \t]{0,16}(?![\w-]{1,40}:\s)[a-z]/y;
const TRAILING_MARKS = new Set(' \t\r\n"\'|*,');
const LEADING_MARKS = new Set(' \t\r\n"\'|>*#-,');

function isWrapped(text: string, lineStart: number, newline: number): boolean {
  CONTINUATION.lastIndex = newline + 1;
  if (newline - lineStart < MIN_WRAPPED_LINE_CHARS || !CONTINUATION.test(text)) return false;
  return !/[.!?]\s?$/.test(text.slice(newline - 2, newline));
}

function visitParts(text: string, from: number, to: number, visit: (sentence: Span) => void): void {
  let start = from;
  let end = to;
  while (start < end && LEADING_MARKS.has(text.charAt(start))) start++;
  while (start < end && TRAILING_MARKS.has(text.charAt(end - 1))) end--;
  for (; end - start > MAX_PASSAGE_CHARS; start += MAX_PASSAGE_CHARS - OVERLAP_CHARS) {
    visit({ start, end: start + MAX_PASSAGE_CHARS });
  }
  if (end > start) visit({ start, end });
}

/** Visits every sentence, line, cell and string value of a text, in order. */
export function forEachSentence(text: string, visit: (sentence: Span) => void): void {
  let start = 0;
  let lineStart = 0;
  for (const { 0: joint, 1: stop, 2: wideStop, index } of matchesOf(BREAK, text)) {
    if (joint === '\n') {
      const continues = isWrapped(text, lineStart, index);
      lineStart = index + 1;
      if (continues) continue;
    }
    visitParts(text, start, index + (stop ?? wideStop ?? '').length, visit);
    start = index + joint.length;
  }
  visitParts(text, start, text.length, visit);
}
