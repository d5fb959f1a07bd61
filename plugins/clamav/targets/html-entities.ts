// The named character references that ClamAV's normaliser knows.
import { decodeHTMLStrict } from 'entities';

/** Names that HTML5 gave to Latin-1 characters, and ClamAV does not know. */
const NEWER_NAMES = new Set(
  `AMP COPY GT LT QUOT REG Cedilla CenterDot centerdot circledR DiacriticalAcute DiacriticalGrave div DoubleDot Hat lbrace
  lbrack midast NewLine NonBreakingSpace PlusMinus pm rbrace rbrack strns Tab UnderBar vert VerticalLine`.split(/\s+/),
);
/** Where HTML 4 and HTML5 differ. */
const OLDER_CODES = new Map([
  ['lang', 0x2329],
  ['rang', 0x232a],
]);

/** Zero for a name that it does not know. */
export function codeOfName(name: string): number {
  if (NEWER_NAMES.has(name)) return 0;
  const decoded = decodeHTMLStrict(`&${name};`);
  return decoded.length === 1 ? (OLDER_CODES.get(name) ?? decoded.charCodeAt(0)) : 0;
}
