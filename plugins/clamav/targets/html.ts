// Normalised HTML, which signatures of target 3 are written against. The normaliser is native/clamav-html.wat.
import { kernelsOf, type WasmMemory } from '#formats';
import { byteTable, isSpace, lower, SPACE } from './ascii.js';
import { codeOfName } from './html-entities.js';

export interface NormalisedHtml {
  /** Lower case, with little white space, references decoded and comments removed. */
  readonly noComment: Buffer;
  /** The text, and the addresses of links and pictures. */
  readonly noTags: Buffer;
  /** The source of each script, with its end tag. */
  readonly scripts: readonly Buffer[];
  /** Each data: URI as it is written, from its media type on. */
  readonly dataUris: readonly Buffer[];
}

interface Kernel {
  readonly memory: WasmMemory;
  readonly markupEnd: { readonly value: number };
  readonly textEnd: { readonly value: number };
  normalise(page: number, markup: number, text: number): void;
}

const CARRIAGE_RETURN = 0x0d;
const QUOTE = 0x22;
const AMPERSAND = 0x26;
const APOSTROPHE = 0x27;
const LESS = 0x3c;
const EQUALS = 0x3d;
const GREATER = 0x3e;
const PIECE_BYTES = 8191;

// Places in the kernel's memory.
const REFERENCE_NAME = 0xe00;
const PAGE = 0x1400;
const PADDING_BYTES = 32;

// What the bytes of a run become. Zero ends the run.
const inLowerCaseUntil = (ends: (byte: number) => boolean): Uint8Array =>
  byteTable((byte) => (byte === CARRIAGE_RETURN ? byte : ends(byte) ? 0 : lower(byte)));
const endsText = (byte: number): boolean => byte === LESS || byte === AMPERSAND || byte >= 0x80;
const IN_TAG_NAME = inLowerCaseUntil((byte) => isSpace(byte) || byte === GREATER);
const IN_ATTRIBUTE_NAME = inLowerCaseUntil((byte) => isSpace(byte) || byte === GREATER || byte === EQUALS);
const IN_VALUE = byteTable((byte) =>
  byte <= SPACE || endsText(byte) || [GREATER, QUOTE, APOSTROPHE, EQUALS].includes(byte) ? 0 : lower(byte),
);
const IN_TEXT = byteTable((byte) => {
  if (isSpace(byte)) return byte === CARRIAGE_RETURN ? byte : SPACE;
  return byte < SPACE || endsText(byte) ? 0 : lower(byte);
});
const IN_CODE = byteTable((byte) => {
  if (isSpace(byte)) return CARRIAGE_RETURN;
  return endsText(byte) ? 0 : byte === APOSTROPHE ? QUOTE : lower(byte);
});
const TABLES = Buffer.concat([IN_TAG_NAME, IN_ATTRIBUTE_NAME, IN_VALUE, IN_TEXT, IN_CODE, byteTable(lower)]);

/** The page that the kernel is reading. */
let current: { memory: Buffer; source: Buffer; scripts: Buffer[]; dataUris: Buffer[] } | undefined;

const kernelWith = kernelsOf<Kernel>('clamav-html', {
  page: {
    decodeName: (length: number) =>
      current && codeOfName(current.memory.toString('latin1', REFERENCE_NAME, REFERENCE_NAME + length)),
    addScript: (start: number, end: number) => current?.scripts.push(current.source.subarray(start - PAGE, end - PAGE)),
    addDataUri: (start: number, end: number) =>
      current?.dataUris.push(current.source.subarray(start - PAGE, end - PAGE)),
  },
});

function withoutNuls(bytes: Buffer): Buffer {
  const output = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes[at] !== 0) output[length++] = bytes[at] as number;
  return output.subarray(0, length);
}

/** A page is read in pieces that end at white space where they can. White space that starts a piece is lost. */
function blankPieceStarts(bytes: Buffer): void {
  for (let start = 0; start < bytes.length; ) {
    let end = Math.min(start + PIECE_BYTES, bytes.length);
    if (end < bytes.length && !isSpace(bytes[end] as number)) {
      let cut = end;
      while (cut > start && !isSpace(bytes[cut - 1] as number)) cut--;
      if (cut > start) end = cut;
    }
    while (start < end && isSpace(bytes[start] as number)) bytes[start++] = CARRIAGE_RETURN;
    start = end;
  }
}

export function normaliseHtml(page: Buffer): NormalisedHtml {
  const source = page.includes(0) ? withoutNuls(page) : page;
  const end = PAGE + source.length;
  const outputBytes = 2 * source.length + PADDING_BYTES;
  const markup = end + PADDING_BYTES;
  const text = markup + outputBytes;
  const kernel = kernelWith(text + outputBytes);
  const memory = Buffer.from(kernel.memory.buffer);
  memory.set(TABLES);
  memory.set(source, PAGE);
  memory.fill(0, end, markup);
  blankPieceStarts(memory.subarray(PAGE, end));
  const scripts: Buffer[] = [];
  const dataUris: Buffer[] = [];
  current = { memory, source, scripts, dataUris };
  kernel.normalise(PAGE, markup, text);
  current = undefined;
  const noComment = Buffer.from(memory.subarray(markup, kernel.markupEnd.value));
  return { noComment, noTags: Buffer.from(memory.subarray(text, kernel.textEnd.value)), scripts, dataUris };
}
