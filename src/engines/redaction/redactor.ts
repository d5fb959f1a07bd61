// Makes a payload's redacted text from the values that engines have marked. docs/redaction.md is its guide.
import { createHash } from 'node:crypto';
import type { Redacted } from '../../base/scan-report.js';
import { valueViews } from '../../detection/secrets/value-views.js';
import { undoEscapes, undoQuotedPrintable } from '../../detection/text/escapes.js';
import { type NormalizedText, normalizeText, type TextView } from '../../detection/text/normalize.js';
import { originalView } from '../../detection/text/text-view.js';
import type { Redaction, Span } from '../../plugin/index.js';
import type { WalkItem } from '../item.js';
import { applyEdits, type Edit, fitToJson } from './json-edits.js';
import { Placeholders } from './placeholders.js';
import { ValueFinder } from './value-finder.js';

/** A shorter value, such as a card's code, is replaced only where an engine found it. */
const MIN_REPEATED_CHARS = 4;

/** These mark no values, and take most of a text's time. */
export const NOT_FOR_REDACTION = ['prompt-injection', 'tool-calls', 'code-extraction', 'answers'];
export const CANNOT_REPLACE = { problem: 'it holds a sensitive value in a form that cannot be replaced' };

interface Value {
  readonly type: string;
  readonly canonical: string;
}

/** The first part of a value takes its placeholder, and the others have no `value`. */
interface Part extends Span {
  readonly value?: Value;
}

/** Of parts that overlap, the longest names the placeholder. */
function merged(parts: Part[]): Part[] {
  const kept: Part[] = [];
  let longest = 0;
  for (const part of parts.sort((a, b) => a.start - b.start)) {
    const last = kept.at(-1);
    const length = part.value ? part.end - part.start : 0;
    if (!last || part.start >= last.end) {
      kept.push(part);
      longest = length;
      continue;
    }
    const value = length > longest ? part.value : last.value;
    kept[kept.length - 1] = { start: last.start, end: Math.max(last.end, part.end), value };
    longest = Math.max(longest, length);
  }
  return kept;
}

export class Redactor {
  /** The reading of the payload that is its text. */
  readonly #text: WalkItem | undefined;
  readonly #parts: Part[] = [];
  readonly #values = new Map<string, Value>();
  /** Values from other readings and from nested content, by the hash of the outermost item that holds them. */
  readonly #nested = new Map<string, Set<string>>();
  readonly #opened = new Set<string>();
  #wasSearched = false;

  constructor(root: WalkItem) {
    this.#text = root.readings.find(({ type, proposedBy }) => type.isText && proposedBy === 'bytes');
  }

  /** Told of each engine that has been through an item. */
  ran(engine: string, item: WalkItem): void {
    if (item.depth === 1) this.#opened.add(item.hash('sha256'));
    this.#wasSearched ||= engine === 'sensitive-data' && this.#isText(item);
  }

  mark(item: WalkItem, secret: string, { type, spans, canonical = secret }: Redaction): void {
    const value = this.#values.get(secret) ?? { type, canonical };
    this.#values.set(secret, value);
    if (this.#isText(item) && spans.length > 0) {
      this.#add(value, spans);
      return;
    }
    let outermost = item;
    while (outermost.parent?.parent) outermost = outermost.parent;
    const hash = outermost.hash('sha256');
    this.#nested.set(hash, (this.#nested.get(hash) ?? new Set<string>()).add(secret));
  }

  /** The values that a parser found in another reading or in nested content. */
  get nestedValues(): Set<string> {
    return new Set([...this.#nested.values()].flatMap((held) => [...held]));
  }

  /** Call it only when nothing was left unexamined. */
  finish(): Redacted {
    if (!this.#text) return { problem: 'it is not text' };
    if (!this.#wasSearched) return { problem: 'the engine sensitive-data did not read it' };
    const normalized = this.#text.parse(normalizeText);
    for (const file of normalized.files) {
      const hash = createHash('sha256').update(file.bytes).digest('hex');
      if (this.#nested.has(hash) || !this.#opened.has(hash)) this.#add({ type: 'file', canonical: hash }, [file]);
    }
    const secrets = [...this.#values.keys()].filter(({ length }) => length >= MIN_REPEATED_CHARS);
    const located = new Set<string>();
    for (const { index, spans } of secrets.length > 0
      ? new ValueFinder(secrets).findIn(this.#viewsOf(normalized))
      : []) {
      located.add(secrets[index] as string);
      this.#add(this.#values.get(secrets[index] as string) as Value, spans);
    }
    const files = new Set(this.#parts.flatMap(({ value }) => (value?.type === 'file' ? value.canonical : [])));
    for (const [hash, held] of this.#nested) {
      if (files.has(hash) || [...held].every((secret) => located.has(secret))) continue;
      return CANNOT_REPLACE;
    }
    const placeholders = new Placeholders(normalized.views.map(({ text }) => text).join('\n'));
    const edits = merged(this.#parts).map(
      ({ start, end, value }): Edit => ({
        start,
        end,
        text: value ? placeholders.of(value.type, value.canonical) : '',
      }),
    );
    return { text: applyEdits(this.#text.text, fitToJson(this.#text.text, edits)) };
  }

  /** A value from nested content may come from a mail's body. */
  #viewsOf(normalized: NormalizedText): TextView[] {
    const mail = this.#nested.size > 0 ? undoQuotedPrintable(originalView(this.#text?.text ?? '')) : undefined;
    return [...valueViews(normalized), ...(mail ? [undoEscapes(mail) ?? mail] : [])];
  }

  #isText(item: WalkItem): boolean {
    return item.depth === 0 && item.decoding === this.#text?.decoding;
  }

  #add(value: Value, spans: readonly Span[]): void {
    for (const [index, { start, end }] of spans.entries()) {
      this.#parts.push({ start, end, value: index === 0 ? value : undefined });
    }
  }
}
