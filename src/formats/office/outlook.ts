// An Outlook message keeps each property in a stream named `__substg1.0_` + four hex digits of id + four of type.
// Each attachment is a storage of such streams; an attached message is a storage inside that.
import { ByteCursor } from '../ole/byte-cursor.js';
import type { OleStorage } from '../ole/compound-file.js';
import type { OfficeFacts } from './office-document.js';

export const PROPERTY_PREFIX = '__substg1.0_';
const PROPERTY = {
  subject: '0037',
  body: '1000',
  rtf: '1009',
  html: '1013',
  data: '3701',
  shortName: '3704',
  name: '3707',
};

const COMPRESSED = 0x75465a4c;
const WINDOW_BYTES = 4096;
/** The format fixes this text as the start of the compressor's window. */
const RTF_PRELUDE =
  '{\\rtf1\\ansi\\mac\\deff0\\deftab720{\\fonttbl;}{\\f0\\fnil \\froman \\fswiss \\fmodern \\fscript \\fdecor MS Sans ' +
  'SerifSymbolArialTimes New RomanCourier{\\colortbl\\red0\\green0\\blue0\r\n\\par \\pard\\plain\\f0\\fs20\\b\\i\\u\\tab\\tx';
/** A two-byte reference yields at most 17 bytes. */
const MAX_RATIO = 9;

export function decompressRtf(packed: Buffer, maxBytes: number): Buffer | 'too-large' {
  const cursor = new ByteCursor(packed, 8);
  const isCompressed = cursor.uint32() === COMPRESSED;
  cursor.skip(4);
  if (!isCompressed) return cursor.take(cursor.remaining);
  const window = Buffer.alloc(WINDOW_BYTES);
  const start = window.write(RTF_PRELUDE, 'latin1');
  const output = Buffer.alloc(Math.min(packed.length * MAX_RATIO, maxBytes));
  let length = 0;
  const emit = (byte: number): void => {
    window[(start + length) % WINDOW_BYTES] = byte;
    output[length++] = byte;
  };
  while (cursor.remaining > 0) {
    const flags = cursor.uint8();
    for (let bit = 0; bit < 8 && cursor.remaining > 0; bit++) {
      if ((flags & (1 << bit)) === 0) emit(cursor.uint8());
      else {
        const reference = cursor.uint8() * 256 + cursor.uint8();
        const from = reference >> 4;
        if (from === (start + length) % WINDOW_BYTES) return output.subarray(0, length);
        for (let step = 0; step < (reference & 15) + 2; step++) emit(window[(from + step) % WINDOW_BYTES] as number);
      }
      if (length > output.length) return 'too-large';
    }
  }
  return output.subarray(0, length);
}

export function readOutlookProperties({ path, streams }: OleStorage, facts: OfficeFacts): void {
  const property = (id: string, type: string): Buffer | undefined => streams.get(PROPERTY_PREFIX + id + type)?.read();
  const text = (id: string): string =>
    (property(id, '001f')?.toString('utf16le') ?? property(id, '001e')?.toString('latin1') ?? '').replaceAll('\0', '');

  const attachment = property(PROPERTY.data, '0102');
  if (attachment)
    facts.embed(text(PROPERTY.name) || text(PROPERTY.shortName) || `${path}attachment`, attachment, {
      origin: 'attachment',
    });
  facts.embed(`${path}body.html`, property(PROPERTY.html, '0102') ?? Buffer.from(text(PROPERTY.html)), {
    type: 'html',
    origin: 'body',
  });
  const rtf = property(PROPERTY.rtf, '0102');
  if (rtf)
    facts.embedded.push({
      name: `${path}body.rtf`,
      type: 'rtf',
      origin: 'body',
      read: (maxBytes) => decompressRtf(rtf, maxBytes),
    });
  facts.textSources.push(() => `${text(PROPERTY.subject)}\n${text(PROPERTY.body)}`);
}
