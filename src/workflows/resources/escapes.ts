// Finds text behind the escapes of URLs, JSON and HTML. Each encoder escapes a different set of characters, so no list
// of whole spellings would cover them all.

interface Escaping {
  /** Matches one escaped character. */
  readonly pattern: RegExp;
  /** Throws for what only looks like an escape. */
  decode(escaped: string): string;
}

const HTML_NAMES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const PERCENT_ENCODED =
  /%[0-7][\da-f]|%[cd][\da-f]%[89ab][\da-f]|%e[\da-f](?:%[89ab][\da-f]){2}|%f[0-4](?:%[89ab][\da-f]){3}/gi;

const ESCAPINGS: readonly Escaping[] = [
  { pattern: PERCENT_ENCODED, decode: decodeURIComponent },
  { pattern: /\\u[\da-fA-F]{4}|\\["\\/bfnrt]/g, decode: (escaped) => JSON.parse(`"${escaped}"`) },
  {
    pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});/g,
    decode: (escaped) => HTML_NAMES[escaped.slice(1, -1)] ?? String.fromCodePoint(Number(`0${escaped.slice(2, -1)}`)),
  },
];

function decodeOne({ decode }: Escaping, escaped: string): string {
  try {
    return decode(escaped);
  } catch {
    return escaped;
  }
}

/** Turns positions in the decoded text, asked for in rising order, into positions in `text`. */
function positionsIn(text: string, escaping: Escaping): (position: number) => number {
  const escapes = text.matchAll(escaping.pattern);
  let next = escapes.next();
  let shift = 0;
  return (position) => {
    for (; !next.done && next.value.index < position + shift; next = escapes.next()) {
      shift += next.value[0].length - decodeOne(escaping, next.value[0]).length;
    }
    return position + shift;
  };
}

function replaceBehind(escaping: Escaping, text: string, wanted: string, replacement: string): string {
  const plain = text.replace(escaping.pattern, (escaped) => decodeOne(escaping, escaped));
  const positionOf = positionsIn(text, escaping);
  let result = '';
  let copiedTo = 0;
  for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + wanted.length)) {
    result += text.slice(copiedTo, positionOf(at)) + replacement;
    copiedTo = positionOf(at + wanted.length);
  }
  return result + text.slice(copiedTo);
}

/** Replaces each of `wanted`, whichever of its characters are escaped. The rest of the text keeps its escapes. */
export function replaceEscaped(text: string, wanted: readonly string[], replacement: string): string {
  let result = text;
  for (const escaping of ESCAPINGS) {
    const plain = result.replace(escaping.pattern, (escaped) => decodeOne(escaping, escaped));
    if (plain === result) continue;
    for (const one of wanted) if (plain.includes(one)) result = replaceBehind(escaping, result, one, replacement);
  }
  return result;
}
