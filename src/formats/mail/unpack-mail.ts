import type { Part, UnpackBudget } from '../archive/part.js';
import type { Content } from '../content.js';
import { isWideCharset } from '../file-type/decodings.js';
import { findTextCues } from '../text-cues.js';
import { binHexParts } from './binhex.js';
import { mailboxParts, messageParts } from './mime.js';
import { tnefParts } from './tnef.js';
import { uuencodedParts } from './uuencode.js';

const LINE_SAMPLE_BYTES = 4096;

const narrowBytes = (content: Content): Buffer =>
  isWideCharset(content.charset) ? Buffer.from(content.text) : content.bytes;

/** The readers expect one byte for each ASCII character, and lines that end in LF; old Macs ended them in CR. */
export function asLines(content: Content): Buffer {
  const bytes = narrowBytes(content);
  const endsLinesInCr = !bytes.includes(0x0a) && bytes.subarray(0, LINE_SAMPLE_BYTES).includes(0x0d);
  return endsLinesInCr ? Buffer.from(bytes.map((byte) => (byte === 0x0d ? 0x0a : byte))) : bytes;
}

/** False for a text that holds nothing uuencoded or in BinHex. */
export function mayHoldEncodedFiles(content: Content): boolean {
  const cues = isWideCharset(content.charset)
    ? findTextCues({ bytes: narrowBytes(content) })
    : content.parse(findTextCues);
  return cues.hasEncodingWord;
}

/** A mail's subject, bodies and attachments; or, for any other text, the files that are uuencoded or in BinHex in it. */
export function* unpackMail(content: Content, budget: UnpackBudget): Generator<Part> {
  const { id, isText } = content.type;
  const bytes = isText ? asLines(content) : content.bytes;
  if (id === 'eml') yield* messageParts(bytes, budget);
  else if (id === 'mbox') yield* mailboxParts(bytes);
  else if (id === 'tnef') yield* tnefParts(bytes, budget);
  else if (id === 'pst') yield { kind: 'gap', reason: 'Outlook data files cannot be opened' };
  else if (isText) {
    yield* uuencodedParts(bytes);
    yield* binHexParts(bytes, budget);
  }
}
