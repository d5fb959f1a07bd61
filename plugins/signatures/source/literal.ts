// Reads the fixed bytes of a text or hex pattern. A pattern with any modifier, escape or syntax that is not listed
// here has no literal, and is taken to occur everywhere.
import type { Pattern } from './rule.js';
import { integerValue, stringValue, type Token, tokenize } from './tokens.js';

/** Bytes in a row. One matches when `byte & mask` is the value, which covers wildcards and either case of a letter. */
export interface Run {
  readonly values: number[];
  readonly masks: number[];
  /** No letter or digit may stand next to it. */
  readonly isWord?: boolean;
}

export interface Literal {
  /** Every match holds, in order, all runs of one of these. The first run is where the match starts. */
  readonly forms: readonly (readonly Run[])[];
  /** The lowest and highest key that a form may be under. */
  readonly xorKeys: readonly [number, number];
}

const NO_XOR = [0, 0] as const;
export const CASE_BIT = 0x20;
const MAX_WILDCARD_JUMP = 64;
/** With N for an integer. */
const KNOWN_MODIFIERS = /^(?:(?:ascii|wide|nocase|fullword|xor|xor \( N \)|xor \( N - N \)) )*$/;
/** YARA-X takes a few more, such as `\x+4`. */
const KNOWN_ESCAPE = /\\(?:x[\da-fA-F]{2}|[nrt0"\\])/g;
const HEX_PART = /\s+|\/\*[\s\S]*?\*\/|\/\/[^\n]*|~?[\da-f?]{2}|\[[\d\s-]*\]|[(|)]/giy;

export function append(run: Run, value: number, mask: number): void {
  run.values.push(value & mask);
  run.masks.push(mask);
}

function hexLiteral(body: string): Literal | undefined {
  const parts = body.match(HEX_PART) ?? [];
  if (parts.join('').length < body.length) return undefined;
  let run: Run = { values: [], masks: [] };
  const runs = [run];
  let depth = 0;
  for (const part of parts) {
    if (part === '(') depth++;
    if (part === ')') depth--;
    if (depth > 0 || /^[\s/]/.test(part)) continue;
    const jump = part[0] === '[' ? Number(/^\[([1-9]\d*)\]$/.exec(part)?.[1]) : undefined;
    if (jump !== undefined && jump <= MAX_WILDCARD_JUMP) {
      for (let count = 0; count < jump; count++) append(run, 0, 0);
    } else if (jump !== undefined || part === ')') {
      run = { values: [], masks: [] };
      runs.push(run);
    } else if (part[0] === '~') {
      append(run, 0, 0);
    } else {
      const mask = (part[0] === '?' ? 0 : 0xf0) | (part[1] === '?' ? 0 : 0x0f);
      append(run, Number.parseInt(part.replaceAll('?', '0'), 16), mask);
    }
  }
  return { forms: [runs], xorKeys: NO_XOR };
}

/** `xor`, `xor(5)` or `xor(1-255)` */
function xorKeysOf(modifiers: readonly Token[]): Literal['xorKeys'] {
  if (!modifiers.some(({ text }) => text === 'xor')) return NO_XOR;
  const keys = modifiers.filter(({ kind }) => kind === 'number').map(integerValue);
  return [keys[0] ?? 0, keys.at(-1) ?? 0xff];
}

/** Whether each form of a pattern with these modifiers is wide. */
export const widthsOf = (modifiers: ReadonlySet<string>): boolean[] =>
  modifiers.has('wide') ? (modifiers.has('ascii') ? [false, true] : [true]) : [false];

function textLiteral(token: Token, modifiers: readonly Token[]): Literal | undefined {
  const words = new Set(modifiers.filter(({ kind }) => kind === 'word').map(({ text }) => text));
  if (token.text.startsWith('"""') || /[^ -~]/.test(token.text)) return undefined;
  if (token.text.replace(KNOWN_ESCAPE, '').includes('\\')) return undefined;
  const shape = modifiers.map((modifier) => (integerValue(modifier) === undefined ? `${modifier.text} ` : 'N '));
  if (!KNOWN_MODIFIERS.test(shape.join(''))) return undefined;
  const formOf = (isWide: boolean): Run[] => {
    const run: Run = { values: [], masks: [], isWord: words.has('fullword') && !isWide };
    for (const character of stringValue(token)) {
      append(run, character.charCodeAt(0), words.has('nocase') && /[A-Za-z]/.test(character) ? 0xff ^ CASE_BIT : 0xff);
      if (isWide) append(run, 0, 0xff);
    }
    return [run];
  };
  return { forms: widthsOf(words).map(formOf), xorKeys: xorKeysOf(modifiers) };
}

export function literalOf({ definition }: Pick<Pattern, 'definition'>): Literal | undefined {
  const [, value, ...modifiers] = tokenize(`= ${definition}`);
  if (value?.kind === 'hex' && modifiers.length === 0) return hexLiteral(value.text.slice(1, -1));
  return value?.kind === 'string' ? textLiteral(value, modifiers) : undefined;
}

/** Whether a match could start at an offset from `first` to `last`. */
export function mayStartIn({ forms, xorKeys }: Literal, bytes: Buffer, first: number, last: number): boolean {
  return forms.some((form) => {
    const { values, masks } = form[0] as Run;
    for (let start = first; start <= last && start + values.length <= bytes.length; start++) {
      const key = xorKeys[1] > 0 ? (bytes[start] as number) ^ (values[0] as number) : 0;
      let at = 0;
      while (at < values.length && (((bytes[start + at] as number) ^ key) & (masks[at] as number)) === values[at]) at++;
      if (at === values.length && key >= xorKeys[0] && key <= xorKeys[1]) return true;
    }
    return false;
  });
}
