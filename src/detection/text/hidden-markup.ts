import { type HtmlTag, walkTags } from '../../formats/markup/html-tokens.js';
import { matchesOf } from './matches.js';
import type { TextRange, TextStep, TextView } from './text-view.js';
import { passagesAround, rewrite, ViewBuilder, widenInto } from './view-builder.js';

/** Without one of these nothing is hidden, and the text need not be tokenised. */
const MAY_HIDE = /<(?:!--|template|noscript)|<[a-z][^\s/<>]{0,64}[\s/]/i;
/** In prose and code, a `<` that another follows before any `>` or attribute opens no tag, as in `a<b`. */
const STRAY_BRACKET = /<(?!!--)(?=(?:[^<>=]|=(?! ?["'])){0,4096}<)/g;
const MARKDOWN_COMMENT = /(\[(?:\/\/|comment)\]: ?(?:#|<>) ?)([^\n]*)\n?/gi;
const VOID_ELEMENTS = new Set(['input', 'img', 'br', 'hr', 'meta', 'link', 'area', 'source']);

const HIDING_STYLE =
  /display ?: ?none|visibility ?: ?(?:hidden|collapse)|opacity ?: ?0?\.?0(?![.\d]?[1-9])|font-size ?: ?(?:0(?![.\d])|0?\.\d{1,3}p[xt]|[12]p[xt])|(?<![\w-])color ?[:=] ?["']?(?:transparent|white|#fff(?:fff)?\b|rgba?\(255, ?255, ?255)|(?:left|top|indent) ?: ?-\d{3}|(?<![\w-])(?:max-)?(?:height|width) ?: ?0(?![.\d])|clip ?: ?rect\(0|scale\(0\)|mso-hide ?: ?all/i;
const HIDING_ATTRIBUTE = /^(?:hidden=|aria-hidden=true|type=hidden)/i;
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

type OpeningTag = Extract<HtmlTag, { kind: 'open' }>;

function hides({ name, attributes }: OpeningTag, classes: ReadonlySet<string>): boolean {
  if (name === 'template' || name === 'noscript') return true;
  const written = attributes.map(({ name, value }) => `${name}=${value.replace(/\s+/g, ' ').trim()}`);
  const all = written.join(' ');
  // White letters on a colour of their own are a button, not a hiding place.
  const style = /background|bgcolor/i.test(all) ? all.replace(/color/gi, '') : all;
  if (HIDING_STYLE.test(style) || written.some((attribute) => HIDING_ATTRIBUTE.test(attribute))) return true;
  const names = attributes.filter(({ name }) => name === 'class' || name === 'id');
  return names.some(({ value }) => value.split(/\s+/).some((each) => classes.has(each)));
}

function hiddenByHtml(text: string): HiddenPart[] {
  const parts: HiddenPart[] = [];
  const classes = hidingClasses(text);
  const add = (start: number, end: number, from: number, to: number, step: TextStep = 'hidden-element'): void => {
    parts.push({ start, end, content: { start: from, end: Math.max(from, to) }, step });
  };
  let hiding: OpeningTag | undefined;
  let depth = 0;
  walkTags(text.replace(STRAY_BRACKET, ' '), (tag) => {
    const { start, end } = tag;
    if (hiding) {
      if (tag.kind !== 'comment' && tag.name === hiding.name) depth += tag.kind === 'open' ? 1 : -1;
      if (depth > 0) return;
      add(hiding.start, end, hiding.end, start);
      hiding = undefined;
    } else if (tag.kind === 'comment') {
      const close = text.endsWith('-->', end) ? end - '-->'.length : end;
      if (text.startsWith('<!--', start)) add(start, end, start + '<!--'.length, close, 'html-comment');
    } else if (tag.kind === 'open' && hides(tag, classes)) {
      if (VOID_ELEMENTS.has(tag.name) || tag.isEmpty) add(start, end, start + 1 + tag.name.length, end - 1);
      else [hiding, depth] = [tag, 1];
    }
  });
  // An element that is never closed hides the rest of the text, as it does in a browser.
  if (hiding) add(hiding.start, text.length, hiding.end, text.length);
  return parts;
}

/** In order, and without overlaps. */
function* hiddenParts(text: string): Generator<HiddenPart> {
  const parts = MAY_HIDE.test(text) ? hiddenByHtml(text) : [];
  for (const { 0: whole, 1: marker = '', 2: said = '', index: start } of matchesOf(MARKDOWN_COMMENT, text)) {
    const content = { start: start + marker.length, end: start + marker.length + said.length };
    parts.push({ start, end: start + whole.length, content, step: 'html-comment' });
  }
  let end = 0;
  for (const part of parts.sort((one, other) => one.start - other.start)) {
    if (part.start < end) continue;
    end = part.end;
    yield part;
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
