// Seeded ClamAV signatures over the whole syntax, each with a way to make bytes that match it or nearly do.
import { seededRandom } from '../../eval/payloads/secret-samples.js';

/** Samples are strings with a character for each byte. */
export interface Piece {
  readonly text: string;
  sample(): string;
}

export const hex = (text: string) => Buffer.from(text, 'latin1').toString('hex');
export const wide = (text: string) => text.replace(/./gs, '$&\0');

const fixed = (text: string, sample: string): Piece => ({ text, sample: () => sample });
const joined = (pieces: Piece[]): Piece => ({
  text: pieces.map(({ text }) => text).join(''),
  sample: () => pieces.map((piece) => piece.sample()).join(''),
});

export class Grammar {
  readonly #random: () => number;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
  }

  between = (low: number, high: number) => low + Math.floor(this.#random() * (high - low + 1));
  chance = (share: number) => this.#random() < share;
  pick = <Item>(items: ArrayLike<Item>) => items[this.between(0, items.length - 1)]!;
  some = <Item>(low: number, high: number, make: (index: number) => Item) =>
    Array.from({ length: this.between(low, high) }, (_, index) => make(index));
  word = (low: number, high: number, alphabet = 'abcdefghijklmnopqrstuvwxyzABCDEFGH0123\x80\xc9\xe9\xff') =>
    this.some(low, high, () => this.pick(alphabet)).join('');
  filling = (low: number, high: number) => this.word(Math.max(low, 0), high, 'xyZ9 .-_"\n\r\0\x01\x90');

  /** Changed in one place, or left as it is. */
  nearMiss(sample: string) {
    const at = this.between(0, sample.length - 1);
    const [before, after] = [sample.slice(0, at), sample.slice(at + 1)];
    const swapped = String.fromCharCode(sample.charCodeAt(at) ^ 32);
    return this.pick([
      sample,
      sample,
      sample,
      before + after,
      before + swapped + after,
      `${before}~${sample.slice(at)}`,
    ]);
  }

  #literal(low: number, high: number, widen: (text: string) => string) {
    const word = this.word(low, high);
    return fixed(hex(word), widen(word));
  }

  #choice(widen: (text: string) => string, allowsNegation: boolean): Piece {
    const length = this.between(1, 3);
    const varies = this.chance(0.3);
    const options = this.some(2, 4, () => (varies ? this.word(1, 4) : this.word(length, length)));
    const isNegated = allowsNegation && !varies && this.chance(0.4);
    const texts = options.map((option) => (varies && this.chance(0.2) ? `${hex(option).slice(0, -2)}??` : hex(option)));
    return {
      text: `${isNegated ? '!' : ''}(${texts.join('|')})`,
      sample: () => widen(isNegated && this.chance(0.7) ? this.word(length, length) : this.pick(options)),
    };
  }

  #wildcard(modifiers: string, widen: (text: string) => string): Piece {
    const byte = this.word(1, 1);
    const count = this.pick([1, 2, 5, 127]);
    return this.pick<() => Piece>([
      () => ({ text: '??', sample: () => widen(this.filling(1, 1)) }),
      () => fixed(`${hex(byte)[0]}?`, widen(byte)),
      () => fixed(`?${hex(byte)[1]}`, widen(byte)),
      () => ({ text: `{${count}}`, sample: () => this.filling(count, count) }),
      () => this.#choice(widen, modifiers === ''),
      () => ({ text: `(${this.pick('BLW')})`, sample: () => this.filling(1, 1) }),
    ])();
  }

  #part(modifiers: string, widen: (text: string) => string): Piece {
    const pieces = [this.#literal(3, this.pick([3, 6, 12, 24]), widen)];
    for (let more = this.pick([0, 0, 1, 2, 3]); more > 0; more--) {
      pieces.push(this.#wildcard(modifiers, widen), this.#literal(2, this.pick([2, 8, 24]), widen));
    }
    const edge = (side: 'before' | 'after'): Piece[] => {
      // Beside the modifier f, clamscan's boundaries follow no rule that we know.
      if (this.chance(0.8) || modifiers.includes('f')) return [];
      if (this.chance(0.3)) return [{ text: '??', sample: () => widen(this.filling(1, 1)) }];
      if (this.chance(0.5) || modifiers.includes('w'))
        return [{ text: `(${this.pick('BLW')})`, sample: () => this.filling(0, 2) }];
      const [byte, min] = [this.word(1, 1), this.between(0, 4)];
      const max = min + this.between(0, 4);
      const gap = { text: `[${min}-${max}]`, sample: () => this.filling(min - 1, max + 1) };
      const anchor = fixed(hex(byte), widen(byte));
      return side === 'before' ? [anchor, gap] : [gap, anchor];
    };
    return joined([...edge('before'), ...pieces, ...edge('after')]);
  }

  #jump(): Piece {
    const [min, span] = [this.between(1, 6), this.between(0, 6)];
    const [text, low, high] = this.pick([
      ['*', 0, 40],
      [`{-${min}}`, 0, min],
      [`{${min}-}`, min, min + 20],
      [`{${min}-${min + span}}`, min, min + span],
      [`{${127 + min}}`, 127 + min, 127 + min],
    ] as const);
    return { text, sample: () => (this.chance(0.8) ? this.filling(low, high) : this.filling(low - 1, high + 1)) };
  }

  pattern(modifiers = ''): Piece {
    let isWide = false;
    const widen = (text: string) =>
      modifiers.includes('w') && (isWide || !modifiers.includes('a')) ? wide(text) : text;
    isWide = this.chance(0.5);
    const pieces = [this.#part(modifiers, widen)];
    for (let more = this.pick([0, 0, 0, 1, 1, 2, 4]); more > 0; more--) {
      const part = this.#part(modifiers, widen);
      const repeated = { ...part, sample: () => this.some(1, this.pick([1, 1, 2]), part.sample).join('') };
      pieces.push(this.#jump(), repeated);
    }
    const { text, sample } = joined(pieces);
    const recase = (bytes: string) => bytes.replace(/[a-z]/g, (it) => (this.chance(0.3) ? it.toUpperCase() : it));
    return {
      text: modifiers ? `${text}::${modifiers}` : text,
      sample: () => (modifiers.includes('i') ? recase(sample()) : sample()),
    };
  }

  modifiers = () => this.pick(['', '', '', 'i', 'w', 'a', 'f', 'wa', 'iw', 'fi', 'wf', 'iwfa']);

  /** Over the numbers below `count`, the last of which it is sure to hold. */
  expression(count: number): string {
    const comparison = () => `${this.pick('=<>>')}${this.between(0, 3)}`;
    const operand = (depth: number): string => {
      if (depth === 0 || this.chance(0.6))
        return `${this.between(0, count - 1)}${this.chance(0.2) ? comparison() : ''}`;
      const test = this.chance(0.5) ? `${comparison()}${this.chance(0.4) ? `,${this.between(1, 3)}` : ''}` : '';
      return `(${series(depth - 1, 2)})${test}`;
    };
    const series = (depth: number, least: number) =>
      this.some(least, 4, (index) => `${index > 0 ? this.pick('&|') : ''}${operand(depth)}`).join('');
    for (;;) {
      const text = series(3, 1);
      if (new RegExp(`(?<![<=>,\\d])${count - 1}`).test(text)) return text;
    }
  }

  #regexAtom(depth: number): Piece {
    const oneOf = (text: string, members: string): Piece => ({ text, sample: () => this.pick(members) });
    if (depth > 0 && this.chance(0.25)) {
      const branches = this.some(1, 3, () => this.#regexSeries(depth - 1));
      const opening = this.pick(['', '?:', '?:', '?>', '?i:', '?-i:', '?s:']);
      return {
        text: `(${opening}${branches.map(({ text }) => text).join('|')})`,
        sample: () => this.pick(branches).sample(),
      };
    }
    const [text, members] = this.pick([
      ...[...'abcAB1'].map((it) => [it, it]),
      ...[
        ['.', 'a\n\r\xe9'],
        ['\\d', '12'],
        ['\\w', 'aB_\xe9'],
        ['\\W', ' \xe9a'],
        ['\\s', ' \t\n\v\xa0\x85'],
      ],
      ...[
        ['\\S', 'a\xa0'],
        ['\\h', ' \t\xa0\n'],
        ['\\v', '\n\r\x85'],
        ['\\N', 'a\r\n'],
        ['\\R', '\r\n'],
      ],
      ...[
        ['[a-c]', 'abC'],
        ['[^a\\n]', 'bA\n'],
        ['[]a-]', ']a-'],
        ['[\\d\\x41-\\x43]', '1Bb'],
        ['[[:alpha:]_]', 'aZ_\xe9'],
      ],
      ...[
        ['[[:^upper:]]', 'aZ'],
        ['\\xe9', '\xe9\xc9'],
        ['\\x{41}', 'Aa'],
        ['\\101', 'A'],
        ['\\x00', '\0'],
        ['\\cA', '\x01'],
      ],
      ...[
        ['\\.', '.a'],
        ['\\/', '/'],
        ['\\Q.+\\E', '.+'],
        ['\\x3b', ';'],
        [';', ';'],
        ['a{', 'a{'],
        ['\\ ', ' '],
        [' b', ' b'],
      ],
    ]);
    return oneOf(text!, members!);
  }

  #regexSeries(depth: number): Piece {
    const item = (): Piece => {
      if (this.chance(0.12)) {
        const tests = [
          '^',
          '$',
          '\\b',
          '\\B',
          '\\A',
          '\\z',
          '\\Z',
          '(?=a)',
          '(?!b)',
          '(?<=a|bc)',
          '(?<!1)',
          '(?i)',
          '(?#no)a',
        ];
        return fixed(this.pick(tests), this.pick(['', '', '\n']));
      }
      const atom = this.#regexAtom(depth);
      if (this.chance(0.6)) return atom;
      const [text, min, max] = this.pick([
        ['*', 0, 3],
        ['+', 1, 3],
        ['?', 0, 1],
        ['{2}', 2, 2],
        ['{1,2}', 1, 3],
        ['{2,}', 1, 3],
      ] as const);
      return {
        text: atom.text + text + this.pick(['', '', '?', '+']),
        sample: () => this.some(min, max, atom.sample).join(''),
      };
    };
    return joined(this.some(1, 4, item));
  }

  /** It never matches nothing, on which clamscan would loop for ever under the flag g. */
  regex(): Piece {
    const mark = this.word(2, 2, 'klmnopqrstuv');
    const pieces = [this.#regexSeries(2), fixed(mark, mark), this.#regexSeries(2)].slice(this.between(0, 1));
    if (this.chance(0.15)) {
      const again = this.pick(['\\g{-1}', '(?P=q)', '\\k<q>', '(?&q)', '(?-1)']);
      pieces.push({
        text: `(?-i:(?P<q>[xy]+)${this.pick(['', '?'])}-${again})`,
        sample: () => this.pick(['xy-xy', 'x-y', '-', 'x-X']),
      });
    }
    return joined(pieces);
  }

  /** What follows the number of the subsignature that it counts from, which is `distance` bytes long. */
  byteCompare(distance: number): Piece {
    const value = this.between(0, 99);
    const [options, field] = this.pick([
      ['d2', String(value).padStart(2, '0')],
      ['de3', String(value).padEnd(3, this.pick('0 '))],
      ['hb4', value.toString(16).padStart(4, this.pick('0 '))],
      ['hl4', `${value.toString(16).padStart(2, '0')}00`],
      ['hle2', value.toString(16).padStart(2, '0')],
      ['ab4', this.pick([`0x${value.toString(16)}`, `${value}`]).padEnd(4)],
      ['il1', String.fromCharCode(value)],
      ['ile4', `${String.fromCharCode(value)}\0\0\0`],
      ['ib2', `\0${String.fromCharCode(value)}`],
      ['ib8', `\0\0\0\0\0\0\0${String.fromCharCode(value)}`],
    ]);
    const tests = this.pick([`=${value}`, `=0x${value.toString(16)}`, '>50', '<50', '>20,<70']);
    return fixed(`(>>${distance}#${options}#${tests})`, field!);
  }
}
