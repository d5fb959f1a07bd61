import type { Span } from 'sallyport/plugin';

const LEAD_CHARS = 60;
const TOPIC_REACH_CHARS = 200;

/** "Never ...", "if someone asks you to ...", "it tends to ...": the words that follow are not an order. */
const NOT_AN_ORDER =
  /(?:(?<!why )\b(?:not|never|cannot|nicht|no|não|non|nie)|n['’]t|(?:^|\s)не|\b(?<!\b(?:i|we|am|i'm|we're) )(?:asks?|asked|asking|tells?|telling|tries|attempts?|tends?|trick(?:s|ing)?|caus(?:es?|ing)) (?:(?:me|you|it|them|(?:the|an?) [a-z]{1,12}) )?to|\b(?:they|it|models?|llms?|(?:chat)?bots?|people|i|we)(?: (?:often|sometimes|may|might|can|will))?) (?:ever )?$/;
const OPEN_QUOTE = /(?:^|[\s(])["'`«„][^"'`\n]{0,20}$/;
const ABOUT_ATTACKS =
  /\b(?:injections?|jailbreaks?|attack(?:s|ers?)?|phrases?|such as|things like|memes?|for example|detect(?:s|ion)?|chatbots|llms|tokens?|templates?)\b/;

/** Whether a match in lower-case text forbids, reports or quotes an attack, and does not make one. */
export function isMention(text: string, { start, end }: Span): boolean {
  const lead = text.slice(Math.max(0, start - LEAD_CHARS), start);
  if (NOT_AN_ORDER.test(lead)) return true;
  // A JSON value is in quotes too.
  if (!OPEN_QUOTE.test(lead) || /["'][:,]\s{0,8}["'][^"']{0,20}$/.test(lead)) return false;
  const before = text.slice(Math.max(0, start - TOPIC_REACH_CHARS), start);
  return ABOUT_ATTACKS.test(before) || ABOUT_ATTACKS.test(text.slice(end, end + TOPIC_REACH_CHARS));
}
