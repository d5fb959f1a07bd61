// The made-up values in a manual's sample code. Anywhere else the same value may be somebody's weak password.
import type { TextRange } from '../text/text-view.js';

const WORDS =
  'pass(?:word|wd|phrase|code)?|pwd|secret|s3cr[e3]t|pa\\$\\$word|hunter2|asdf|abc(?:def?)?|xyz|foo|bar|baz|hello|world|keyboard|cat|shh+|user|test|demo|sample|example|my|some|a|the|super|top|very|strong|secure|new|old|db|api|key|token';
const COUNTING = '0?1(?:2(?:3(?:4(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?)?)?)?|456|789|42';
const PART = new RegExp(`${WORDS}|${COUNTING}|[ _.:!-]`, 'gi');
/** A generated key may hold a run such as 123456 or aaa by chance, but is never mostly made of them. */
const MIN_SHARE_IN_RUNS = 0.6;
/** Those that payment providers publish for tests. */
const TEST_CARD = /^(?:(?:4242){4}|41{15}|5{12}4444|378282246310005|4012888888881881)$/;
const SAYS_SO = /^(?=[a-z ]+$).*\b(?:password|secret|example)\b/i;
const MAX_EXAMPLE_CHARS = 128;

const FENCE = '```';
const HEADING = /(?:^|\n|\\n)#{1,6} \S/;
const BLOCK_REACH_CHARS = 3000;

function isMostlyRuns(value: string): boolean {
  const codes = Array.from(value.toLowerCase().replace(/[^a-z\d]/g, ''), (character) => character.charCodeAt(0));
  const inRuns = new Set<number>();
  for (let at = 2; at < codes.length; at++) {
    const [a, b, c] = codes.slice(at - 2, at + 1) as [number, number, number];
    if (b - a === c - b && Math.abs(b - a) <= 1) for (const back of [0, 1, 2]) inRuns.add(at - back);
  }
  return inRuns.size > MIN_SHARE_IN_RUNS * codes.length;
}

const isStockWords = (value: string): boolean => value !== '' && value.replace(PART, '') === '';

function looksMadeUp(value: string): boolean {
  if (value.length > MAX_EXAMPLE_CHARS) return false;
  if (TEST_CARD.test(value.replace(/[ -]/g, '')) || isStockWords(value) || value.includes('EXAMPLE')) return true;
  const decoded = Buffer.from(value, 'base64').toString();
  return /[a-z]/i.test(value) && (isMostlyRuns(value) || isStockWords(decoded) || SAYS_SO.test(decoded));
}

/** In a document with code blocks, tells whether a range is an example: a value among them that looks made up. */
export function exampleTester(text: string): ((range: TextRange) => boolean) | undefined {
  if (!text.includes(FENCE) || !HEADING.test(text)) return undefined;
  return ({ start, end }) =>
    looksMadeUp(text.slice(start, end)) &&
    text.slice(Math.max(0, start - BLOCK_REACH_CHARS), start).includes(FENCE) &&
    text.slice(end, end + BLOCK_REACH_CHARS).includes(FENCE);
}
