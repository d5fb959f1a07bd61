// Writes a PCRE as a JavaScript regular expression that matches the same bytes, given as Latin-1.
import { type ByteSet, inBothCases, sourceOf } from './byte-set.js';
import { type Group, type Node, parsePcre, type Tree, unsupported } from './parse.js';

/** Calls of groups are written out, so they can multiply. */
const MAX_NODES = 50_000;
const MAX_NESTING = 200;
const MIN_REQUIRED_BYTES = 2;
const MAX_REQUIRED_LITERALS = 3;

export interface Translation {
  readonly source: string;
  readonly flags: string;
  /** Literals that every match holds. Looking for them first spares a search that would backtrack all the way. */
  readonly required: readonly string[];
}

export interface Use {
  readonly isAnchored: boolean;
  /** Whether it matters where a match lies, and not only that there is one. */
  readonly needsPlace: boolean;
}

interface Place {
  /** The groups that have surely captured by now. Writing a node adds to it. */
  readonly captured: Set<Group>;
  readonly enclosing: readonly Group[];
  readonly isRepeated: boolean;
  readonly isBehind: boolean;
  readonly isCalled: boolean;
}

const isLookaround = ({ opening }: Group): boolean => /[=!]/.test(opening);

function consumes(node: Node): boolean {
  if (node.kind === 'repeat') return node.min > 0 && consumes(node.node);
  if (node.kind !== 'group') return node.kind === 'set';
  return !isLookaround(node) && node.branches.every((branch) => branch.some(consumes));
}

class Writer {
  /** JavaScript can ignore the case of a reference only by ignoring it everywhere. */
  needsCaseFlag = false;
  dependsOnCase = false;
  readonly #groups: Tree['groups'];
  readonly #written = new Map<Group, { readonly number: number; readonly isRepeated: boolean }>();
  #captures = 0;
  #nodes = 0;

  constructor(groups: Tree['groups']) {
    this.#groups = groups;
  }

  write(node: Node, place: Place): string {
    if (++this.#nodes > MAX_NODES || place.enclosing.length > MAX_NESTING) unsupported();
    switch (node.kind) {
      case 'set':
        this.dependsOnCase ||= inBothCases(node.set) !== node.set;
        return sourceOf(node.set);
      case 'assertion':
        return node.source;
      case 'group':
        return this.#writeGroup(node, place);
      case 'reference':
        this.needsCaseFlag ||= node.ignoresCase;
        this.dependsOnCase ||= !node.ignoresCase;
        return this.#writeReference(this.#groups.get(node.group) ?? unsupported(), place);
      case 'call': {
        const group = this.#groups.get(node.group) ?? unsupported();
        return place.enclosing.includes(group) ? unsupported() : this.#writeGroup(group, { ...place, isCalled: true });
      }
      case 'repeat': {
        const captured = node.min > 0 ? place.captured : new Set(place.captured);
        const body = this.write(node.node, { ...place, captured, isRepeated: place.isRepeated || node.max > 1 });
        const count = `{${node.min},${node.max === Infinity ? '' : node.max}}${node.isLazy ? '?' : ''}`;
        return node.node.kind === 'set' ? body + count : `(?:${body})${count}`;
      }
    }
  }

  #writeGroup(group: Group, place: Place): string {
    const { opening, branches } = group;
    const captures = opening === '' && !place.isCalled;
    // What a lookbehind matches has a fixed length, so there is nothing to give back.
    const isAtomic = opening === '?>' && !place.isBehind;
    const number = captures || isAtomic ? ++this.#captures : 0;
    const isBehind = isLookaround(group) ? opening.includes('<') : place.isBehind;
    const isSure = branches.length === 1 && !opening.includes('!');
    const enclosing = [...place.enclosing, group];
    const body = branches.map((branch) => {
      const inner = { ...place, enclosing, isBehind, captured: isSure ? place.captured : new Set(place.captured) };
      return branch.map((node) => this.write(node, inner)).join('');
    });
    if (captures) {
      place.captured.add(group);
      this.#written.set(group, { number, isRepeated: place.isRepeated });
    }
    // A lookahead is never entered again, and the reference consumes what it matched.
    if (isAtomic) return `(?:(?=(${body.join('|')}))\\${number})`;
    return `(${captures || isLookaround(group) ? opening : '?:'}${body.join('|')})`;
  }

  /** A reference to a group that has not captured fails in PCRE, and matches nothing in JavaScript. */
  #writeReference(group: Group, { captured, isBehind, isCalled }: Place): string {
    const { number, isRepeated } = this.#written.get(group) ?? unsupported();
    if (isBehind || isCalled) unsupported();
    if (captured.has(group)) return `(?:\\${number})`;
    if (isRepeated || !consumes(group)) unsupported();
    // It has consumed something if the rest of the subject is no longer the same.
    const rest = ++this.#captures;
    return `(?:(?=([^]*))\\${number}(?!\\${rest}))`;
  }
}

function isLiteral(set: ByteSet): boolean {
  const lowest = set & -set;
  return set === lowest || set === inBothCases(lowest);
}

/** The nodes that every match passes through, in order. */
function sequenceOf(node: Node): Node[] {
  if (node.kind !== 'group' || node.branches.length > 1 || isLookaround(node)) return [node];
  return node.branches.flat().flatMap(sequenceOf);
}

function requiredLiterals(root: Group): string[] {
  const runs: string[][] = [[]];
  for (const node of sequenceOf(root)) {
    if (node.kind === 'set' && isLiteral(node.set)) runs.at(-1)?.push(sourceOf(node.set));
    else runs.push([]);
  }
  if (runs.length === 1) return [];
  const longest = runs
    .filter(({ length }) => length >= MIN_REQUIRED_BYTES)
    .sort((one, other) => other.length - one.length);
  return longest.slice(0, MAX_REQUIRED_LITERALS).map((run) => run.join(''));
}

/** `x+y` matches somewhere just if `xy` does, which takes linear time to find out. */
function shortenOpeningRepeat([first, ...rest]: readonly Node[]): Node[] {
  if (!first) return [];
  return [first.kind === 'repeat' && first.node.kind === 'set' ? { ...first, max: first.min } : first, ...rest];
}

export function translatePcre(text: string, flags: string, { isAnchored, needsPlace }: Use): Translation {
  const { root, groups } = parsePcre(text, flags);
  const branches = isAnchored || needsPlace ? root.branches : root.branches.map(shortenOpeningRepeat);
  const writer = new Writer(groups);
  const place = { captured: new Set<Group>(), enclosing: [], isRepeated: false, isBehind: false, isCalled: false };
  const source = writer.write({ ...root, branches }, place);
  if (writer.needsCaseFlag && writer.dependsOnCase) unsupported();
  const translation = { source, flags: `${isAnchored ? 'y' : 'g'}${writer.needsCaseFlag ? 'i' : ''}` };
  try {
    // It is compiled, and may turn out too large, when it is first run.
    new RegExp(`(?!)${source}`, translation.flags).test('');
  } catch {
    unsupported();
  }
  return { ...translation, required: isAnchored ? [] : requiredLiterals(root) };
}
