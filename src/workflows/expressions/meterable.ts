// Which parts of JSONata can be metered: those whose work between two terms is proportional to the terms' values.
// Whatever these lists do not know cannot be.
import { type Term, termsIn } from './syntax.js';

const words = (text: string): Set<unknown> => new Set(text.split(/\s+/));

/** No pattern, wildcard, transform or partial application. A list of terms has no type. */
const TYPES = words(
  'apply binary bind block condition filter function lambda name number path sort string template unary value variable',
).add(undefined);

/** Joins multiply lists without evaluating a term, and a signature is matched by a pattern. */
const UNMETERED_KEYS = ['tuple', 'focus', 'index', 'ancestor', 'signature'];
/** The most that `$map` and `$reduce` pass. */
const MAX_PARAMETERS = 4;

/** Their time and result are proportional to their arguments, apart from the calls of a lambda. */
const LINEAR_FUNCTIONS = words(
  `abs append assert average base64decode base64encode boolean ceil count decodeUrl decodeUrlComponent each encodeUrl
   encodeUrlComponent error exists filter floor keys length lookup lowercase map max merge millis min not number power
   random reduce reverse round sift single sqrt string substring sum trim type uppercase`,
);
/** The same while their last argument is a short text. */
const SEARCHES = words('contains join split substringAfter substringBefore');
const MAX_SOUGHT_CHARS = 32;

const isShortText = (term: Term | undefined): boolean =>
  term?.type === 'string' && String(term.value).length <= MAX_SOUGHT_CHARS;

export const isMeterable = (tree: Term): boolean =>
  termsIn(tree).every(
    (term) =>
      TYPES.has(term.type) &&
      !(term.type === 'binary' && term.value === '..') &&
      !(term.type === 'lambda' && (term.arguments?.length ?? 0) > MAX_PARAMETERS) &&
      UNMETERED_KEYS.every((key) => term[key] === undefined),
  );

/** For a built-in function, by its name and the arguments that are written out. */
export function isLinearCall(name: unknown, values: readonly Term[]): boolean {
  // With an argument, $now formats by a picture of any width.
  if (name === 'now') return values.length === 0;
  if (name === 'sort') return values.at(-1)?.type === 'lambda';
  if (name === 'replace') return isShortText(values.at(-1)) && isShortText(values.at(-2));
  return SEARCHES.has(name) ? isShortText(values.at(-1)) : LINEAR_FUNCTIONS.has(name);
}
