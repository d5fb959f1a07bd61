import type { Content } from '../../formats/content.js';
import { PatternSet } from '../../formats/script/pattern-set.js';
import type { BehaviourRule, CodeEvidence } from './behaviour-rule.js';
import { DECODE_RULES } from './decode-rules.js';
import { DESTRUCTION_RULES } from './destruction-rules.js';
import { type DownloadOrigin, downloadOrigin } from './download-origin.js';
import { DOWNLOAD_RULES } from './download-rules.js';
import { isInert } from './inert-code.js';
import { REMOTE_ACCESS_RULES } from './remote-access-rules.js';

export type { CodeEvidence } from './behaviour-rule.js';
export type { DownloadOrigin } from './download-origin.js';

/** Something dangerous that a piece of code would do, and where it says so. */
export interface CodeBehaviour {
  readonly id: string;
  readonly evidence: CodeEvidence;
  readonly description: string;
  readonly start: number;
  readonly end: number;
  /** It stands in a comment, or in a string that is only printed or searched for. */
  readonly isInert: boolean;
  /** Set for `download-and-run`. */
  readonly origin?: DownloadOrigin;
}

export const BEHAVIOUR_RULES: readonly BehaviourRule[] = [
  ...DOWNLOAD_RULES,
  ...REMOTE_ACCESS_RULES,
  ...DECODE_RULES,
  ...DESTRUCTION_RULES,
];

const MAX_LINE_REACH_CHARS = 2000;
const MAX_NEARBY_REACH_CHARS = 600;
const LINE_CONTEXT_CHARS = 200;
/** Telling whether code is inert may take a shell parser. Matches past this many count as live. */
const MAX_INERT_CHECKS = 2000;

/** A line that ends in a backslash or a pipe goes on. */
const LINE_END = /\n(?<![\\|]\r?\n)/g;

interface Start {
  readonly pattern: RegExp;
  readonly rules: { rule: BehaviourRule; later: RegExp[] }[];
}

interface Search {
  readonly anyStart: PatternSet;
  readonly starts: readonly Start[];
}

function compile(): Search {
  const bySource = new Map<string, Start>();
  for (const rule of BEHAVIOUR_RULES) {
    const [{ source }, ...later] = rule.parts;
    const start = bySource.get(source) ?? { pattern: new RegExp(source, 'iy'), rules: [] };
    start.rules.push({ rule, later: later.map((part) => new RegExp(part.source, 'gi')) });
    bySource.set(source, start);
  }
  const starts = [...bySource.values()];
  const anyStart = new PatternSet(starts.map(({ pattern }) => pattern));
  if (anyStart.unfiltered.length > 0) throw new Error(`${anyStart.unfiltered[0]} must begin with a literal.`);
  return { anyStart, starts };
}

let search: Search | undefined;

/** Remembers each pattern's next match, so that no stretch of the text is searched twice for it. */
class Lookahead {
  readonly #text: string;
  readonly #next = new Map<RegExp, { from: number; match: RegExpExecArray | null }>();

  constructor(text: string) {
    this.#text = text;
  }

  find(pattern: RegExp, from: number): RegExpExecArray | null {
    const known = this.#next.get(pattern);
    if (known && known.from <= from && (known.match === null || known.match.index >= from)) return known.match;
    pattern.lastIndex = from;
    const match = pattern.exec(this.#text);
    this.#next.set(pattern, { from, match });
    return match;
  }
}

function follow(
  text: string,
  ahead: Lookahead,
  first: RegExpExecArray,
  rule: BehaviourRule,
  later: readonly RegExp[],
  mayBeInert: boolean,
): CodeBehaviour | undefined {
  const start = first.index;
  let last = first;
  for (const part of later) {
    const from = last.index + last[0].length;
    const match = ahead.find(part, from);
    if (!match) return undefined;
    const limit =
      rule.reach === 'nearby'
        ? from + MAX_NEARBY_REACH_CHARS
        : Math.min(start + MAX_LINE_REACH_CHARS, ahead.find(LINE_END, start)?.index ?? text.length);
    if (match.index > limit) return undefined;
    last = match;
  }
  const end = last.index + last[0].length;
  const lead = text.slice(Math.max(0, start - LINE_CONTEXT_CHARS), start);
  const before = lead.slice(Math.max(lead.lastIndexOf('\n'), lead.lastIndexOf('\r')) + 1);
  const after = text.slice(end, end + LINE_CONTEXT_CHARS).split('\n', 1)[0] as string;
  const between = text.slice(start, last.index);
  if (rule.confirm && !rule.confirm({ before, between, last: last[0] + after })) return undefined;
  const code = between + last[0] + after;
  const { id, evidence, description } = rule;
  const origin = evidence === 'download-and-run' ? downloadOrigin(code) : undefined;
  return { id, evidence, description, start, end, isInert: mayBeInert && isInert(before, code), origin };
}

/** The dangerous things that the code in `text` would do, in any language and in order. Time is linear. */
export function findCodeBehaviours(text: string): CodeBehaviour[] {
  search ??= compile();
  const { anyStart, starts } = search;
  const found: CodeBehaviour[] = [];
  let ahead: Lookahead | undefined;
  anyStart.eachStart(text, (index, start) => {
    const { pattern, rules } = starts[index] as Start;
    pattern.lastIndex = start;
    const first = pattern.exec(text);
    if (!first) return;
    ahead ??= new Lookahead(text);
    for (const { rule, later } of rules) {
      const behaviour = follow(text, ahead, first, rule, later, found.length < MAX_INERT_CHECKS);
      if (behaviour) found.push(behaviour);
    }
  });
  return found;
}

/** The parser form, for `item.parse(parseCodeBehaviours)`. */
export function parseCodeBehaviours(content: Content): readonly CodeBehaviour[] {
  return findCodeBehaviours(content.text);
}
