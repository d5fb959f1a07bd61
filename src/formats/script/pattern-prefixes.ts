// Reads from a regular expression the literals with which its matches begin.

/** Longer prefixes rule out hardly any more places. */
export const MAX_PREFIX_CHARACTERS = 8;
const MIN_PREFIX_CHARACTERS = 2;
const MAX_OPEN_PREFIXES = 48;

const ATOM =
  /\((?:\?(?::|<?[=!]|<\w{1,64}>))?|\[(?:[^\\\]]|\\.)*\]|\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[a-zA-Z]|\d+|k<\w{1,64}>|.)|./sy;
const QUANTIFIER = /(?:[?*+]|\{\d+(?:,\d*)?\})\??/y;
const ASSERTION = /^(?:[$^]|\\[bB])$/;
const LOOKAROUND = /^\(\?<?[=!]/;
/** Characters that stand for themselves, in a class or outside one. */
const PLAIN = /^(?:[ -[\]-~]|\\[ -/:-@[-`{-~tnr])*$/;
const CONTROLS: Readonly<Record<string, string>> = { t: '\t', n: '\n', r: '\r' };

/** The characters that an atom matches; undefined for a range, a negated class, a reference and the like. */
function charactersOf(atom: string): string[] | undefined {
  if (/^[\w -]$/.test(atom)) return [atom.toLowerCase()];
  const isClass = atom.startsWith('[');
  const written = isClass ? atom.slice(1, -1) : atom;
  if (!PLAIN.test(written) || (isClass ? /^\^|.-./.test(written) : written === '.')) return undefined;
  return (written.match(/\\?./g) ?? []).map(([first, escaped]) =>
    escaped ? (CONTROLS[escaped] ?? escaped) : (first as string).toLowerCase(),
  );
}

/** Each method takes the prefixes that are still open to more characters, and returns those that are so afterwards. */
class PrefixReader {
  readonly closed: string[] = [];
  readonly #source: string;
  #at = 0;

  constructor(source: string) {
    this.#source = source;
  }

  alternatives(open: readonly string[]): string[] {
    const after: string[] = [];
    do {
      let branch = open;
      while (this.#at < this.#source.length && !'|)'.includes(this.#source[this.#at] as string))
        branch = this.#term(branch);
      after.push(...branch);
    } while (this.#source[this.#at++] === '|');
    return after;
  }

  #take(token: RegExp): string {
    token.lastIndex = this.#at;
    const text = token.exec(this.#source)?.[0] ?? '';
    this.#at += text.length;
    return text;
  }

  #close(open: readonly string[]): string[] {
    this.closed.push(...open);
    return [];
  }

  #term(open: readonly string[]): readonly string[] {
    const once = this.#atom(open);
    const quantifier = this.#take(QUANTIFIER);
    if (quantifier === '') return once;
    if (quantifier.startsWith('?')) return [...open, ...once];
    this.#close(once);
    return /^(?:\*|\{0)/.test(quantifier) ? open : [];
  }

  #atom(open: readonly string[]): readonly string[] {
    const atom = this.#take(ATOM);
    if (atom.startsWith('(')) {
      if (!LOOKAROUND.test(atom)) return this.alternatives(open);
      this.alternatives([]);
      return open;
    }
    if (open.length === 0 || ASSERTION.test(atom)) return open;
    const characters = charactersOf(atom);
    if (!characters || open.length * characters.length > MAX_OPEN_PREFIXES) return this.#close(open);
    const longer: string[] = [];
    for (const prefix of open) {
      for (const character of characters)
        (prefix.length + 1 < MAX_PREFIX_CHARACTERS ? longer : this.closed).push(prefix + character);
    }
    return longer;
  }
}

/** Every match begins with one of these, case apart. Undefined when no useful list can be made. */
export function prefixesOf({ source, flags }: RegExp): string[] | undefined {
  if (/[uv]/.test(flags)) return undefined;
  const reader = new PrefixReader(source);
  const prefixes: string[] = [];
  for (const prefix of reader.alternatives(['']).concat(reader.closed).sort()) {
    const last = prefixes.at(-1);
    if (last === undefined || !prefix.startsWith(last)) prefixes.push(prefix);
  }
  return prefixes.every(({ length }) => length >= MIN_PREFIX_CHARACTERS) ? prefixes : undefined;
}
