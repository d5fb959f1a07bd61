// Takes secrets out of text and JSON, in the spellings that a server which echoes them is likely to use.
import { isRecord } from '../json-value.js';
import { replaceEscaped } from './escapes.js';

const MASK = '***';
/** Masking anything shorter would wreck ordinary data. */
export const MIN_SECRET_CHARS = 4;
const LANDMARK_CHARS = 12;
const MIN_BASE64_CHARS = 6;

const longestFirst = (a: string, b: string): number => b.length - a.length;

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

/** Its longest run of characters that no encoder escapes. Text without that cannot hold the spelling. */
function landmarkOf(spelling: string): string {
  const longest = spelling.split(/[^a-z\d]+/i).reduce((a, b) => (b.length > a.length ? b : a));
  return longest.slice(0, LANDMARK_CHARS);
}

export class Mask {
  readonly #byLandmark = new Map<string, string[]>();
  /** Finds the longest landmark at each position, also where they overlap. */
  readonly #landmarks: RegExp;

  constructor(secrets: readonly string[]) {
    for (const spelling of new Set(secrets.flatMap(spellingsOf))) {
      const landmark = landmarkOf(spelling);
      this.#byLandmark.set(landmark, [...(this.#byLandmark.get(landmark) ?? []), spelling]);
    }
    const landmarks = [...this.#byLandmark.keys()].filter(Boolean).sort(longestFirst);
    this.#landmarks = new RegExp(landmarks.length > 0 ? `(?=(${landmarks.join('|')}))` : '^(?!)', 'g');
  }

  text(text: string): string {
    const spellings = this.#candidatesIn(text);
    if (spellings.length === 0) return text;
    const unescaped = replaceEscaped(text, spellings, MASK);
    return spellings.reduce((masked, spelling) => masked.replaceAll(spelling, MASK), unescaped);
  }

  /** For what is passed on in base64, behind which a secret that is already encoded could not be found. */
  bytes(bytes: Buffer): Buffer {
    return this.#byLandmark.size > 0 ? Buffer.from(this.text(bytes.toString('latin1')), 'latin1') : bytes;
  }

  /** The result is JSON too. */
  json(json: string): string {
    return this.#mayHold(json) ? JSON.stringify(this.#value(JSON.parse(json))) : json;
  }

  #mayHold(text: string): boolean {
    return this.#byLandmark.size > 0 && (this.#byLandmark.has('') || text.search(this.#landmarks) >= 0);
  }

  /** The spellings that are worth a search, longest first, so that a secret which holds another goes whole. */
  #candidatesIn(text: string): string[] {
    if (!this.#mayHold(text)) return [];
    const found = new Set(['']);
    for (const [, landmark = ''] of text.matchAll(this.#landmarks)) {
      for (let start = landmark; !found.has(start); start = start.slice(0, -1)) found.add(start);
    }
    return [...found].flatMap((landmark) => this.#byLandmark.get(landmark) ?? []).sort(longestFirst);
  }

  #value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return this.#candidatesIn(String(value)).includes(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map((member) => this.#value(member));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [this.text(name), this.#value(member)]));
  }
}
