// Takes JSON text apart and puts it together without parsing its numbers, so that each comes back digit for digit.
// The text must be valid JSON.
import { endOfString } from './json-shape.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const SPACE = 0x20;
const opens = (code: number): boolean => code === 0x7b || code === 0x5b;
const closes = (code: number): boolean => code === 0x7d || code === 0x5d;

/** The same JSON with no space between its tokens. */
export function compact(text: string): string {
  let result = '';
  let from = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code <= SPACE) {
      if (at > from) result += text.slice(from, at);
      from = at + 1;
    }
  }
  return from === 0 ? text : result + text.slice(from);
}

/** What lies between the outermost commas of a compact array or object. */
export function elementsOf(text: string): string[] {
  const elements: string[] = [];
  const end = text.length - 1;
  let depth = 0;
  let from = 1;
  for (let at = 1; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (opens(code)) depth++;
    else if (closes(code)) depth--;
    else if (code === COMMA && depth === 0) {
      elements.push(text.slice(from, at));
      from = at + 1;
    }
  }
  if (end > from) elements.push(text.slice(from, end));
  return elements;
}

/** The values of a compact object, as text. Of two with one key the last counts, as in JSON.parse. */
export function membersOf(text: string): Map<string, string> {
  const members = new Map<string, string>();
  for (const member of elementsOf(text)) {
    const keyEnd = endOfString(member, 0);
    const key = member.slice(1, keyEnd);
    members.set(key.includes('\\') ? (JSON.parse(`"${key}"`) as string) : key, member.slice(keyEnd + 2));
  }
  return members;
}

export function objectOf(members: Iterable<readonly [key: string, json: string]>): string {
  return `{${Array.from(members, ([key, json]) => `${JSON.stringify(key)}:${json}`).join(',')}}`;
}

/** Whether compact JSON is an object. */
export const isObjectText = (text: string): boolean => text.startsWith('{');

/** The JSON of `fields`, which must not be empty, with further members whose values are JSON text already. */
export function jsonWith(fields: object, texts: Readonly<Record<string, string>>): string {
  let json = JSON.stringify(fields).slice(0, -1);
  for (const key in texts) json += `,"${key}":${texts[key]}`;
  return `${json}}`;
}
