// Maven 3's order. A version is a list of numbers and qualifiers; a hyphen, or a change between digits and letters,
// opens a list inside it.
import { compareLists, compareNumbers, compareText, isNumber } from './order.js';

type Part = string | Part[];

const RELEASE = '';
const QUALIFIERS = ['alpha', 'beta', 'milestone', 'rc', 'snapshot', RELEASE, 'sp'];
const SYNONYMS = new Map(Object.entries({ ga: RELEASE, final: RELEASE, release: RELEASE, cr: 'rc' }));
const INITIALS = new Map(Object.entries({ a: 'alpha', b: 'beta', m: 'milestone' }));

const isEmpty = (part: Part): boolean => (Array.isArray(part) ? part.length === 0 : /^0*$/.test(part));

/** Zeros and release marks count for nothing at the end of a list, or just before the list inside it. */
function trim(list: Part[]): void {
  for (let at = list.length - 1; at >= 0; at--) {
    const part = list[at] as Part;
    if (isEmpty(part)) list.splice(at, 1);
    else if (!Array.isArray(part)) return;
  }
}

function parse(version: string): Part[] {
  const lists: Part[][] = [[]];
  const openList = (): void => {
    const inner: Part[] = [];
    lists.at(-1)?.push(inner);
    lists.push(inner);
  };
  const tokens = version.toLowerCase().match(/\d+|[^\d.-]+|[.-]/g) ?? [];
  for (const [at, token] of tokens.entries()) {
    const followsSeparator = at === 0 || /^[.-]$/.test(tokens[at - 1] as string);
    if (token === '.' || token === '-') {
      if (followsSeparator) lists.at(-1)?.push('0');
      if (token === '-') openList();
      continue;
    }
    const precedesNumber = isNumber(tokens[at + 1] ?? '');
    const isClosingQualifier = !isNumber(token) && (precedesNumber || at === tokens.length - 1);
    if (!followsSeparator || (isClosingQualifier && lists.at(-1)?.length)) openList();
    lists.at(-1)?.push((precedesNumber ? INITIALS.get(token) : undefined) ?? SYNONYMS.get(token) ?? token);
  }
  for (const list of lists.toReversed()) trim(list);
  return lists[0] as Part[];
}

function compareQualifiers(one: string, other: string): number {
  const rank = (name: string): number => (QUALIFIERS.includes(name) ? QUALIFIERS.indexOf(name) : QUALIFIERS.length);
  return rank(one) - rank(other) || compareText(one, other);
}

/** Qualifiers come before lists, and lists before numbers. */
function kindOf(part: Part): number {
  if (Array.isArray(part)) return 1;
  return isNumber(part) ? 2 : 0;
}

function compareParts(one: Part | undefined, other: Part | undefined): number {
  if (one === undefined) return other === undefined ? 0 : -compareParts(other, one);
  if (other !== undefined && kindOf(one) !== kindOf(other)) return kindOf(one) - kindOf(other);
  if (Array.isArray(one)) return compareLists(one, (other as Part[] | undefined) ?? [], compareParts);
  const text = (other as string | undefined) ?? RELEASE;
  return isNumber(one) ? compareNumbers(one, text) : compareQualifiers(one, text);
}

export function compareMaven(one: string, other: string): number {
  return compareParts(parse(one), parse(other));
}
