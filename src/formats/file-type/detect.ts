// The types that bytes propose by themselves. No name is looked at here.
import { isUtf8 } from 'node:buffer';
import { decodeText, withoutMark } from '../encoding.js';
import { type Decoding, decodingsOf, possibleDecodingsOf } from './decodings.js';
import { byLateMailHeaders } from './mail-headers.js';
import { matchSignature } from './signatures.js';
import { countControls, HEAD_BYTES, hasNarrowWords, isNarrowText, isPaddedProse } from './text-shape.js';
import { type TextTypes, textTypes } from './text-type.js';
import { TYPES, type TypeId } from './types.js';

/** Readers accept a PDF whose header lies this far in. */
const PDF_HEADER_WINDOW_BYTES = 1024 + '%PDF-'.length;

/** One decoding that turned out to be text. */
export interface DetectedText extends TextTypes {
  readonly decoding: Decoding;
  /** Its first characters that say something. */
  readonly head: string;
}

export interface Detected {
  /** The formats that are not text, the likeliest first. */
  readonly binary: readonly TypeId[];
  readonly texts: readonly DetectedText[];
  /** Whether it is text first of all. */
  readonly isText: boolean;
}

const isBlank = (byte: number | undefined): boolean =>
  byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09 || byte === 0;

/** Any amount of blank padding is skipped, and NULs are dropped. */
export function readHead(decoding: Decoding): DetectedText {
  const { bytes, charset, isWide } = decoding;
  if (isWide) {
    const head = decodeText(bytes.subarray(0, 2 * HEAD_BYTES), charset);
    const { stated, ids } = textTypes(head);
    return { decoding, head, stated, ids };
  }
  let start = 0;
  while (isBlank(bytes[start])) start++;
  const head = decodeText(bytes.subarray(start, start + HEAD_BYTES), charset).replaceAll('\0', '');
  const mail = bytes.length - start > HEAD_BYTES ? byLateMailHeaders(bytes, start) : undefined;
  const { stated, ids } = textTypes(head, mail);
  return { decoding, head, stated, ids };
}

/** Nothing opens images and media, so text must not get to hide behind their magic. */
const isPassive = (id: TypeId): boolean => id === 'dos' || ['image', 'media', 'data'].includes(TYPES[id].family);

function isTextBehindMagic(id: TypeId, bytes: Buffer): boolean {
  if (id !== 'sqlite' && isPaddedProse(bytes)) return true;
  return countControls(bytes) === 0;
}

function isPdf(bytes: Buffer, isText: boolean): boolean {
  const header = bytes.subarray(0, PDF_HEADER_WINDOW_BYTES).indexOf('%PDF-');
  if (header < 0) return false;
  if (!isText || (header === 0 && bytes.includes('%%EOF'))) return true;
  return bytes.includes('obj', header) && bytes.includes('/Root', header);
}

/** Whether bytes that do not begin like text could be some all the same. */
const mayHideText = (bytes: Buffer, charset: string | undefined): boolean =>
  isUtf8(bytes) || possibleDecodingsOf(bytes, charset).some((it) => it.isWide || readHead(it).stated !== undefined);

function detectUnsigned(bytes: Buffer, charset: string | undefined, allDecodings: () => readonly Decoding[]): Detected {
  const beginsNarrow = isNarrowText(withoutMark(bytes));
  const decodings = beginsNarrow || mayHideText(bytes, charset) ? allDecodings() : [];
  const isWide = decodings.some((decoding) => decoding.isWide);
  const isNarrow = beginsNarrow || (isWide && hasNarrowWords(bytes));
  const heads = decodings.map(readHead);
  // Interpreters and browsers read past NULs and stray bytes, so those do not make a script binary.
  const isClearlyText = ({ decoding, stated }: DetectedText): boolean =>
    decoding.isWide || isNarrow || stated !== undefined;
  const clear = heads.filter(isClearlyText);
  const texts = clear.length === 0 && !isWide && isPaddedProse(bytes) ? heads : clear;
  if (!isPdf(bytes, clear.length > 0))
    return { binary: texts.length > 0 ? [] : ['binary'], texts, isText: texts.length > 0 };
  // What merely precedes a PDF's header is no text of its own, unless it says what it is or is code.
  const own = clear.filter(({ ids }) => ids[0] !== 'text' || ids.length > 1);
  return { binary: ['pdf'], texts: own, isText: own.some(({ stated }) => stated !== undefined) };
}

/** `charset` is the declared one. `decodings` is asked for only when the bytes may be text. */
export function detect(
  bytes: Buffer,
  charset?: string,
  decodings = (): readonly Decoding[] => decodingsOf(bytes, charset),
): Detected {
  if (bytes.length === 0) return { binary: ['empty'], texts: [], isText: false };
  const signed = matchSignature(bytes);
  if (!signed) return detectUnsigned(bytes, charset, decodings);
  if (!isPassive(signed)) return { binary: [signed], texts: [], isText: false };
  if (isTextBehindMagic(signed, bytes)) {
    const rest = detectUnsigned(bytes, charset, decodings);
    return { ...rest, binary: [...rest.binary, signed] };
  }
  const heads = isNarrowText(bytes) ? decodings().map(readHead) : [];
  return { binary: [signed], texts: heads.filter(({ ids }) => ids[0] !== 'text'), isText: false };
}
