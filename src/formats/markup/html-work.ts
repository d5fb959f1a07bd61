// How much work the tree of an HTML page may take to build, and how much it can take at most.

export interface HtmlWork {
  /** How many elements are opened in all, and how many are open at once. */
  readonly elements: number;
  readonly depth: number;
  /** The open elements at each end tag, added up. */
  readonly steps: number;
}

/** A generated page that never closes its tags has tens of thousands open. */
const MAX_OPEN_ELEMENTS = 250_000;
/** A browser opens unclosed formatting elements again in every paragraph, so a page can make more than it has tags. */
const MAX_ELEMENTS_BEYOND_LENGTH = 1_000_000;

/** An end tag may cost a step for each open element. Ordinary pages take less than one a character. */
const STEPS_PER_CHARACTER = 64;
const BASE_STEPS = 300_000_000;

export const limitsFor = ({ length }: string): HtmlWork => ({
  elements: length + MAX_ELEMENTS_BEYOND_LENGTH,
  depth: MAX_OPEN_ELEMENTS,
  steps: length * STEPS_PER_CHARACTER + BASE_STEPS,
});

/** Whatever may be a tag. The last group is set when it is plain where the tag ends. */
const TAG = /<(\/?)([a-z]{0,8})((?: [\w-]{1,32}="[^"<>]{0,512}"){0,8}>)?/gi;
/** The formatting elements, and the one that most often stands inside them. */
const INLINE = new Set('a b big code em font i nobr s small strike strong tt u span'.split(' '));
const MAX_INLINE_DEPTH = 8;
/** Each of these may open two more, such as a cell its row and the table's body. */
const TABLE_PARTS = new Set(['td', 'th', 'tr', 'col']);
/** `html`, `head` or `body`, and the element that a stray `</p>` or `</br>` makes. */
const IMPLIED_DEPTH = 4;
/** Above what one tag implies, with the copies that mend its misnesting. */
const ELEMENTS_PER_TAG = 16;

/** Bounds the work from above without tokenising, and so takes what only looks like a tag for one. */
export function mostWorkFor(markup: string): HtmlWork {
  let elements = ELEMENTS_PER_TAG;
  let depth = IMPLIED_DEPTH;
  let steps = 0;
  // An inline element is surely closed by its end tag if only others like it lie between. The rest may be opened again.
  const inline: string[] = [];
  let unclosed = 0;
  TAG.lastIndex = 0;
  for (let tag = TAG.exec(markup); tag; tag = TAG.exec(markup)) {
    const isEnd = tag[1] === '/';
    const name = (tag[2] as string).toLowerCase();
    const isPlain = tag[3] !== undefined;
    if (isEnd) steps += depth;
    else depth += TABLE_PARTS.has(name) ? 3 : 1;
    const opensInline = !isEnd && INLINE.has(name);
    if (opensInline) inline.push(name);
    elements += ELEMENTS_PER_TAG + 2 * (unclosed + inline.length);
    if (isPlain && isEnd && inline.at(-1) === name) inline.pop();
    else if (!isPlain || !opensInline || inline.length > MAX_INLINE_DEPTH) {
      while (inline.length > 0) if (inline.pop() !== 'span') unclosed++;
    }
  }
  return { elements, depth, steps };
}

/** True only of a page that `walkHtml` reads to its end. */
export function isSurelyWhole(markup: string): boolean {
  const most = mostWorkFor(markup);
  const limits = limitsFor(markup);
  return most.elements <= limits.elements && most.depth < limits.depth && most.steps <= limits.steps;
}
