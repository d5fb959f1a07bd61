import { matchesOf } from '../text/matches.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

const HEADER = /-{4,5} ?BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}|PuTTY-User-Key-File-\d: /g;
const FOOTER = /-{4,5} ?END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g;
/** One line of a key, after whatever breaks lines in a file, a JSON string, a quoted mail or source code. */
const BODY_LINE =
  /(?:\\{1,2}[nr]|[\s"'`,>#]|\+\s){0,80}(?:[A-Z][A-Za-z-]{3,16}: [^\n\\]{0,200}|((?:[A-Za-z0-9+/=]|\\\/){1,16384}))/y;
const FIRST_LINE_MIN_CHARS = 16;
/** A footer is looked for this far after the last line that could be read. */
const FOOTER_REACH_CHARS = 160;

/** Two or more full lines of base64, as PEM, OpenSSH and PGP wrap it. */
const WRAPPED_BASE64 =
  /(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{1,76}(?:(?:\r?\n|(?:\\r)?\\n)[ \t]{0,16}[A-Za-z0-9+/]{64,70}(?![A-Za-z0-9+/])){2,256}(?:(?:\r?\n|(?:\\r)?\\n)[ \t]{0,16}[A-Za-z0-9+/=]{1,70})?/g;

function privateKey(start: number, end: number, confidence: number): SecretMatch {
  return { start, end, type: 'private-key', label: 'Private key', kind: 'credential', confidence };
}

/** Where the key's lines end, or undefined when the header has none, as in code that only parses keys. */
function endOfBody(text: string, from: number): number | undefined {
  let end: number | undefined;
  let previousWasFull = true;
  BODY_LINE.lastIndex = from;
  for (let line = BODY_LINE.exec(text); line && !line[0].includes('PuTTY-'); line = BODY_LINE.exec(text)) {
    const data = line[1];
    if (data === undefined) continue;
    const isFull = data.length >= FIRST_LINE_MIN_CHARS && !/^(?:x+|X+)$/.test(data);
    if (!isFull && !previousWasFull) break;
    if (isFull || end !== undefined) end = BODY_LINE.lastIndex;
    previousWasFull = isFull;
  }
  return end;
}

export function findPrivateKeys(text: string, found: SecretMatch[]): void {
  if (!text.includes('PRIVATE KEY') && !text.includes('PuTTY-')) return;
  let covered = 0;
  for (const { 0: header, index } of matchesOf(HEADER, text)) {
    if (index < covered) continue;
    const isPutty = header.startsWith('PuTTY');
    const lineEnd = isPutty ? text.slice(index, index + 80).search(/\n|\\n/) : header.length;
    const end = endOfBody(text, index + Math.max(lineEnd, header.length));
    if (end === undefined) continue;
    const [footer] = matchesOf(FOOTER, text.slice(end, end + FOOTER_REACH_CHARS));
    covered = footer ? end + footer.index + footer[0].length : end;
    found.push(privateKey(index, covered, footer ? CONFIDENCE.checksum : CONFIDENCE.shape));
  }
}

/** What may be a key's body whose header is out of sight. It may as well be a certificate, so it is only masked. */
export function findKeyBodies(text: string, found: SecretMatch[]): void {
  for (const { 0: body, index } of matchesOf(WRAPPED_BASE64, text)) {
    found.push(privateKey(index, index + body.length, CONFIDENCE.doubtful));
  }
}
