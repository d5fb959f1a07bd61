import type { Conditions } from '../store/layout.js';
import type { Indicator } from './indicator.js';

/** A `suspect` indicator is one that its source alerts on, and does not block. */
export type Verdict = 'bad' | 'suspect' | 'good';

export interface Entry {
  readonly indicator: Indicator;
  readonly label: string;
  /** Most lists give none, and mean what they are imported as. */
  readonly verdict?: Verdict;
  readonly conditions?: Conditions;
  /** Reported, though the entry is taken. */
  readonly problem?: string;
}

/** An object of a JSON feed, of which later copies may follow under the same id. */
export interface FeedObject {
  readonly id?: string;
  /** In milliseconds since 1970. */
  readonly modified?: number;
  /** Throws a SyntaxError that says what is wrong with the object. */
  entries(): readonly Entry[];
}

export type JsonObject = Readonly<Record<string, unknown>>;

export const NO_LABEL = /^(n\/a|none|null|unknown|-|[\da-f]{32,})?$/i;

export function cleanLabel(text: string): string {
  const label = text.replace(/^[\s,;:|#*"]+/, '').trimEnd();
  return NO_LABEL.test(label) ? '' : label.replace(/\p{Cc}/gu, ' ').replace(/^([^"]*)"$/, '$1');
}

/** An entry that is counted under `sort`, and not stored. */
export const skipped = (sort: string): Entry => ({ indicator: { kind: 'unused', sort }, label: '' });

export const textOf = (value: unknown): string =>
  ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : '';

/** The objects in a JSON value that is one, or a list of them. */
export function objectsOf(value: unknown): JsonObject[] {
  return (Array.isArray(value) ? value : [value]).filter((one) => typeof one === 'object' && one !== null);
}

/** Undefined for a word that is neither. Spreadsheets translate true and false. */
export function parseFlag(text: string): boolean | undefined {
  if (/^(1([.,]0+)?|t(rue)?|y(es)?|wahr|vrai|verdadero)$/i.test(text)) return true;
  return /^(0([.,]0+)?|f(alse)?|no?|falsch|faux|falso)$/i.test(text) ? false : undefined;
}
