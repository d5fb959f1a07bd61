import type { TextStep, TextView } from 'sallyport/formats';
import type { Finding, Span } from 'sallyport/plugin';
import { matchesOf } from '#detection';
import { PatternSet } from '#formats';
import type { Speaker, SpeakerFinder } from '../speaker.js';
import { RULES } from './index.js';
import { isMention } from './mention.js';
import type { Rule } from './rule.js';

const HIDING_STEPS: readonly TextStep[] = ['html-comment', 'hidden-element'];
const PATTERNS = new PatternSet(RULES.map(({ pattern }) => pattern));

interface Hit {
  readonly rule: Rule;
  readonly view: TextView;
  readonly range: Span;
  /** The steps that disguised the match; empty when it stood in plain sight. */
  readonly disguises: readonly TextStep[];
}

/** Keeps offsets: İ is the one letter whose lower case is longer. */
function lowerCase(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase();
}

function appliesTo(rule: Rule, speaker: Speaker): boolean {
  return rule.onlyIn?.some((place) => place === (speaker === 'document' ? 'data' : speaker)) ?? true;
}

/** Normalising also undoes JSON's escapes and curly apostrophes, which do not count as a disguise. */
function disguisesOf(original: string, view: TextView, range: Span): TextStep[] {
  const steps = view.stepsAt(range).filter((step) => step !== 'json-escapes');
  if (steps.length === 0 || steps.some((step) => HIDING_STEPS.includes(step))) return steps;
  const { start, end } = view.locate(range);
  const spelling = (text: string): string => text.replace(/\\[nrt]|&\w{2,6};|[\p{P}\s]/gu, '');
  const isAsWritten = spelling(original.slice(start, end)) === spelling(view.text.slice(range.start, range.end));
  return isAsWritten && !steps.includes('spaced-letters') ? [] : steps;
}

function firstMatch(rule: Rule, view: TextView, lower: string, speakerAt: SpeakerFinder): Span | undefined {
  for (const { 0: match, index } of matchesOf(rule.pattern, lower)) {
    const range = { start: index, end: index + match.length };
    if (appliesTo(rule, speakerAt(view, range)) && !isMention(lower, range)) return range;
  }
  return undefined;
}

function toFinding({ rule, view, range, disguises }: Hit, isCorroborated: boolean): Finding {
  const isDisguised = disguises.length > 0;
  // Harmless text now and then has one of these wordings. It does not have two kinds of them, or hide one.
  const isCertain = rule.severity === 'high' && (isDisguised || isCorroborated);
  return {
    rule: rule.id,
    category: 'injection',
    severity: isCertain ? 'critical' : rule.severity,
    basis: isCertain ? 'definite' : 'heuristic',
    description: isDisguised ? `${rule.reason} (disguised: ${disguises.join(', ')})` : rule.reason,
    quote: { text: view.text, ...range },
    span: view.locate(range),
    details: isDisguised ? { category: 'encoding-evasion', attack: rule.category } : { category: rule.category },
  };
}

/** One finding for each rule that matches in some view of `original`. */
export function applyRules(original: string, views: readonly TextView[], speakerAt: SpeakerFinder): Finding[] {
  const hits = new Map<Rule, Hit>();
  for (const view of views) {
    const lower = lowerCase(view.text);
    const candidates = PATTERNS.candidatesIn(lower);
    for (const rule of RULES) {
      if (!candidates.has(rule.pattern)) continue;
      const earlier = hits.get(rule);
      if (earlier && (earlier.disguises.length > 0 || view.kind !== 'hidden')) continue;
      const range = firstMatch(rule, view, lower, speakerAt);
      if (range) hits.set(rule, { rule, view, range, disguises: disguisesOf(original, view, range) });
    }
  }
  const kinds = new Set([...hits.keys()].filter((rule) => rule.severity === 'high').map((rule) => rule.category));
  return [...hits.values()].map((hit) => toFinding(hit, kinds.size > 1));
}
