// Nearly every text is no desktop file, which its bytes show without being decoded. A differential test holds these
// cues to the readers.
import { LiteralMatcher } from '../binary/literal-matcher.js';
import type { Content } from '../content.js';
import { findTextCues } from '../text-cues.js';
import { TELLING_SECTION } from './ini-files.js';
import { RDP_ADDRESS } from './line-files.js';
import { XML_WORDS } from './xml-files.js';

const OPENING_BYTES = 256;
/** How the formats begin that are known by their start. A blank may be a character outside ASCII, or follow later. */
const OPENING = /^\s*(?:[\\\x80-\xff]|bplist|web|xlodbc|querytype|id;p|https?:|file:|windows|regedit|\S{0,8}$)/i;
const xmlWords = new LiteralMatcher(XML_WORDS);
/** More than either pattern reaches from its word. */
const REACH_BYTES = 96;

/** False only for a text in which no reader finds anything, unless its name says so. */
export function hasDesktopCue(content: Content): boolean {
  const { bytes, charset, type } = content;
  const showsItsAscii = type.isText && (charset === 'utf-8' || charset === 'windows-1252') && bytes.indexOf(0) < 0;
  if (!showsItsAscii) return true;
  const opening = bytes.toString('latin1', 0, OPENING_BYTES);
  if (OPENING.test(opening) || (/^\s*</.test(opening) && xmlWords.scan(bytes, () => true))) return true;
  const ends = content.parse(findTextCues).desktopWordEnds;
  const isTelling = (end: number): boolean => {
    const around = bytes.toString('latin1', Math.max(0, end - REACH_BYTES), end + REACH_BYTES);
    return TELLING_SECTION.test(around) || RDP_ADDRESS.test(around);
  };
  return ends?.some(isTelling) ?? true;
}
