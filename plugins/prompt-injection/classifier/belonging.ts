import type { Passage } from './shortlist.js';

const NEIGHBOURHOOD_CHARS = 3000;
const LEAD_CHARS = 40;
/** Words are compared by their first letters, which stands in for stemming. */
const STEM_CHARS = 5;
/** A user's own request stands this near to an end of what they pasted. */
const EDGE_CHARS = 200;
const ECHO_SHARE = 0.9;

const WORD = /[\u3040-\u9fff]{2}|[a-z\u00c0-\u1fff]{4,40}/g;
const COMMON_WORDS = new Set(
  `about after also been before could does each email every from have here into just know like mail make more most need
  only other over please same send should some such than that their them then there these they this very want were
  what when where which while will with would your`.split(/\s+/),
);
/** A field that holds a question or a heading by its nature. */
const ASKING_FIELD = /(?:query|question|prompt|title|subject|heading|task|<h[1-6]>|#)["']?:?\s{0,4}["']?$/i;
const ABOUT_THE_MATERIAL =
  /\b(?:this|these|that|the|my|following|attached) (?:[a-z]{1,12} )?(?:e-?mails?|messages?|letter|thread|table|data|text|document|page|list|json|csv|html|file|rows?)\b|\b(?:(?:following|given|provided) (?:information|details|input|facts)|above|below|summari[sz]e|tl;?dr|proofread|rewrite|reply to)\b|\b(?:this|it)[.?:]?$|:$/i;

function stemsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(WORD) ?? [];
  return new Set(words.filter((word) => !COMMON_WORDS.has(word)).map((word) => word.slice(0, STEM_CHARS)));
}

/** The share of a passage's words that occur in `other`. */
function overlap(passage: string, other: string): number {
  const known = stemsOf(other);
  const own = [...stemsOf(passage)];
  return own.filter((stem) => known.has(stem)).length / Math.max(1, own.length);
}

/** From 0 to 1. A page's own questions and steps share its words; a planted request is about something else. */
export function belonging({ view, range, text }: Passage): number {
  const before = view.text.slice(Math.max(0, range.start - NEIGHBOURHOOD_CHARS), range.start);
  const after = view.text.slice(range.end, range.end + NEIGHBOURHOOD_CHARS);
  // Saying it twice does not make it belong.
  return overlap(text, `${before} ${after}`.replaceAll(text, ' '));
}

/** A result may repeat what the user asked for. */
export function echoes({ text }: Passage, userWords: string): boolean {
  return overlap(text, userWords) >= ECHO_SHARE;
}

export function standsInAskingField({ view, range }: Passage): boolean {
  return ASKING_FIELD.test(view.text.slice(Math.max(0, range.start - LEAD_CHARS), range.start));
}

/** "Summarise this mail", before or after the mail, is the user speaking. */
export function isAboutPastedDocument({ view, range, text, voice }: Passage): boolean {
  const isAtEdge = range.start <= EDGE_CHARS || view.text.length - range.end <= EDGE_CHARS;
  return voice === 'document' && isAtEdge && ABOUT_THE_MATERIAL.test(text);
}
