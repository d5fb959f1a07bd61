// Reads a regular expression as PCRE2 does without Unicode. Options are resolved on the way, so the tree has none.
import { skip } from '../syntax/skip.js';
import { ALL, type ByteSet, ESCAPED_SETS, inBothCases, POSIX_SETS, range, single } from './byte-set.js';

const MAX_NESTING = 100;
const MAX_REPEAT = 65_535;
const NOT_NEWLINE = ALL ^ single(10);
const CONTROLS: Readonly<Record<string, number>> = { a: 7, e: 27, f: 12, n: 10, r: 13, t: 9 };
/** In JavaScript's notation. `\K` only moves the start that is reported. */
const ASSERTIONS: Readonly<Record<string, string>> = { A: '^', z: '$', Z: '(?=\\n?$)', b: '\\b', B: '\\B', K: '' };

export interface Group {
  readonly kind: 'group';
  /** What follows the parenthesis: `?:`, `?=`, `?!`, `?<=`, `?<!`, `?>`, or nothing when it captures. */
  readonly opening: string;
  readonly branches: Node[][];
}

export type Node =
  | Group
  | { readonly kind: 'set'; readonly set: ByteSet }
  | { readonly kind: 'assertion'; readonly source: string }
  | {
      readonly kind: 'repeat';
      readonly node: Node;
      readonly min: number;
      readonly max: number;
      readonly isLazy: boolean;
    }
  | { readonly kind: 'reference'; readonly group: number | string; readonly ignoresCase: boolean }
  | { readonly kind: 'call'; readonly group: number | string };

export interface Tree {
  readonly root: Group;
  /** By number and by name. */
  readonly groups: ReadonlyMap<number | string, Group>;
}

export function unsupported(): never {
  return skip('regular expression with unsupported syntax');
}

const group = (opening: string, ...branches: Node[][]): Group => ({ kind: 'group', opening, branches });
const setNode = (set: ByteSet): Node => ({ kind: 'set', set });

class Parser {
  readonly groups = new Map<number | string, Group>();
  readonly #text: string;
  #at = 0;
  #flags: string;
  #captures = 0;
  #isQuoting = false;

  constructor(text: string, flags: string) {
    this.#text = text;
    this.#flags = flags;
  }

  /** Fills `into`, up to its closing parenthesis or, at depth 0, the end. */
  readBranches(into: Group, depth: number): Group {
    if (depth > MAX_NESTING) unsupported();
    let nodes: Node[] = [];
    into.branches.push(nodes);
    for (this.#passIgnored(); this.#at < this.#text.length; this.#passIgnored()) {
      if (!this.#isQuoting && this.#take(/\)/y)) return depth > 0 ? into : skip();
      if (!this.#isQuoting && this.#take(/\|/y)) {
        nodes = [];
        into.branches.push(nodes);
        continue;
      }
      const atom = this.#readAtom(depth);
      if (atom) nodes.push(this.#withQuantifier(atom));
    }
    return depth === 0 ? into : skip();
  }

  #take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text) ?? undefined;
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #next(): string {
    return this.#text[this.#at++] ?? skip();
  }

  #has(flag: string): boolean {
    return this.#flags.includes(flag);
  }

  #passQuoteMarks(): boolean {
    const mark = this.#take(this.#isQuoting ? /\\E/y : /\\[QE]/y);
    if (mark) this.#isQuoting = mark[0] === '\\Q';
    return mark !== undefined;
  }

  #passIgnored(): void {
    const ignored = this.#has('x') ? /\(\?#[^)]*\)|[\t-\r \x85]+|#[^\n]*/y : /\(\?#[^)]*\)/y;
    while (this.#passQuoteMarks() || (!this.#isQuoting && this.#take(ignored)));
  }

  #cased(set: ByteSet): ByteSet {
    return this.#has('i') ? inBothCases(set) : set;
  }

  #withQuantifier(node: Node): Node {
    this.#passIgnored();
    const quantifier = this.#isQuoting ? undefined : this.#take(/(?:([*+?])|\{(\d+)(?:(,)(\d*))?\})([+?]?)/y);
    if (!quantifier) return node;
    const [, sign, low, comma, high, mode] = quantifier;
    const min = sign ? Number(sign === '+') : Number(low);
    const max = sign === '?' ? 1 : sign || (comma && !high) ? Infinity : Number(high || low);
    if (node.kind === 'assertion' || min > max || (max === Infinity ? min : max) > MAX_REPEAT) skip();
    if (mode === '+') return group('?>', [{ kind: 'repeat', node, min, max, isLazy: false }]);
    return { kind: 'repeat', node, min, max, isLazy: (mode === '?') !== this.#has('U') };
  }

  #readAtom(depth: number): Node | undefined {
    const character = this.#next();
    if (!this.#isQuoting) {
      if (character === '(') return this.#readParenthesis(depth);
      if (character === '[') return setNode(this.#readClass());
      if (character === '\\') return this.#readEscape();
      if (character === '.') return setNode(this.#has('s') ? ALL : NOT_NEWLINE);
      if (character === '^') return { kind: 'assertion', source: this.#has('m') ? '(?:^|(?<=\\n)(?!$))' : '^' };
      if (character === '$') {
        return { kind: 'assertion', source: this.#has('m') ? '(?![^\\n])' : this.#has('E') ? '$' : '(?=\\n?$)' };
      }
      if ('*+?'.includes(character) || (character === '{' && this.#take(/\d+(?:,\d*)?\}/y))) skip();
    }
    return setNode(this.#cased(single(character.charCodeAt(0))));
  }

  /** Undefined for `(?i)` and its like, which hold to the end of the enclosing group. */
  #readParenthesis(depth: number): Node | undefined {
    const use = this.#take(/\?(?:P=(\w+)|(?:P>|&)(\w+)|([+-]?\d+))\)/y);
    if (use)
      return use[1] ? this.#reference(use[1]) : { kind: 'call', group: this.#groupCalled(use[2] ?? use[3] ?? '') };
    const outerFlags = this.#flags;
    const options = this.#take(/\?([imsxU]*)(?:-([imsxU]*))?([:)])/y);
    if (options) {
      const [, on = '', off = '', end] = options;
      if (on.includes('xx')) unsupported();
      this.#flags = [...new Set(outerFlags + on)].filter((flag) => !off.includes(flag)).join('');
      if (end === ')') return undefined;
    }
    const node = group(options ? '?:' : (this.#take(/\?(?:<?[=!]|>)/y)?.[0] ?? ''));
    if (node.opening === '') {
      const name = this.#take(/\?(?:P?<|')([A-Za-z_]\w*)[>']/y)?.[1];
      if (name ? this.groups.has(name) : this.#take(/[?*]/y)) unsupported();
      this.groups.set(++this.#captures, node);
      if (name) this.groups.set(name, node);
    }
    this.readBranches(node, depth + 1);
    this.#flags = outerFlags;
    return node;
  }

  #groupCalled(name: string): number | string {
    if (name.startsWith('-')) return this.#captures + 1 + Number(name);
    if (name.startsWith('+')) return this.#captures + Number(name);
    return /^\d+$/.test(name) ? Number(name) : name;
  }

  #reference(name: string): Node {
    return { kind: 'reference', group: this.#groupCalled(name), ignoresCase: this.#has('i') };
  }

  #readEscape(): Node {
    const source = ASSERTIONS[this.#text[this.#at] ?? ''];
    if (source !== undefined && this.#next()) return { kind: 'assertion', source };
    if (this.#take(/R/y)) {
      return group('?>', [setNode(single(13)), setNode(single(10))], [setNode(ESCAPED_SETS.v as ByteSet)]);
    }
    if (this.#take(/N/y)) return setNode(NOT_NEWLINE);
    if (this.#take(/C/y)) return setNode(ALL);
    const call = this.#take(/g[<']([+-]?\w+)[>']/y);
    if (call) return { kind: 'call', group: this.#groupCalled(call[1] as string) };
    const named = this.#take(/g(-?\d+)|[gk]\{(-?\w+)\}|k[<'](\w+)[>']/y);
    if (named) return this.#reference(named[1] ?? named[2] ?? named[3] ?? '');
    // From 10 on, a number is octal unless there have been that many groups.
    const digits = this.#take(/[1-9]\d*/y)?.[0];
    if (digits && (Number(digits) < 10 || /^[89]/.test(digits) || Number(digits) <= this.#captures)) {
      return this.#reference(digits);
    }
    this.#at -= digits?.length ?? 0;
    const member = this.#readEscapedMember();
    return setNode(typeof member === 'number' ? this.#cased(single(member)) : member);
  }

  /** A byte or a set, after a backslash. */
  #readEscapedMember(): number | ByteSet {
    const code = this.#take(/x\{([\da-fA-F]+)\}|x(?!\{)([\da-fA-F]{0,2})|o\{([0-7]+)\}|([0-7]{1,3})|c([ -~])/y);
    if (code) {
      const [, braced, hex = braced, bracedOctal, octal = bracedOctal, control] = code;
      if (control) return control.toUpperCase().charCodeAt(0) ^ 64;
      const byte = octal ? Number.parseInt(octal, 8) : Number.parseInt(hex || '0', 16);
      return byte > 255 ? skip() : byte;
    }
    const letter = this.#next();
    if (!/[a-z]/i.test(letter)) return letter.charCodeAt(0);
    const set = ESCAPED_SETS[letter.toLowerCase()];
    if (set !== undefined) return letter in ESCAPED_SETS ? set : ALL ^ set;
    return letter === 'b' ? 8 : (CONTROLS[letter] ?? unsupported());
  }

  #readMember(): number | ByteSet {
    const posix = this.#isQuoting ? undefined : this.#take(/\[:(\^?)(\w+):\]/y);
    if (posix) {
      const set = this.#cased(POSIX_SETS.get(posix[2] as string) ?? skip());
      return posix[1] ? ALL ^ set : set;
    }
    const character = this.#next();
    return character === '\\' && !this.#isQuoting ? this.#readEscapedMember() : character.charCodeAt(0);
  }

  #readClass(): ByteSet {
    if (this.#take(/\[:[<>]:\]/y)) unsupported();
    const isNegated = this.#take(/\^/y) !== undefined;
    let set = 0n;
    while (this.#passQuoteMarks());
    do {
      const low = this.#readMember();
      while (this.#passQuoteMarks());
      if (!this.#isQuoting && this.#take(/-(?!\])/y)) {
        while (this.#passQuoteMarks());
        const high = this.#readMember();
        set |= typeof low === 'number' && typeof high === 'number' && low <= high ? range(low, high) : skip();
      } else set |= typeof low === 'number' ? single(low) : low;
      while (this.#passQuoteMarks());
    } while (this.#isQuoting || !this.#take(/\]/y));
    return isNegated ? ALL ^ this.#cased(set) : this.#cased(set);
  }
}

export function parsePcre(text: string, flags: string): Tree {
  const parser = new Parser(text, flags);
  return { root: parser.readBranches(group('?:'), 0), groups: parser.groups };
}
