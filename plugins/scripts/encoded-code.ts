import { inflateBounded, likeliestText, matchLongRun } from '#formats';

const ENCODED_COMMAND = /[-/–]e(?<=[\s"']..)(?:c|n[a-z]{0,12})?["',\s]{1,8}([a-z\d+/]{12}[a-z\d+/]*)/gi;
export const DECODER = /base64|b64decode|\batob\b|fromhex|unhexlify|hex2bin|\bxxd\b|["']hex["']|\bunescape\b/gi;
const RUNNER =
  /(?<![\w.])(?:eval|exec|new Function|iex|Invoke-Expression|Execute(?:Global)?|assert(?=\(\w+_decode)|execSync|system|Popen)\b|\.exec(?:Sync)?\(|\bos\.(?:system|popen)|\bsubprocess\.|scriptblock\]|document\.write|\| ?(?:sudo )?(?:\/bin\/)?(?:(?:ba|z)?sh|python3?|perl)\b|sh -c/i;
const REACH_CHARACTERS = 300;
const MIN_LITERAL_CHARACTERS = 12;
const LITERAL = /(?<![\w+/%])[A-Za-z\d+/]{12}[A-Za-z\d+/]*(?=[="'`\s|])/y;
const ESCAPED_LITERAL = /%(?<![\w+/%].)[\da-f]{2}%[\da-f]{2}[\w%]*(?=[="'`\s|])/gi;
const GZIP_HEADER_BYTES = 10;
const ZLIB_HEADER_BYTES = 2;
const PRINTABLE = /^[\t\n\r -~]*$/;
const SAMPLE_CHARACTERS = 48;
/** Shorter strings are mostly names, and are not tried as compressed data. */
const MIN_PACKED_BYTES = 24;

/** Without one of these no charset yields a space or a bracket. Markup could declare one that respells them. */
const isTelling = (byte: number): boolean => byte === 0x20 || byte === 0x28 || byte === 0x3c || byte === 0x1b;
/** A byte order mark, wide text, a declaration or an escape. Without them, a printable character is a printable byte. */
const OTHER_CHARSET = /^[\xef\xfe\xff]|\0|<meta|<\?xml|\$[B@]/i;

function asCode(bytes: Buffer): string | undefined {
  if (!bytes.some(isTelling)) return undefined;
  // Most literals of a bundle are long names, which decode to noise.
  const raw = bytes.toString('latin1');
  if (!PRINTABLE.test(raw.slice(0, SAMPLE_CHARACTERS)) && !OTHER_CHARSET.test(raw)) return undefined;
  const text = likeliestText(bytes);
  return PRINTABLE.test(text.slice(0, SAMPLE_CHARACTERS)) && /[ (]/.test(text) ? text : undefined;
}

function bytesOf(literal: string): Buffer {
  if (literal.startsWith('%')) return Buffer.from(unescape(literal));
  return Buffer.from(literal, /^[\da-f]+$/i.test(literal) ? 'hex' : 'base64');
}

/** Whether the script decodes something next to running something. */
export function decodesAndRuns(code: string): boolean {
  DECODER.lastIndex = 0;
  for (let match = DECODER.exec(code); match; match = DECODER.exec(code)) {
    if (RUNNER.test(code.slice(Math.max(0, match.index - REACH_CHARACTERS), match.index + REACH_CHARACTERS)))
      return true;
    DECODER.lastIndex = match.index + REACH_CHARACTERS / 4;
  }
  return false;
}

/** The commands given to PowerShell with `-EncodedCommand` or any of its abbreviations. */
export function encodedCommands(code: string): string[] {
  return [...code.matchAll(ENCODED_COMMAND)].flatMap(([, encoded = '']) => {
    const bytes = Buffer.from(encoded, 'base64');
    return bytes[1] === 0 && bytes[3] === 0 ? [bytes.toString('utf16le')] : [];
  });
}

/** The strings that may be in base64, hexadecimal or percent escapes, in order. */
function literalsOf(code: string): string[] {
  const offsets = new Map<string, number>();
  const add = ({ 0: literal, index }: RegExpExecArray): void => {
    if (!offsets.has(literal)) offsets.set(literal, index);
  };
  const next = (from: number): RegExpExecArray | null => matchLongRun(LITERAL, MIN_LITERAL_CHARACTERS, code, from);
  for (let match = next(0); match; match = next(LITERAL.lastIndex)) add(match);
  for (const match of code.matchAll(ESCAPED_LITERAL)) add(match);
  return [...offsets.keys()].sort((a, b) => (offsets.get(a) as number) - (offsets.get(b) as number));
}

/** The encoded strings that turn out to be text. */
export function encodedSources(code: string, maxBytes: number): string[] | 'too-large' {
  const sources: string[] = [];
  let bytesLeft = maxBytes;
  for (const literal of literalsOf(code)) {
    const bytes = bytesOf(literal);
    let source = asCode(bytes);
    if (source === undefined && bytes.length >= MIN_PACKED_BYTES) {
      const header = bytes[0] === 0x1f ? GZIP_HEADER_BYTES : bytes[0] === 0x78 ? ZLIB_HEADER_BYTES : 0;
      const inflated = inflateBounded(bytes.subarray(header), bytesLeft);
      if (inflated === 'too-large') return inflated;
      if (inflated !== 'corrupt') {
        bytesLeft -= inflated.length;
        source = asCode(inflated);
      }
    }
    if (source !== undefined) sources.push(source);
  }
  return sources;
}
