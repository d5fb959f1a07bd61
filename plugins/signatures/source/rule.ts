// Reads the parts of one rule. Whether the rule is valid is for the compiler to say.
import { stringValue, type Token, tokenize } from './tokens.js';

export interface Pattern {
  /** With its `$`. */
  readonly name: string;
  /** The literal and its modifiers, without `private`. */
  readonly definition: string;
  readonly isPrivate: boolean;
  /** Where the definition ends in the rule's source. */
  readonly end: number;
}

/** A name in a condition that may stand for other rules: `name`, or `name*` in a set. */
export interface Reference {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export interface ParsedRule {
  readonly source: string;
  readonly name: string;
  readonly nameEnd: number;
  readonly isPrivate: boolean;
  readonly isGlobal: boolean;
  readonly tags: readonly string[];
  /** Keys are in lower case, and may repeat. */
  readonly metadata: readonly (readonly [string, string])[];
  readonly patterns: readonly Pattern[];
  readonly condition: readonly Token[];
  /** The first literal, comment or rule that is never closed. */
  readonly unclosed: Token | undefined;
}

const SECTIONS = new Set(['meta', 'strings', 'condition']);

/** Groups `name = value ...` runs. */
function assignments(tokens: readonly Token[], nameKind: Token['kind']): [string, Token[]][] {
  const found: [string, Token[]][] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    if (token.kind === nameKind && tokens[at + 1]?.text === '=') {
      found.push([token.text, []]);
      at++;
    } else {
      found.at(-1)?.[1].push(token);
    }
  }
  return found.filter(([, value]) => value.length > 0);
}

function toPattern([name, value]: [string, Token[]]): Pattern {
  const kept = value.filter((token) => token.text !== 'private');
  return {
    name,
    definition: kept.map((token) => token.text).join(' '),
    isPrivate: kept.length < value.length,
    end: (value.at(-1) as Token).end,
  };
}

function toMetadata([key, value]: [string, Token[]]): [string, string] {
  return [
    key.toLowerCase(),
    value.map((token) => (token.kind === 'string' ? stringValue(token) : token.text)).join(''),
  ];
}

/** `source` is the text of one `rule` statement. */
export function parseRule(source: string): ParsedRule {
  const tokens = [...tokenize(source)];
  const nameAt = tokens.findIndex((token) => token.text === 'rule') + 1;
  const modifiers = tokens.slice(0, nameAt).map((token) => token.text);
  const isClosed = tokens.at(-1)?.text === '}';
  const header: Token[] = [];
  const sections: Record<string, Token[]> = {};
  let section = header;
  for (let at = nameAt + 1; at < tokens.length - Number(isClosed); at++) {
    const token = tokens[at] as Token;
    if (SECTIONS.has(token.text) && tokens[at + 1]?.text === ':') {
      section = [];
      sections[token.text] = section;
      at++;
    } else {
      section.push(token);
    }
  }
  return {
    source,
    name: tokens[nameAt]?.text ?? '',
    nameEnd: tokens[nameAt]?.end ?? 0,
    isPrivate: modifiers.includes('private'),
    isGlobal: modifiers.includes('global'),
    tags: header.filter((token) => token.kind === 'word').map((token) => token.text),
    metadata: assignments(sections.meta ?? [], 'word').map(toMetadata),
    patterns: assignments(sections.strings ?? [], 'pattern').map(toPattern),
    condition: sections.condition ?? [],
    unclosed: tokens.find((token) => token.kind === 'broken') ?? (isClosed ? undefined : tokens.at(-1)),
  };
}

/** The bare names in the condition: keywords, variables and other rules alike. */
export function findReferences({ condition }: ParsedRule): Reference[] {
  return condition.flatMap((token, at) => {
    const next = condition[at + 1];
    if (token.kind !== 'word' || condition[at - 1]?.text === '.' || next?.text === '.') return [];
    const isWildcard = next?.text === '*' && [',', ')'].includes(condition[at + 2]?.text ?? '');
    return [isWildcard ? { text: `${token.text}*`, start: token.start, end: next.end } : token];
  });
}

/** The names before a dot: modules and loop variables. */
export function findQualifiers({ condition }: ParsedRule): string[] {
  const qualifiers = condition.filter(
    (token, at) => token.kind === 'word' && condition[at + 1]?.text === '.' && condition[at - 1]?.text !== '.',
  );
  return [...new Set(qualifiers.map((token) => token.text))];
}
