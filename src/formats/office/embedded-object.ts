import { ByteCursor } from '../ole/byte-cursor.js';
import { OLE_SIGNATURE } from '../ole/compound-file.js';
import type { OfficeFacts } from './office-document.js';

const PACKAGE_SIGNATURE = 2;
const PACKAGE = { link: 1, file: 3 };
const LINKED_OBJECT = 1;
const URL_MONIKER = Buffer.from('e0c9ea79f9bace118c8200aa004ba90b', 'hex');
/** An equation's header, and the five bytes that open its records. */
const EQUATION_RECORDS_OFFSET = 28 + 5;
const FONT_RECORD = 8;
/** The editor copies a font's name into a buffer of this size without checking. */
const FONT_NAME_BUFFER_BYTES = 36;

const baseName = (path: string): string => path.slice(Math.max(path.lastIndexOf('\\'), path.lastIndexOf('/')) + 1);

/** The Packager's wrapping of a file: a label, the original path, a kind, a temporary path, the size and the bytes. */
export function readNativeData(data: Buffer, fallbackName: string, facts: OfficeFacts): void {
  const cursor = new ByteCursor(data);
  const isPackage = cursor.uint16() === PACKAGE_SIGNATURE;
  const label = cursor.terminated();
  const original = cursor.terminated();
  const kind = cursor.skip(2).uint16();
  if (isPackage && kind === PACKAGE.link) facts.links.push({ kind: 'program', target: cursor.skip(2).terminated() });
  const [temporary = ''] = cursor.characters(cursor.uint32(), false).split('\0', 1);
  const file = cursor.take(cursor.uint32());
  if (isPackage && kind === PACKAGE.file && file.length > 0) {
    // The label is only a caption. The file is saved, and run, under the temporary name.
    facts.embed(baseName(temporary || original || label) || fallbackName, file, { isPackage: true });
  } else facts.embed(fallbackName, data);
}

/** A linked object's `\x01Ole` stream holds its address. */
export function readMoniker(stream: Buffer, facts: OfficeFacts): void {
  const at = stream.indexOf(URL_MONIKER);
  if (at < 0) return;
  facts.links.push({ kind: 'object', target: new ByteCursor(stream, at + URL_MONIKER.length + 4).terminated(true) });
}

/** Looks at the font records that come before the equation's first character. */
export function readEquation(stream: Buffer, facts: OfficeFacts): void {
  const cursor = new ByteCursor(stream, EQUATION_RECORDS_OFFSET);
  while (cursor.remaining > 0) {
    const record = cursor.uint8();
    if (record === FONT_RECORD) {
      if (cursor.skip(2).terminated().length > FONT_NAME_BUFFER_BYTES) facts.traits.add('equation-overflow');
    } else if (record !== 1 && (record < 10 || record > 14)) return;
  }
}

/** An object as RTF stores it: a version, a format, three counted names, then the counted data. */
export function readOle1Object(object: Buffer, name: string, facts: OfficeFacts): void {
  const cursor = new ByteCursor(object, 4);
  const format = cursor.uint32();
  const counted = (): string => cursor.characters(cursor.uint32(), false).split('\0', 1)[0] as string;
  const [className, topic] = [counted(), counted(), counted()];
  if (format === LINKED_OBJECT && topic) facts.links.push({ kind: 'object', target: topic });
  const data = cursor.take(cursor.uint32());
  const compoundFileAt = object.indexOf(OLE_SIGNATURE);
  if (className.toLowerCase() === 'package') readNativeData(data, name, facts);
  else if (compoundFileAt >= 0 && data.length === 0) facts.embed(name, object.subarray(compoundFileAt));
  else facts.embed(name, data.length > 0 ? data : object);
}
