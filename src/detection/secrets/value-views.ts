// Where in the views of a text a secret or a personal value may lie.
import type { NormalizedText } from '../text/normalize.js';
import type { TextRange, TextStep, TextView } from '../text/text-view.js';

/** Views that only repeat part of their parent. */
const REPEATS: readonly (TextStep | undefined)[] = ['html-comment', 'hidden-element'];
/** Respellings that leave keys and digits as they were. */
const FAITHFUL: readonly (TextStep | undefined)[] = ['spaced-letters', 'markup-removed'];
/** Between the parts of a value that these join lies text that is no part of it. */
const JOINING: readonly TextStep[] = ['stream-chunks', 'markup-removed'];

/** The views in which values read as they are meant. The plain one is first, since an escape can look like a letter. */
export function valueViews({ views, plain }: NormalizedText): TextView[] {
  const isFaithful = ({ kind, via }: TextView): boolean =>
    kind === 'respelled' ? FAITHFUL.includes(via.at(-1)) : !REPEATS.includes(via.at(-1));
  return [plain, ...views.filter((view) => view !== plain && isFaithful(view))];
}

/** The ranges of the original text that spell a range of a view. There are several when chunks or tags split it. */
export function locateParts(view: TextView, range: TextRange): TextRange[] {
  if (!view.via.some((step) => JOINING.includes(step))) return [view.locate(range)];
  const parts: TextRange[] = [];
  for (let at = range.start; at < range.end; at++) {
    const part = view.locate({ start: at, end: at + 1 });
    const last = parts.at(-1);
    if (last && part.start >= last.start && part.start <= last.end) {
      parts[parts.length - 1] = { start: last.start, end: Math.max(last.end, part.end) };
    } else if (part.end > part.start) parts.push(part);
  }
  return parts;
}
