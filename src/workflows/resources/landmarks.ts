// Picks the secrets that a text may hold, in one pass over it however many there are.

const LANDMARK_CHARS = 12;
/** A landmark is looked up by this many characters, at seven bits each. */
const KEY_CHARS = 4;
const KEY_BITS = 2 ** (7 * KEY_CHARS) - 1;

const rollKey = (key: number, code: number): number => ((key << 7) | (code & 0x7f)) & KEY_BITS;

interface Entry {
  readonly spelling: string;
  readonly landmark: string;
}

/** From its longest run of characters that no encoder escapes. Text without that cannot hold the spelling. */
function landmarkOf(spelling: string): string {
  const longest = spelling.split(/[^a-z\d]+/i).reduce((a, b) => (b.length > a.length ? b : a));
  return longest.slice(-LANDMARK_CHARS);
}

export class Landmarks {
  readonly #byKey = new Map<number, Entry[]>();
  readonly #tooShortForKey: Entry[] = [];

  constructor(spellings: Iterable<string>) {
    for (const spelling of spellings) {
      const entry = { spelling, landmark: landmarkOf(spelling) };
      if (entry.landmark.length < KEY_CHARS) this.#tooShortForKey.push(entry);
      else {
        const key = Buffer.from(entry.landmark).reduce(rollKey, 0);
        this.#byKey.set(key, [...(this.#byKey.get(key) ?? []), entry]);
      }
    }
  }

  /** The spellings whose landmark is in the text. */
  candidatesIn(text: string): string[] {
    const found = this.#tooShortForKey.filter(({ landmark }) => text.includes(landmark));
    const spellings = new Set(found.map(({ spelling }) => spelling));
    if (this.#byKey.size === 0) return [...spellings];
    for (let at = 0, key = 0; at < text.length; at++) {
      key = rollKey(key, text.charCodeAt(at));
      const entries = this.#byKey.get(key);
      if (!entries) continue;
      for (const { spelling, landmark } of entries) if (text.endsWith(landmark, at + 1)) spellings.add(spelling);
    }
    return [...spellings];
  }
}
