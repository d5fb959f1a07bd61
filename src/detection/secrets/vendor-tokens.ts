import { runFinder } from '../text/long-runs.js';
import { matchesOf } from '../text/matches.js';
import { isPlaceholder, readsAsWords } from './randomness.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';
import { VENDOR_SHAPES } from './vendor-shapes.js';

/** A token may follow an escape such as `\n` or `%3D`, but no other letter or digit. */
const TOKEN_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|%[0-9A-F]{2}))`;
const TOKEN_END = '(?![A-Za-z0-9])';
const ANY_SHAPE = new RegExp(
  `${TOKEN_START}(?:${VENDOR_SHAPES.map(({ pattern }) => pattern.source).join('|')})${TOKEN_END}`,
  'g',
);
const WHOLE_SHAPES = VENDOR_SHAPES.map((shape) => ({ shape, whole: new RegExp(`^(?:${shape.pattern.source})$`) }));

/** Every shape is at least this long, which spares ordinary words the large pattern. */
const findLongRuns = runFinder(/[\w~.:$@+/=%\\-]/, 16);
/** Base64 data holds short prefixes by chance, between its `+` and `/` signs. */
const BASE64_TAIL = /[A-Za-z0-9+/]{60}[+/]$/;
const JWT = /(?<![\w-])eyJ[\w-]{8}[\w-]*\.[\w-]{2}[\w-]*\.[\w-]*(?:\.[\w-]+\.[\w-]+)?/g;

function isJwtHeader(token: string): boolean {
  return /"(?:alg|typ|enc)"/.test(Buffer.from(token.slice(0, token.indexOf('.')), 'base64url').toString('latin1'));
}

function identify(token: string, start: number): SecretMatch | undefined {
  const shape = WHOLE_SHAPES.find(({ whole }) => whole.test(token))?.shape;
  if (!shape || isPlaceholder(token)) return undefined;
  if (!/\d/.test(token.slice(4)) && !token.endsWith('EXAMPLE') && token.length > 24 && readsAsWords(token)) {
    return undefined;
  }
  let confidence: number = token.endsWith('EXAMPLE') ? CONFIDENCE.doubtful : CONFIDENCE.shape;
  if (shape.checksum) confidence = shape.checksum(token) ? CONFIDENCE.checksum : CONFIDENCE.doubtful;
  return { start, end: start + token.length, type: shape.type, label: shape.label, kind: 'credential', confidence };
}

/** Credentials that their own shape gives away: vendors' tokens and JWTs. */
export function findVendorTokens(text: string, found: SecretMatch[]): void {
  for (const { start: offset, end: runEnd } of findLongRuns(text)) {
    const run = text.slice(offset, runEnd);
    for (const { 0: token, index } of matchesOf(ANY_SHAPE, run)) {
      if (BASE64_TAIL.test(run.slice(Math.max(0, index - 61), index))) continue;
      const match = identify(token, offset + index);
      if (match) found.push(match);
    }
    if (!run.includes('eyJ')) continue;
    for (const { 0: token, index } of matchesOf(JWT, run.replace(/\\[nrt]|%[0-9A-F]{2}/g, blank))) {
      if (!isJwtHeader(token)) continue;
      const start = offset + index;
      const end = start + token.length;
      found.push({
        start,
        end,
        type: 'jwt',
        label: 'JSON Web Token',
        kind: 'credential',
        confidence: CONFIDENCE.shape,
      });
    }
  }
}

function blank(sequence: string): string {
  return ' '.repeat(sequence.length);
}
