// Finds the texts that every match of a regular expression must hold, as RE2's prefilter does. An expression with any
// syntax that is not listed here needs none.
import { append, CASE_BIT, type Run, widthsOf } from './literal.js';
import { tokenize } from './tokens.js';

/** What is known of a part of an expression. A character of a text is a byte, or EITHER_CASE and a capital letter. */
interface Part {
  /** All that it can match, if that is little. */
  readonly exact?: readonly string[];
  /** Otherwise a match holds a text of each of these lists. */
  readonly needs: readonly (readonly string[])[];
}

const UNKNOWN: Part = { needs: [] };
const EITHER_CASE = 0x100;
const MAX_JOINED_TEXTS = 16;
const MAX_REPEATS = 32;
const MAX_TEXT_LENGTH = 128;
const MAX_DEPTH = 32;
const MODIFIERS = new Set(['ascii', 'wide', 'nocase', 'fullword']);
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', f: '\f', v: '\v', a: '\x07' };

const HEX_ESCAPE = /\\x[\da-fA-F]{2}/y;
const CHARACTER = /\\[nrtfva]|\\[^\w<>]|[^\\.^$()[{|*+?]/y;
/** A class, a position, or a brace that opens no count. */
const UNKNOWN_ATOM = /[.^$]|\\[dDwWsS<>]|\\[bB](?!\{)|\{(?![\d\s,}])/y;
/** A class that holds another, or starts with its bracket, ends elsewhere. */
const CLASS = /\[(?!\^?\])(?:[^\\[\]]|\\.)+\]/y;
const PLAIN_CLASS = /^\[[\w'"/ ]{1,4}\]$/;
const GROUP = /\((?:\?:)?/y;
const QUANTIFIER = /(?:[*+?]|\{\d+(?:,\d*)?\}|\{,\d+\})\??/y;

class NotUnderstood extends Error {}

const exactly = (...texts: string[]): Part => ({ exact: [...new Set(texts)], needs: [] });
const needsOf = ({ exact, needs }: Part): Part['needs'] => (exact ? [exact] : needs);
const shortest = (texts: readonly string[]): number =>
  texts.reduce((least, it) => Math.min(least, it.length), Infinity);

function sequence(parts: readonly Part[]): Part {
  const needs: (readonly string[])[] = [];
  let texts: readonly string[] = [''];
  for (const part of parts) {
    const { exact } = part;
    if (exact && texts.length * exact.length <= MAX_JOINED_TEXTS && shortest(texts) < MAX_TEXT_LENGTH) {
      texts = texts.flatMap((start) => exact.map((end) => start + end));
    } else {
      needs.push(texts, ...part.needs);
      texts = exact ?? [''];
    }
  }
  return needs.length === 0 ? { exact: texts, needs } : { needs: [...new Set(needs), texts] };
}

function alternation(branches: readonly Part[]): Part {
  if (branches.length === 1) return branches[0] as Part;
  if (branches.every(({ exact }) => exact)) return { exact: branches.flatMap(({ exact = [] }) => exact), needs: [] };
  const longest = (branch: Part): readonly string[] =>
    needsOf(branch).reduce((best, texts) => (shortest(texts) > shortest(best) ? texts : best), ['']);
  return { needs: [branches.flatMap(longest)] };
}

/** The parts that stand for `part` with a quantifier. */
function repeated(part: Part, quantifier: string): Part[] {
  if (quantifier[0] === '?') return [alternation([part, exactly('')])];
  const least = quantifier[0] === '+' ? 1 : Number(/^\{(\d+)/.exec(quantifier)?.[1] ?? 0);
  if (least === 0) return [UNKNOWN];
  if (!part.exact) return [part];
  const copies: Part[] = Array(Math.min(least, MAX_REPEATS)).fill(part);
  return /^\{\d+\}/.test(quantifier) && least <= MAX_REPEATS ? copies : [...copies, UNKNOWN, part];
}

class Parser {
  readonly #source: string;
  readonly #ignoresCase: boolean;
  #at = 0;

  constructor(source: string, ignoresCase: boolean) {
    this.#source = source;
    this.#ignoresCase = ignoresCase;
  }

  parse(depth = 0): Part {
    if (depth > MAX_DEPTH) throw new NotUnderstood();
    const branches: Part[] = [];
    let next: string | undefined;
    do {
      const parts: Part[] = [];
      while (!'|)'.includes(this.#source[this.#at] ?? ')')) {
        const atom = this.#atom(depth);
        const quantifier = this.#accept(QUANTIFIER);
        parts.push(...(quantifier ? repeated(atom, quantifier) : [atom]));
      }
      branches.push(sequence(parts));
      next = this.#source[this.#at++];
    } while (next === '|');
    if (next !== (depth > 0 ? ')' : undefined)) throw new NotUnderstood();
    return alternation(branches);
  }

  #accept(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const text = pattern.exec(this.#source)?.[0];
    this.#at += text?.length ?? 0;
    return text;
  }

  #atom(depth: number): Part {
    if (this.#accept(GROUP)) return this.parse(depth + 1);
    if (this.#accept(UNKNOWN_ATOM)) return UNKNOWN;
    const hex = this.#accept(HEX_ESCAPE);
    if (hex) return this.#oneOf(String.fromCharCode(Number.parseInt(hex.slice(2), 16)));
    const [first, escaped] = this.#accept(CHARACTER) ?? '';
    if (first) return this.#oneOf(escaped ? (ESCAPES[escaped] ?? escaped) : first);
    const members = this.#accept(CLASS);
    if (!members) throw new NotUnderstood();
    return PLAIN_CLASS.test(members) ? this.#oneOf(members.slice(1, -1)) : UNKNOWN;
  }

  #oneOf(characters: string): Part {
    const ignoresCase = this.#ignoresCase || characters.length > 1;
    const texts = [...characters].map((it) =>
      ignoresCase && /[A-Za-z]/.test(it) ? String.fromCharCode(EITHER_CASE | (it.charCodeAt(0) & ~CASE_BIT)) : it,
    );
    return exactly(...texts);
  }
}

function runOf(text: string, isWide: boolean): Run {
  const run: Run = { values: [], masks: [] };
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (isWide && at > 0) append(run, 0, 0xff);
    append(run, code, code & EITHER_CASE ? 0xff ^ CASE_BIT : 0xff);
  }
  return run;
}

/** Lists of runs. Every match of the pattern holds a run of each list. */
export function runsInRegex(definition: string): Run[][] {
  const [regex, ...rest] = tokenize(definition);
  const modifiers = new Set(rest.map(({ text }) => text));
  if (regex?.kind !== 'regex' || /[^ -~]/.test(regex.text) || [...modifiers].some((it) => !MODIFIERS.has(it)))
    return [];
  const end = regex.text.lastIndexOf('/');
  const flags = regex.text.slice(end + 1);
  if (/[^is]/.test(flags)) return [];
  try {
    const part = new Parser(regex.text.slice(1, end), flags.includes('i') || modifiers.has('nocase')).parse();
    return needsOf(part).map((texts) => widthsOf(modifiers).flatMap((isWide) => texts.map((it) => runOf(it, isWide))));
  } catch (error) {
    if (error instanceof NotUnderstood) return [];
    throw error;
  }
}
