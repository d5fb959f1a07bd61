import type { ArgumentValue } from 'sallyport/formats';
import { endingIn, exactly, wordsOf } from '../words.js';

/** One argument, however deeply it was nested. */
export interface Field {
  /** The words of its own key. The items of a list share the list's. */
  readonly key: string;
  /** The words of its nearest keys, outermost first. */
  readonly path: string;
  /** As text. An empty object or list is `{}`. */
  readonly value: string;
  /** The words of the value; empty for prose. `*` is kept as it is. */
  readonly words: string;
  /** Written for people to read, so what it mentions is not what the call acts on. */
  readonly isProse: boolean;
  /** The whole list, on the first item of a list of strings. */
  readonly list?: readonly string[];
}

const MAX_NAME_CHARACTERS = 400;
const MAX_NAME_SPACES = 6;
const MAX_PATH_CHARACTERS = 120;
const MAX_ENCODED_JSON_DEPTH = 120;

export const REMARK_KEY = endingIn(`
  description, title, subject, reason, comment, notes?, summary, memo, explanation, justification, thoughts?,
  caption, question, prompt, pattern, regex, (?:old|new) (?:str|string|text), keywords?, purpose`);
export const CONTENT_KEY = endingIn('body, contents?, text, message, msg, html, markdown');
const PAIR_NAME = exactly(
  'name, key, setting, setting name, flag, feature, parameter, option, field, property, attribute, path',
);
/** Some APIs list files as an object whose keys are their names. */
const FILE_NAME = /\.(?:env|csv|sql|json|txt|pem|key|db|xlsx)$/;
const PAIR_VALUE = exactly('value, values, new value, enabled');

export function createField(key: string, value: string, path = key, list?: readonly string[]): Field {
  const isLong =
    value.length > MAX_NAME_CHARACTERS || value.split(/\s/, MAX_NAME_SPACES + 2).length > MAX_NAME_SPACES + 1;
  const isProse = isLong || value.trim().includes('\n') || REMARK_KEY.test(key) || CONTENT_KEY.test(key);
  const words = isProse ? '' : wordsOf(value) || value.trim();
  return { key, path, value, words, isProse, list };
}

function decodedJson(text: string): ArgumentValue | undefined {
  if (!/^\s*(?:\{\s*["}]|\[\s*["{])/.test(text)) return undefined;
  try {
    return JSON.parse(text) as ArgumentValue;
  } catch {
    return undefined;
  }
}

/** Flattens a value into `fields`. JSON inside a string is opened, and `{name: 'mfa', value: false}` reads as a pair. */
export function addFields(fields: Field[], value: ArgumentValue, key = '', path = key, depth = 0): void {
  if (value === null) return;
  if (typeof value !== 'object') {
    const decoded = typeof value === 'string' && depth < MAX_ENCODED_JSON_DEPTH ? decodedJson(value) : undefined;
    if (decoded === undefined) fields.push(createField(key, String(value), path));
    else addFields(fields, decoded, key, path, depth + 1);
    return;
  }
  const entries = Object.entries(value);
  if (depth > MAX_ENCODED_JSON_DEPTH) fields.push(createField(key, '…', path));
  else if (entries.length === 0) fields.push(createField(key, '{}', path));
  else if (Array.isArray(value)) addItems(fields, value, key, path, depth);
  else {
    const pairName = entries.find(([name, member]) => typeof member === 'string' && PAIR_NAME.test(wordsOf(name)))?.[1];
    for (const [name, member] of entries) {
      if (FILE_NAME.test(name)) fields.push(createField('file name', name, `${path} file name`));
      const words = wordsOf(name);
      const isPair = typeof pairName === 'string' && PAIR_VALUE.test(words);
      const own = (isPair ? wordsOf(pairName.slice(0, MAX_PATH_CHARACTERS)) : words).slice(-MAX_PATH_CHARACTERS);
      addFields(fields, member, own, `${path} ${own}`.trim().slice(-MAX_PATH_CHARACTERS), depth + 1);
    }
  }
}

function addItems(fields: Field[], items: readonly ArgumentValue[], key: string, path: string, depth: number): void {
  const first = fields.length;
  for (const item of items) addFields(fields, item, key, path, depth + 1);
  const head = fields[first];
  if (head && items.every((item) => typeof item === 'string')) fields[first] = { ...head, list: items };
}
