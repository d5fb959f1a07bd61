// A spreadsheet program opens any text as a table, and runs the cells that start like a formula. Where a cell ends
// depends on the locale and on the program, so the text is not parsed: a formula is read to the end of its line.
import type { Content } from '../content.js';
import { readDdeFormulas } from './fields.js';
import { OfficeFacts } from './office-document.js';

const FORMULA = /(?:^|[,;\t]) {0,8}"?([=+\-@].*)/gm;
/** In other text, a sign at the start of a line is mostly a bullet or part of a diff. */
const PLAIN_FORMULA = /(?:^|[,;\t]) {0,8}"?((?:=|[+\-@](?:\d|[A-Z]{2,12}\(|\w{1,32}\|')).*)/gm;
const DDE_LINK = /\|(?:'[^'\n]{1,2048}'|[\w/]{1,64})![^\s=]/;
/** The same in bytes, among which a reading may skip NULs. */
const LINK_START = /\|(?:['\0]|[\w/]{1,64}[!\0])/;
const MAX_START_BYTES = 66;
const BAR = 0x7c;
const STEP_BYTES = 512;

/** Spares most text its decoding. */
function mayHoldLink({ bytes, charset }: Content): boolean {
  if (charset !== 'utf-8') return true;
  for (let at = bytes.indexOf(BAR); at >= 0; at = bytes.indexOf(BAR, at + STEP_BYTES))
    if (LINK_START.test(bytes.toString('latin1', at, at + STEP_BYTES + MAX_START_BYTES))) return true;
  return false;
}

/** Undefined for a table without a DDE formula. */
export function readTable(content: Content): OfficeFacts | undefined {
  if (!mayHoldLink(content) || !DDE_LINK.test(content.text)) return undefined;
  const { type, text } = content;
  const facts = new OfficeFacts();
  for (const [, cell = ''] of text.matchAll(type.id === 'csv' ? FORMULA : PLAIN_FORMULA)) readDdeFormulas(cell, facts);
  return facts.links.length > 0 ? facts : undefined;
}
