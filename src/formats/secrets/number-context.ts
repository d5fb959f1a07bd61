const WORDS_BEFORE_CHARS = 64;
const WORDS_AFTER_CHARS = 32;
const MAX_ROW_CHARS = 1024;

const OTHER_NUMBER_WORD =
  /order|invoice|tracking|shipment|parcel|ticket|serial|imei|isbn|\b(?:ean|upc|sku|gtin|ref|seq|ts|ids?|part|case|seed|size)\b|_ids?\b|barcode|reference|confirmation|booking|receipt|transaction|trace|time|epoch|nonce|offset|bytes|hash|checksum|_at\b|bestell|rechnung|commande|pedido|заказ|订单|注文/gi;
/** Between a label and its number there are only fillers. */
const LABEL_TAIL =
  /^(?:[\s"'`:=#*>([/._\\-]|\b(?:is|was|of)\b|no|nr|number|num|id|stamp|ung|snummer|nummer|code|ms|s\b)*$/i;
const CAMEL_CASE_ID = /[a-z](?:Id|ID|At)["']?\s?[:=]\s?["']?$/;

/** The title of the column in which `start` lies, when the text is a table with a title row. */
function columnTitle(text: string, start: number): string {
  const head = text.slice(0, MAX_ROW_CHARS);
  const titleEnd = head.indexOf('\n');
  if (titleEnd < 0 || start <= titleEnd) return '';
  const titles = head.slice(0, titleEnd);
  const separator = ['\t', '|', ';', ','].find((candidate) => titles.includes(candidate));
  if (!separator) return /^[\w "]{1,32}\r?$/.test(titles) && text[start - 1] === '\n' ? titles : '';
  const before = text.slice(Math.max(0, start - MAX_ROW_CHARS), start);
  const row = before.slice(before.lastIndexOf('\n') + 1).replace(/"[^"]*"/g, '');
  const title = titles.split(separator)[row.split(separator).length - 1] ?? '';
  return title.length <= 32 ? title : '';
}

/** The words that may say what the number from `start` to `end` is. */
export function wordsAround(text: string, start: number, end: number): string {
  const before = text.slice(Math.max(0, start - WORDS_BEFORE_CHARS), start);
  return `${columnTitle(text, start)} ${before} ${text.slice(end, end + WORDS_AFTER_CHARS)}`;
}

function isOtherLabel(label: string, ownWord: RegExp): boolean {
  const last = [...label.matchAll(OTHER_NUMBER_WORD)].at(-1);
  if (ownWord.test(label.slice(Math.max(0, (last?.index ?? label.length - 8) - 12)))) return false;
  return CAMEL_CASE_ID.test(label) || (last !== undefined && LABEL_TAIL.test(label.slice(last.index + last[0].length)));
}

/** Whether the number at `start` is labelled as an order, a timestamp or the like, and not with `ownWord`. */
export function namedAsOtherNumber(text: string, start: number, ownWord: RegExp): boolean {
  const before = text.slice(Math.max(0, start - WORDS_BEFORE_CHARS), start);
  // Part of a path or of a longer code, such as `/status/…` or `ORD-…`.
  if (/[A-Za-z][/-]$/.test(before)) return !ownWord.test(before.slice(-12));
  return isOtherLabel(before, ownWord) || isOtherLabel(`${columnTitle(text, start).trim()}:`, ownWord);
}
