import type { Content } from '../content.js';
import { isBareWorkbook } from '../file-type/signatures.js';
import { inflateBounded } from '../inflate.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import { OLE_SIGNATURE } from '../ole/compound-file.js';
import { readAccess } from './access.js';
import { readCompoundDocument } from './compound-document.js';
import { readExcel } from './excel.js';
import { type OfficeDocument, OfficeFacts } from './office-document.js';
import { readRtf } from './rtf.js';
import { readTable } from './table.js';
import { readXmlPart } from './xml-part.js';

const ACTIVE_MIME = Buffer.from('ActiveMime\0');
const ZLIB_HEADER_BYTES = 2;
/** The record that opens the shared strings of a binary (.xlsb) workbook, and the one that holds each. */
const BEGIN_STRINGS = Buffer.from([0x9f, 0x01, 0x08]);
const STRING_RECORD = 0x13;

const startsWith = (bytes: Buffer, prefix: Buffer): boolean =>
  bytes[0] === prefix[0] && bytes.subarray(0, prefix.length).equals(prefix);

/** Word's web and XML formats keep macros and objects in a compound file, packed behind this header. */
function readActiveMime(bytes: Buffer): OfficeFacts {
  const facts = new OfficeFacts();
  const packed = bytes.subarray(new ByteCursor(bytes, 0x1e).uint16() + 46 + ZLIB_HEADER_BYTES);
  facts.embedded.push({ name: 'storage', read: (maxBytes) => inflateBounded(packed, maxBytes) });
  return facts;
}

/** Records have a type and a length of seven bits a byte. */
function readBinaryStrings(bytes: Buffer): string {
  const cursor = new ByteCursor(bytes);
  const number = (): number => {
    let value = 0;
    for (let shift = 0, more = true; more && shift < 28; shift += 7) {
      const byte = cursor.uint8();
      value |= (byte & 0x7f) << shift;
      more = byte >= 0x80;
    }
    return value;
  };
  const strings: string[] = [];
  while (cursor.remaining > 0) {
    const type = number();
    const body = new ByteCursor(cursor.take(number()), 1);
    if (type === STRING_RECORD) strings.push(body.characters(body.uint32(), true));
  }
  return strings.join('\n');
}

/**
 * Reads a compound file (Word, Excel, PowerPoint, Outlook, an installer), an Access database, an RTF file,
 * one part of an OOXML or
 * OpenDocument package, or a table with a DDE formula. Anything else gives undefined. It never throws.
 */
export function parseOffice(content: Content): OfficeDocument | undefined {
  const { bytes, type } = content;
  if (startsWith(bytes, OLE_SIGNATURE)) return readCompoundDocument(bytes);
  if (type.id === 'mdb') return readAccess(bytes);
  if (type.id === 'rtf') return readRtf(bytes);
  if (type.id === 'csv') return readTable(content);
  if (type.isText) return readXmlPart(content) ?? (type.id === 'text' ? readTable(content) : undefined);
  if (startsWith(bytes, ACTIVE_MIME)) return readActiveMime(bytes);
  const facts = new OfficeFacts();
  if (isBareWorkbook(bytes)) readExcel(bytes, facts);
  else if (startsWith(bytes, BEGIN_STRINGS)) facts.textSources.push(() => readBinaryStrings(bytes));
  else return undefined;
  return facts;
}
