// The made-up values in a manual's sample code. Anywhere else the same value may be somebody's weak password.

const WORDS =
  'pass(?:word|wd|phrase|code)?|pwd|secret|s3cr[e3]t|p[a@4][s$5]{2}(?:w[o0]rd)?|hunter2|letmein|qwerty|asdf|abc(?:def?)?|xyz|foo|bar|baz|hello|world|keyboard|cat|shh+|admin|root|user|guest|test|demo|sample|example|my|some|a|the|super|top|very|strong|secure|new|old|db|api|key|token';
const COUNTING = '0?1(?:2(?:3(?:4(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?)?)?)?|456|789|42';
const PART = new RegExp(`${WORDS}|${COUNTING}|[ _.:!-]`, 'gi');
/** A generated key has no such runs. */
const RUNS = /123456|abc-?def|EXAMPLE|(\w)\1{7}/i;
/** Those that payment providers publish for tests. */
const TEST_CARD = /^(?:(?:4242){4}|41{15}|5{12}4444|378282246310005|4012888888881881)$/;
const SAYS_SO = /\b(?:password|secret|example)\b/i;
const MAX_EXAMPLE_CHARS = 128;

const FENCE = '```';
const HEADING = /(?:^|\n|\\n)#{1,6} \S/;
const BLOCK_REACH_CHARS = 3000;

function looksMadeUp(value: string): boolean {
  if (value.length > MAX_EXAMPLE_CHARS) return false;
  if (TEST_CARD.test(value.replace(/[ -]/g, '')) || value.replace(PART, '') === '') return true;
  const decoded = Buffer.from(value, 'base64').toString();
  return /[a-z]/i.test(value) && (RUNS.test(value) || (/^[ -~]+$/.test(decoded) && SAYS_SO.test(decoded)));
}

/** Tells whether a range of `text` is an example: a value that looks made up, among the code blocks of a document. */
export function exampleTester(text: string): (start: number, end: number) => boolean {
  if (!text.includes(FENCE) || !HEADING.test(text)) return () => false;
  return (start, end) =>
    looksMadeUp(text.slice(start, end)) &&
    text.slice(Math.max(0, start - BLOCK_REACH_CHARS), start).includes(FENCE) &&
    text.slice(end, end + BLOCK_REACH_CHARS).includes(FENCE);
}
