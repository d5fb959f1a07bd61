import { findTableTitles, splitRow, type TableTitles } from './table-titles.js';

const WORDS_BEFORE_CHARS = 64;
const WORDS_AFTER_CHARS = 32;
const MAX_ROW_CHARS = 1024;

const OTHER_NUMBER_WORD =
  /order|invoice|tracking|shipment|parcel|ticket|serial|imei|isbn|\b(?:ean|upc|sku|gtin|ref|seq|ts|ids?|part|case|seed|size)\b|_ids?\b|barcode|reference|confirmation|booking|receipt|transaction|trace|time|epoch|nonce|offset|bytes|hash|checksum|_at\b|bestell|rechnung|commande|pedido|заказ|订单|注文/gi;
/** Between a label and its number there are only fillers. */
const LABEL_TAIL =
  /^(?:[\s"'`:=#*>([/._\\-]|\b(?:is|was|of)\b|no|nr|number|num|id|stamp|ung|snummer|nummer|code|ms|s\b)*$/i;
const CAMEL_CASE_ID = /[a-z](?:Id|ID|At)["']?\s?[:=]\s?["']?$/;

function isOtherLabel(label: string, ownWord: RegExp): boolean {
  const last = [...label.matchAll(OTHER_NUMBER_WORD)].at(-1);
  if (ownWord.test(label.slice(Math.max(0, (last?.index ?? label.length - 8) - 12)))) return false;
  return CAMEL_CASE_ID.test(label) || (last !== undefined && LABEL_TAIL.test(label.slice(last.index + last[0].length)));
}

/** Says what the words around a number, and the title of its column, call it. */
export class NumberContext {
  readonly #text: string;
  readonly #table: TableTitles | undefined;

  constructor(text: string) {
    this.#text = text;
    this.#table = findTableTitles(text);
  }

  wordsAround(start: number, end: number): string {
    return `${this.columnTitle(start)} ${this.#before(start)} ${this.#text.slice(end, end + WORDS_AFTER_CHARS)}`;
  }

  /** Whether the number at `start` is labelled as an order, a timestamp or the like, and not with `ownWord`. */
  namesOtherNumber(start: number, ownWord: RegExp): boolean {
    const before = this.#before(start);
    // Part of a path or of a longer code, such as `/status/…` or `ORD-…`.
    if (/[A-Za-z][/-]$/.test(before)) return !ownWord.test(before.slice(-12));
    return isOtherLabel(before, ownWord) || isOtherLabel(`${this.columnTitle(start)}:`, ownWord);
  }

  #before(start: number): string {
    return this.#text.slice(Math.max(0, start - WORDS_BEFORE_CHARS), start);
  }

  columnTitle(start: number): string {
    if (!this.#table || start < this.#table.end) return '';
    const { titles, separator } = this.#table;
    const before = this.#text.slice(Math.max(0, start - MAX_ROW_CHARS), start);
    const row = before.slice(Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r')) + 1);
    const cells = splitRow(row, separator);
    // Prose has commas too, but only in a table does the number fill its cell.
    return /^[\s"'=]{0,24}$/.test(cells.at(-1) ?? '') ? (titles[cells.length - 1] ?? '') : '';
  }
}
