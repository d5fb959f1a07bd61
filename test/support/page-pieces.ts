// Pieces of pages and scripts, to be joined at random.
import fc from 'fast-check';

export const HTML_PIECES = [
  ...['<', '>', '</', '/', '<a ', '<a href=', '<img src=', '<b c=', '</a>', '<!', '--', '=', '"', "'", '\\', ';'],
  ...[' ', '\n', '\r', '\x01', 'A', 'b', '\xc3\xa9', '\xe3\x80\x82', '&', '&amp;', '&euro;', '&#65', '&#x41;'],
  ...['<script>', '</script>', '<style>', '</style>', '<img src="data:image/gif;base64,QUJD">'],
];

export const SCRIPT_PIECES = [
  ...['var ', 'function f(a){', 'this ', 'a', 'B', 'c', '1', '1.5 ', '"X"', "'\\x41'", "'", '\\', ' ', '\n'],
  ...[...',;(){}[]=.+-', '// ', '/* c */', ';eval("X=1;");', ';unescape("%41")'],
];

export const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));
