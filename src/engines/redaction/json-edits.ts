// Keeps the JSON in a text valid while parts of it are replaced: a whole text, lines, events, or JSON inside a string.
import { matchesOf } from '../../detection/text/matches.js';
import type { TextRange } from '../../detection/text/text-view.js';
import { isJson } from '../../formats/is-json.js';

/** Puts `text` in the place of a range. Lists of edits are in order, and do not overlap. */
export interface Edit extends TextRange {
  readonly text: string;
}

const MAX_NESTED_STRINGS = 8;
const OPENING = /^\s*"|[[{]/g;
const BARE_TOKEN = /[\s,:]+|true|false|null|(-?\d[\d.eE+-]*)/y;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|.)/g;

/** The place after the string that opens at `start`, or after its line if it is not closed there. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"' && text[at] !== '\n') at += text[at] === '\\' ? 2 : 1;
  return at + 1;
}

/** Reads tokens until the value that opens at `start` closes, or until something cannot be JSON. */
function readValue(text: string, start: number): { end: number; scalars: TextRange[] } {
  const scalars: TextRange[] = [];
  let at = start;
  let depth = 0;
  do {
    const character = text.charAt(at);
    if (character === '"') {
      const end = endOfString(text, at);
      scalars.push({ start: at, end });
      at = end;
    } else if (character !== '' && '[{]}'.includes(character)) {
      depth += '[{'.includes(character) ? 1 : -1;
      at++;
    } else {
      BARE_TOKEN.lastIndex = at;
      const token = BARE_TOKEN.exec(text);
      if (!token) return { end: at, scalars: [] };
      if (token[1]) scalars.push({ start: at, end: BARE_TOKEN.lastIndex });
      at = BARE_TOKEN.lastIndex;
    }
  } while (depth > 0);
  return { end: at, scalars };
}

/** Edits of a string's content, moved so that none cuts an escape, and fitted to any JSON that the string holds. */
function fitToString(written: string, edits: readonly Edit[], depth: number): readonly Edit[] {
  // Where each character of the decoded string is written.
  const offsets = new Int32Array(written.length + 1);
  let length = 0;
  let at = 0;
  for (const { 0: sequence, index } of matchesOf(ESCAPE, written)) {
    while (at <= index) offsets[length++] = at++;
    at = index + sequence.length;
  }
  while (at <= written.length) offsets[length++] = at++;

  const decodedEdits: Edit[] = [];
  let position = 0;
  for (const edit of edits) {
    while (position + 1 < length && (offsets[position + 1] as number) <= edit.start) position++;
    const start = position;
    while ((offsets[position] as number) < edit.end) position++;
    decodedEdits.push({ start, end: position, text: edit.text });
  }
  const decoded = JSON.parse(`"${written}"`) as string;
  return (depth < MAX_NESTED_STRINGS ? fitToJson(decoded, decodedEdits, depth + 1) : decodedEdits).map((edit) => ({
    start: offsets[edit.start] as number,
    end: offsets[edit.end] as number,
    text: JSON.stringify(edit.text).slice(1, -1),
  }));
}

const shifted = (edits: readonly Edit[], by: number): Edit[] =>
  edits.map(({ start, end, text }) => ({ start: start + by, end: end + by, text }));

/** `edits` lie within the scalar, or within its quotes. */
function fitToScalar(text: string, { start, end }: TextRange, edits: readonly Edit[], depth: number): readonly Edit[] {
  if (text[start] !== '"') return [{ start, end, text: `"${edits.map((edit) => edit.text).join('')}"` }];
  const content = text.slice(start + 1, end - 1);
  if (!/[\\[]/.test(content)) return edits;
  return shifted(fitToString(content, shifted(edits, -start - 1), depth), start + 1);
}

/**
 * The edits, changed so that JSON in `text` stays valid. A number becomes a string, and an edit that spans several
 * strings empties those after the first.
 */
export function fitToJson(text: string, edits: readonly Edit[], depth = 0): Edit[] {
  const fitted: Edit[] = [];
  let next = 0;
  let from = 0;
  while (next < edits.length) {
    OPENING.lastIndex = from;
    if (!OPENING.test(text)) break;
    const start = OPENING.lastIndex - 1;
    const { end, scalars } = readValue(text, start);
    from = end;
    while ((edits[next]?.start ?? Infinity) <= start) {
      // An edit that starts outside takes the structure with it.
      from = Math.max(from, (edits[next] as Edit).end);
      fitted.push(edits[next++] as Edit);
    }
    const isTouched = (edits[next]?.start ?? Infinity) < end && (fitted.at(-1)?.end ?? 0) <= start;
    if (!isTouched || scalars.length === 0 || !isJson(text.slice(start, end))) continue;

    let written: Edit | undefined;
    for (const scalar of scalars) {
      const quote = Number(text[scalar.start] === '"');
      const inside: Edit[] = [];
      for (let edit = edits[next]; edit && edit.start < scalar.end - quote; edit = edits[++next]) {
        const part = { start: Math.max(edit.start, scalar.start + quote), end: Math.min(edit.end, scalar.end - quote) };
        if (part.start < part.end) {
          inside.push({ ...part, text: edit === written ? '' : edit.text });
          written = edit;
        }
        if (edit.end > scalar.end) break;
      }
      if (inside.length > 0) for (const edit of fitToScalar(text, scalar, inside, depth)) fitted.push(edit);
    }
    for (let edit = edits[next]; edit && edit.start < end; edit = edits[++next]) {
      if (edit.end > end) fitted.push({ start: end, end: edit.end, text: edit === written ? '' : edit.text });
    }
  }
  return fitted.concat(edits.slice(next));
}

export function applyEdits(text: string, edits: readonly Edit[]): string {
  const parts: string[] = [];
  let position = 0;
  for (const edit of edits) {
    parts.push(text.slice(position, edit.start), edit.text);
    position = edit.end;
  }
  return parts.join('') + text.slice(position);
}
