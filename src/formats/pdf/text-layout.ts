import { decodeText } from '../encoding.js';
import type { Font } from './font.js';
import { numberOr, type Value } from './values.js';

type Matrix = readonly [number, number, number, number, number, number];

const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];
/** Gaps, as shares of the font size, from which two pieces of text are separate words or lines. */
const WORD_GAP = 0.15;
const LINE_GAP = 0.6;
const MAX_SAVED_STATES = 256;

function multiply([a, b, c, d, e, f]: Matrix, by: Matrix): Matrix {
  return [
    a * by[0] + b * by[2],
    a * by[1] + b * by[3],
    c * by[0] + d * by[2],
    c * by[1] + d * by[3],
    e * by[0] + f * by[2] + by[4],
    e * by[1] + f * by[3] + by[5],
  ];
}

const matrixOf = (operands: Value[]): Matrix =>
  IDENTITY.map((fallback, index) => numberOr(operands[index], fallback)) as unknown as Matrix;

interface State {
  transform: Matrix;
  font: Font | undefined;
  fontSize: number;
  characterSpacing: number;
  wordSpacing: number;
  stretch: number;
  leading: number;
}

/**
 * Follows the pen over a page. A PDF seldom stores spaces or line breaks, so they are inferred from the gaps between
 * pieces of text. Colour, size and rendering mode are ignored: hidden text reads like any other.
 */
export class TextLayout {
  text = '';
  /** How many shown codes had no known character. */
  unreadable = 0;
  #state: State = {
    transform: IDENTITY,
    font: undefined,
    fontSize: 1,
    characterSpacing: 0,
    wordSpacing: 0,
    stretch: 1,
    leading: 0,
  };
  readonly #saved: State[] = [];
  #line: Matrix = IDENTITY;
  /** How far the pen has moved along the line. */
  #advance = 0;
  #lastX = 0;
  #lastY = 0;
  #endsInSpace = true;

  /** `spend` is told the length of each piece of text, and returns false to drop it. */
  constructor(readonly spend: (characters: number) => boolean) {}

  setFont(font: Font | undefined, size: number): void {
    this.#state.font = font;
    this.#state.fontSize = size;
  }

  apply(operator: string, operands: Value[]): void {
    const state = this.#state;
    const first = numberOr(operands[0], 0);
    switch (operator) {
      case 'q':
        if (this.#saved.length < MAX_SAVED_STATES) this.#saved.push({ ...state });
        break;
      case 'Q':
        this.#state = this.#saved.pop() ?? state;
        break;
      case 'cm':
        state.transform = multiply(matrixOf(operands), state.transform);
        break;
      case 'BT':
      case 'Tm':
        this.#line = operator === 'BT' ? IDENTITY : matrixOf(operands);
        this.#advance = 0;
        break;
      case 'Td':
      case 'TD':
        if (operator === 'TD') state.leading = -numberOr(operands[1], 0);
        this.#moveLine(first, numberOr(operands[1], 0));
        break;
      case 'TL':
        state.leading = first;
        break;
      case 'Tc':
        state.characterSpacing = first;
        break;
      case 'Tw':
        state.wordSpacing = first;
        break;
      case 'Tz':
        state.stretch = first / 100;
        break;
      case 'T*':
      case "'":
      case '"':
        this.#moveLine(0, -state.leading);
        this.#separate('\n');
        this.#show(operands.at(-1));
        break;
      case 'Tj':
      case 'TJ':
        this.#show(operands.at(-1));
        break;
    }
  }

  #moveLine(x: number, y: number): void {
    this.#line = multiply([1, 0, 0, 1, x, y], this.#line);
    this.#advance = 0;
  }

  #separate(separator: string): void {
    if (separator === '\n' || !this.#endsInSpace) this.text += separator;
    this.#endsInSpace = true;
  }

  #show(shown: Value | undefined): void {
    if (!Array.isArray(shown) && !Buffer.isBuffer(shown)) return;
    const { fontSize, stretch, transform } = this.#state;
    const [a, b, c, d, e, f] = multiply(this.#line, transform);
    const scale = Math.hypot(a, b) || 1;
    const height = Math.abs(fontSize) * Math.hypot(c, d);
    const width = Math.abs(fontSize * stretch) * scale;
    for (const piece of Array.isArray(shown) ? shown : [shown]) {
      if (typeof piece === 'number') this.#advance -= (piece / 1000) * fontSize * stretch;
      if (!Buffer.isBuffer(piece) || piece.length === 0) continue;
      const movedX = e + a * this.#advance - this.#lastX;
      const movedY = f + b * this.#advance - this.#lastY;
      const along = (movedX * a + movedY * b) / scale;
      const across = (movedY * a - movedX * b) / scale;
      if (Math.abs(across) > height * LINE_GAP) this.#separate('\n');
      else if (along > width * WORD_GAP || along < -width * 2) this.#separate(' ');
      this.#write(piece);
      this.#lastX = e + a * this.#advance;
      this.#lastY = f + b * this.#advance;
    }
  }

  #write(codes: Buffer): void {
    const { font, fontSize, characterSpacing, wordSpacing, stretch } = this.#state;
    const step = font?.codeBytes ?? 1;
    if (font?.charset) this.#append(decodeText(codes, font.charset));
    for (let at = 0; at + step <= codes.length; at += step) {
      const code = step === 1 ? (codes[at] as number) : codes.readUInt16BE(at);
      const glyphWidth = font?.widths.get(code) ?? font?.defaultWidth ?? 500;
      const spacing = characterSpacing + (code === 0x20 && step === 1 ? wordSpacing : 0);
      this.#advance += ((glyphWidth / 1000) * fontSize + spacing) * stretch;
      if (font?.charset) continue;
      const characters = font ? font.characters.get(code) : String.fromCharCode(code);
      if (characters) this.#append(characters);
      else if (step === 2) this.unreadable++;
    }
  }

  #append(characters: string): void {
    if (!this.spend(characters.length)) return;
    this.text += characters;
    this.#endsInSpace = characters === ' ';
  }
}
