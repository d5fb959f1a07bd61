// Takes secrets out of text and JSON, in the spellings that a server which echoes them is likely to use.
import { isRecord } from '../json-value.js';

const MASK = '***';
/** A secret's start is enough to pick the few that are worth searching for. */
const PREFIX_CHARS = 12;
const MIN_BASE64_CHARS = 6;

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** What base64 makes of the secret at each of its three alignments, less the characters that its neighbours share. */
function base64Spellings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const cores = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...cores].filter((spelling) => spelling.length >= MIN_BASE64_CHARS);
}

function spellingsOf(secret: string): string[] {
  const formEncoded = new URLSearchParams({ v: secret }).toString().slice(2);
  const encoded = [formEncoded, encodeURIComponent(secret), inJson(secret), inJson(secret).replaceAll('/', '\\/')];
  return [secret, ...encoded, ...base64Spellings(secret)];
}

export class Mask {
  /** Longest first, so that a secret which holds another goes whole. */
  readonly #spellings: readonly string[];
  readonly #mayMatch: RegExp | undefined;

  constructor(secrets: readonly string[]) {
    this.#spellings = [...new Set(secrets.flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
    const prefixes = this.#spellings
      .flatMap((spelling) => [spelling, inJson(spelling)])
      .map((spelling) => spelling.slice(0, PREFIX_CHARS).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    this.#mayMatch = secrets.length > 0 ? new RegExp([...new Set(prefixes)].join('|')) : undefined;
  }

  text(text: string): string {
    if (!this.#mayMatch?.test(text)) return text;
    return this.#spellings.reduce((masked, spelling) => masked.replaceAll(spelling, MASK), text);
  }

  /** The result is JSON too. `json` must escape no more than JSON.stringify does. */
  json(json: string): string {
    return this.#mayMatch?.test(json) ? JSON.stringify(this.#value(JSON.parse(json))) : json;
  }

  #value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return this.#spellings.includes(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map((member) => this.#value(member));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [this.text(name), this.#value(member)]));
  }
}
