import type { SqlToken } from './tokens.js';

/** How many rows a statement selects: all, those that match a condition, or those named by a key. */
export type SqlReach = 'all' | 'some' | 'keyed';

const KEY_COLUMN = /(?:^|_)(?:id|uuid|guid|pk|key|email|username|name|slug|sku|token|number|no|code|ref)$|[a-z]{4}id$/;
const CLAUSE_END = new Set(['returning', 'order', 'group', 'limit']);
const MAX_GROUP_DEPTH = 8;

const isWord = (token: SqlToken | undefined, text: string): boolean => token?.kind === 'word' && token.text === text;

export function depthChange(token: SqlToken): number {
  if (token.kind !== 'symbol') return 0;
  return token.text === '(' ? 1 : token.text === ')' ? -1 : 0;
}

function splitOutsideParentheses(tokens: readonly SqlToken[], isSeparator: (word: string) => boolean): SqlToken[][] {
  const groups: SqlToken[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += depthChange(token);
    if (depth === 0 && token.kind === 'word' && isSeparator(token.text)) groups.push([]);
    else groups.at(-1)?.push(token);
  }
  return groups;
}

function comparisonReach(tokens: readonly SqlToken[]): SqlReach {
  // A qualified column counts as its last name.
  const texts = tokens.slice(tokens[1]?.text === '.' ? 2 : 0).map((token) => token.text.toLowerCase());
  const [left = '', operator, right = ''] = texts;
  if (texts.length === 1) return left === 'true' || left === '1' ? 'all' : 'some';
  if (texts.length === 3 && operator === '=' && left === right) return 'all';
  if (/^\d+$/.test(left) && /^\d+$/.test(right)) {
    return operator === '=' || left === right ? 'keyed' : 'all';
  }
  if (operator === 'like' && /^%+$/.test(right)) return 'all';
  if (!KEY_COLUMN.test(left)) return 'some';
  if (/^(?:(?:>|>=|<>|!=) (?:0|- 1)|>= 1|is not null)$/.test(texts.slice(1, 5).join(' '))) return 'all';
  return (operator === '=' || operator === 'in') && !texts.includes('select') ? 'keyed' : 'some';
}

function conditionReach(tokens: readonly SqlToken[], depth: number): SqlReach {
  const termReach = (term: SqlToken[]): SqlReach => {
    const isGroup = term[0]?.text === '(' && term.at(-1)?.text === ')' && depth < MAX_GROUP_DEPTH;
    return isGroup ? conditionReach(term.slice(1, -1), depth + 1) : comparisonReach(term);
  };
  const alternatives = splitOutsideParentheses(tokens, (word) => word === 'or').map((alternative): SqlReach => {
    const terms = splitOutsideParentheses(alternative, (word) => word === 'and').map(termReach);
    return terms.includes('keyed') ? 'keyed' : terms.includes('some') ? 'some' : 'all';
  });
  return alternatives.includes('all') ? 'all' : alternatives.includes('some') ? 'some' : 'keyed';
}

export function reachOf(tokens: readonly SqlToken[]): SqlReach {
  if (isWord(tokens.at(-2), 'limit') && isWord(tokens.at(-1), '1')) return 'keyed';
  const [head = [], condition] = splitOutsideParentheses(tokens, (word) => word === 'where');
  if (!condition) return head.some((token) => isWord(token, 'join') || isWord(token, 'limit')) ? 'some' : 'all';
  return conditionReach(splitOutsideParentheses(condition, (word) => CLAUSE_END.has(word))[0] ?? [], 0);
}
