// Splits a file of YARA source into its statements, so that each rule can succeed or fail by itself.
import { stringValue, type Token, tokenize } from './tokens.js';

export interface Statement {
  /** `stray` is text outside any rule. */
  readonly kind: 'rule' | 'import' | 'include' | 'stray';
  /** The rule's source, the module's name or the included path. */
  readonly text: string;
  readonly line: number;
}

const isRuleModifier = (token: Token | undefined): boolean => token?.text === 'private' || token?.text === 'global';

/** How many of the last `tokens` open a new statement, given the token that follows them. */
function openingLength(tokens: readonly Token[], next: Token): number {
  const keyword = tokens.at(-1)?.text;
  if (keyword === 'import' || keyword === 'include') return next.kind === 'string' ? 1 : 0;
  if (keyword !== 'rule' || (next.kind !== 'word' && next.kind !== 'number')) return 0;
  let length = 1;
  while (isRuleModifier(tokens.at(-length - 1))) length++;
  return length;
}

function* groupTokens(source: string): Generator<[Statement['kind'], Token[]]> {
  let kind: Statement['kind'] = 'stray';
  let tokens: Token[] = [];
  for (const token of tokenize(source)) {
    const length = openingLength(tokens, token);
    if (length > 0) {
      const opening = tokens.splice(-length);
      if (tokens.length > 0) yield [kind, tokens];
      kind = opening.at(-1)?.text as Statement['kind'];
      tokens = opening;
    }
    tokens.push(token);
    if (kind === 'rule' ? token.text === '}' : kind !== 'stray') {
      yield [kind, tokens];
      kind = 'stray';
      tokens = [];
    }
  }
  if (tokens.length > 0) yield [kind, tokens];
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function splitStatements(source: string): Statement[] {
  const statements: Statement[] = [];
  let line = 1;
  let counted = 0;
  for (const [kind, tokens] of groupTokens(source)) {
    const { start } = tokens[0] as Token;
    const last = tokens.at(-1) as Token;
    line += countLines(source.slice(counted, start));
    counted = start;
    const text = kind === 'import' || kind === 'include' ? stringValue(last) : source.slice(start, last.end);
    statements.push({ kind, text, line });
  }
  return statements;
}
