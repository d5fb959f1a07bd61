import { depthChange, reachOf, type SqlReach } from './reach.js';
import { MAX_SQL_TOKENS, type SqlToken, tokenise } from './tokens.js';

export interface SqlStatement {
  /** Its first keyword, in lower case. */
  readonly verb: string;
  /** Its tokens in lower case with single spaces, no comments, and `?` for each string: safe to match keywords in. */
  readonly outline: string;
  readonly strings: readonly string[];
  readonly reach: SqlReach;
  /** As written. */
  readonly text: string;
}

export interface SqlScript {
  readonly statements: readonly SqlStatement[];
  /** The script is past the limit of nesting or tokens, so `statements` is not all of it. */
  readonly isCutShort: boolean;
}

const MAX_SQL_DEPTH = 8;

const CHANGES = new Set(['delete', 'update', 'drop', 'truncate', 'grant', 'alter', 'exec', 'execute']);
/** After these a change is a statement of its own: in a block, in a `WITH`, or in T-SQL, which needs no semicolon. */
const OPEN_ENDED = new Set(
  'with begin if else declare use set select go for while print delete drop truncate'.split(' '),
);
const RUNS_STRINGS = new Set(['do', 'exec', 'execute', 'prepare', 'sp_executesql']);

function startsStatement(current: readonly SqlToken[], token: SqlToken, next: SqlToken | undefined): boolean {
  const verb = current[0]?.text ?? '';
  if (token.kind !== 'word' || !CHANGES.has(token.text)) return false;
  if (verb === 'explain') return current.slice(1, 4).some((each) => each.text === 'analyze');
  const isFunctionOrColumn = next?.kind === 'symbol' && !token.text.startsWith('exec');
  return OPEN_ENDED.has(verb) && !isFunctionOrColumn && !/^(?:for|on|as|key|\.)$/.test(current.at(-1)?.text ?? '');
}

function split(tokens: readonly SqlToken[]): SqlToken[][] {
  const statements: SqlToken[][] = [];
  let current: SqlToken[] = [];
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    depth += depthChange(token);
    const isEnd = depth < 0 || (token.kind === 'symbol' && token.text === ';');
    if (isEnd || startsStatement(current, token, tokens[index + 1])) {
      statements.push(current);
      // What follows the parenthesis that closes `WITH x AS (DELETE ...)` is still part of the `WITH`.
      current = depth < 0 ? [{ ...token, kind: 'word', text: 'with' }] : [];
      depth = 0;
    }
    if (!isEnd) current.push(token);
  }
  return [...statements, current].filter((statement) => statement.length > 0);
}

function outlineOf({ kind, text }: SqlToken): string {
  if (kind === 'string') return '?';
  return kind === 'name' ? text.toLowerCase().replace(/[^\p{L}\p{N}_.-]/gu, '_') : text;
}

function read(
  text: string,
  isMySql: boolean,
  depth: number,
  script: { statements: SqlStatement[]; isCutShort: boolean },
): void {
  const all = tokenise(text, isMySql);
  script.isCutShort ||= all.length >= MAX_SQL_TOKENS;
  for (const tokens of split(all)) {
    const verb = tokens[0]?.kind === 'word' ? tokens[0].text : '';
    const strings = tokens.filter((token) => token.kind === 'string').map((token) => token.text);
    script.statements.push({
      verb,
      outline: tokens.map(outlineOf).join(' ').replaceAll(' . ', '.'),
      strings,
      reach: reachOf(tokens),
      text: text.slice(tokens[0]?.start, tokens.at(-1)?.end),
    });
    if (!RUNS_STRINGS.has(verb) || strings.length === 0) continue;
    if (depth < MAX_SQL_DEPTH) read(strings.join(''), isMySql, depth + 1, script);
    else script.isCutShort = true;
  }
}

/** Lists the statements that a script would run. Where dialects disagree on what is quoted, both readings count. */
export function readSql(text: string): SqlScript {
  const script = { statements: [] as SqlStatement[], isCutShort: false };
  read(text, false, 0, script);
  if (!/\\['"]|#/.test(text)) return script;
  read(text, true, 0, script);
  return { ...script, statements: [...new Map(script.statements.map((each) => [each.text, each])).values()] };
}
