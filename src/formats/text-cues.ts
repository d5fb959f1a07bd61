// Any text may be a desktop file or hold an encoded one, and hardly any does. One pass finds the words of both.
import { LiteralMatcher } from './binary/literal-matcher.js';
import type { Content } from './content.js';
import { SECTION_WORDS } from './desktop/ini-files.js';
import { BINHEX } from './mail/binhex.js';
import { BEGIN } from './mail/uuencode.js';

const DESKTOP_WORDS = [...SECTION_WORDS, 'full address'];
const ENCODING_WORDS = [`\n${BEGIN}`, `\r${BEGIN}`, `${BINHEX}`];
const matcher = new LiteralMatcher([...DESKTOP_WORDS, ...ENCODING_WORDS]);
/** With more such words than this, it is quicker to search the text. */
const MAX_DESKTOP_WORDS = 500;

export interface TextCues {
  /** Where the words of desktop files end; undefined when there are too many. */
  readonly desktopWordEnds: readonly number[] | undefined;
  /** Whether a line begins as uuencode does, or BinHex is named. */
  readonly hasEncodingWord: boolean;
}

export function findTextCues({ bytes }: Pick<Content, 'bytes'>): TextCues {
  const isAt = (word: string, end: number): boolean => bytes.toString('latin1', end - word.length, end) === word;
  const ends: number[] = [];
  let hasEncodingWord = bytes[0] === BEGIN[0] && isAt(`${BEGIN}`, BEGIN.length);
  matcher.scan(bytes, (index, end) => {
    if (index >= DESKTOP_WORDS.length)
      hasEncodingWord ||= isAt(ENCODING_WORDS[index - DESKTOP_WORDS.length] as string, end);
    else if (ends.length <= MAX_DESKTOP_WORDS) ends.push(end);
  });
  return { desktopWordEnds: ends.length > MAX_DESKTOP_WORDS ? undefined : ends, hasEncodingWord };
}
