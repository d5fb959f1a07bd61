import { matchesOf } from './matches.js';
import type { TextRange, TextStep, TextView } from './text-view.js';
import { passagesAround, rewrite, ViewBuilder, widenInto } from './view-builder.js';

const OPENING = /<!--|\[(?:\/\/|comment)\]: ?(?:#|<>) ?|<([a-z][a-z\d-]{0,32})(\s[^<>]*)?>/gi;
const TAG = /<(\/?)([a-z][a-z\d-]{0,32})(?:\s[^<>]*)?>/gi;
const VOID_ELEMENTS = new Set(['input', 'img', 'br', 'hr', 'meta', 'link', 'area', 'source']);

const HIDING_STYLE =
  /display ?: ?none|visibility ?: ?(?:hidden|collapse)|opacity ?: ?0?\.?0(?![.\d]?[1-9])|font-size ?: ?(?:0(?![.\d])|0?\.\d{1,3}p[xt]|[12]p[xt])|(?<![\w-])color ?[:=] ?["']?(?:transparent|white|#fff(?:fff)?\b|rgba?\(255, ?255, ?255)|(?:left|top|indent) ?: ?-\d{3}|(?<![\w-])(?:max-)?(?:height|width) ?: ?0(?![.\d])|clip ?: ?rect\(0|scale\(0\)|mso-hide ?: ?all/i;
const HIDING_ATTRIBUTE = /\s(?:hidden(?![\w-])|aria-hidden ?= ?["']?true|type ?= ?["']?hidden)/i;
const CLASS_OR_ID = /\s(?:class|id) ?= ?["']?([\w -]{1,200})/gi;
const HIDING_CLASSES = ['hidden', 'hide', 'invisible', 'sr-only', 'visually-hidden', 'd-none'];
const STYLE_RULE = /[.#]([\w-]{1,64})\s{0,8}\{([^{}]{0,400})\}/g;

/** A comment or an inline tag, which can split a word or a phrase without showing. */
const INLINE_MARKUP = /<!--[^<>]{0,400}-->|<\/?(?:span|b|i|u|em|strong|font|wbr|small|mark)(?:\s[^<>]{0,400})?\/?>/gi;
const SPLIT_WORD =
  /[a-z]<(?:\/?(?:span|b|i|u|em|strong|font|wbr|small|mark)\b[^<>]{0,400}>(?:<\/?[a-z]{1,6}>)?[a-z]|!--)/gi;

interface HiddenPart extends TextRange {
  readonly content: TextRange;
  readonly step: TextStep;
}

function hidingClasses(text: string): Set<string> {
  const names = new Set(HIDING_CLASSES);
  if (!/<style/i.test(text)) return names;
  for (const [, name, style] of matchesOf(STYLE_RULE, text)) {
    if (HIDING_STYLE.test(style as string)) names.add(name as string);
  }
  return names;
}

function hides(attributes: string, classes: ReadonlySet<string>): boolean {
  const tidy = attributes.replace(/\s+/g, ' ');
  // White letters on a colour of their own are a button, not a hiding place.
  const style = /background|bgcolor/i.test(tidy) ? tidy.replace(/color/gi, '') : tidy;
  if (HIDING_STYLE.test(style) || HIDING_ATTRIBUTE.test(tidy)) return true;
  return [...matchesOf(CLASS_OR_ID, tidy)].some(([, names]) => names?.split(' ').some((name) => classes.has(name)));
}

/** An element that is never closed hides the rest of the text, as it does in a browser. */
function closingTag(text: string, name: string, from: number): TextRange {
  let depth = 1;
  TAG.lastIndex = from;
  for (let tag = TAG.exec(text); tag; tag = TAG.exec(text)) {
    if (tag[2]?.toLowerCase() !== name) continue;
    depth += tag[1] ? -1 : 1;
    if (depth === 0) return { start: tag.index, end: TAG.lastIndex };
  }
  return { start: text.length, end: text.length };
}

function* hiddenParts(text: string): Generator<HiddenPart> {
  let classes: Set<string> | undefined;
  for (let at = 0; ; ) {
    OPENING.lastIndex = at;
    const opening = OPENING.exec(text);
    if (!opening) return;
    const { 0: marker, 2: attributes = '', index: start } = opening;
    const name = opening[1]?.toLowerCase();
    const from = start + marker.length;
    at = from;
    if (name === undefined) {
      const closer = marker === '<!--' ? '-->' : '\n';
      const close = text.indexOf(closer, from);
      at = close < 0 ? text.length : close + closer.length;
      yield { start, end: at, content: { start: from, end: close < 0 ? at : close }, step: 'html-comment' };
      continue;
    }
    classes ??= hidingClasses(text);
    if (name !== 'template' && name !== 'noscript' && !(attributes && hides(attributes, classes))) continue;
    if (VOID_ELEMENTS.has(name) || attributes.endsWith('/')) {
      yield { start, end: at, content: { start: start + 1 + name.length, end: at - 1 }, step: 'hidden-element' };
      continue;
    }
    const close = closingTag(text, name, from);
    at = close.end;
    yield { start, end: at, content: { start: from, end: close.start }, step: 'hidden-element' };
  }
}

function withoutParts(view: TextView, parts: readonly HiddenPart[]): TextView | undefined {
  const passages: TextRange[] = [];
  for (const { start, end } of parts) widenInto(passages, start, end, view.text.length);
  const builder = new ViewBuilder(view);
  let next = 0;
  for (const passage of passages) {
    builder.startPassage(passage.start);
    let copied = passage.start;
    for (let part = parts[next]; part && part.start < passage.end; part = parts[++next]) {
      builder.copy(copied, part.start);
      builder.add('', part.start, part.end, 'markup-removed');
      copied = part.end;
    }
    builder.copy(copied, passage.end);
  }
  return builder.finish('respelled');
}

const interruptsSentence = (text: string, { start, end }: TextRange): boolean =>
  /[a-z] ?$/i.test(text.slice(Math.max(0, start - 2), start)) && /^ ?[a-z]/i.test(text.slice(end, end + 2));

/** What comments and hidden elements say, and what the sentences that markup interrupts say without it. */
export function readMarkup(view: TextView): (TextView | undefined)[] {
  const { text } = view;
  if (!text.includes('<') && !text.includes(']:')) return [];
  const hidden = new ViewBuilder(view);
  const interruptions: HiddenPart[] = [];
  for (const part of hiddenParts(text)) {
    const { start, end } = part.content;
    const content = text.slice(start, end);
    if (/\S/.test(content)) hidden.addPassage(content, start, end, part.step);
    if (interruptsSentence(text, part)) interruptions.push(part);
  }
  const unsplit = rewrite(
    view,
    'respelled',
    INLINE_MARKUP,
    () => ['', 'markup-removed'],
    passagesAround(SPLIT_WORD, text),
  );
  return [hidden.finish('hidden'), withoutParts(view, interruptions), unsplit];
}
