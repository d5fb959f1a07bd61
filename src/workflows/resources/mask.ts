// Takes secrets out of text and JSON, in the spellings that a server which echoes them is likely to use.
import { isRecord } from '../json-value.js';
import { replaceEscaped } from './escapes.js';
import { Landmarks } from './landmarks.js';

const MASK = '***';
/** Masking anything shorter would wreck ordinary data. */
export const MIN_SECRET_CHARS = 4;
const MIN_BASE64_CHARS = 6;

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
  // A header loses the white space that a secret was pasted with, and a form writes a space as a plus.
  const plain = [secret, secret.trim()].filter((spelling) => spelling.length >= MIN_SECRET_CHARS);
  return plain.flatMap((spelling) => [spelling, spelling.replaceAll(' ', '+'), ...base64Spellings(spelling)]);
}

export class Mask {
  readonly #landmarks: Landmarks;

  constructor(secrets: readonly string[]) {
    this.#landmarks = new Landmarks(new Set(secrets.flatMap(spellingsOf)));
  }

  text(text: string): string {
    // Longest first, so that a secret which holds another goes whole.
    const spellings = this.#landmarks.candidatesIn(text).sort((a, b) => b.length - a.length);
    if (spellings.length === 0) return text;
    const unescaped = replaceEscaped(text, spellings, MASK);
    return spellings.reduce((masked, spelling) => masked.replaceAll(spelling, MASK), unescaped);
  }

  /** For what is passed on in base64, behind which a secret that is already encoded could not be found. */
  bytes(bytes: Buffer): Buffer {
    return Buffer.from(this.text(bytes.toString('latin1')), 'latin1');
  }

  /** The result is JSON too. */
  json(json: string): string {
    return this.#landmarks.candidatesIn(json).length > 0 ? JSON.stringify(this.#value(JSON.parse(json))) : json;
  }

  #value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number')
      return this.#landmarks.candidatesIn(String(value)).includes(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map((member) => this.#value(member));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [this.text(name), this.#value(member)]));
  }
}
