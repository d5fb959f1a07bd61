import type { TypeId } from './types.js';

const END_RECORD = Buffer.from('PK\x05\x06', 'latin1');
const MAX_TAIL_BYTES = 65_535 + 22;

function directoryOf(bytes: Buffer): Buffer {
  const tail = Math.max(0, bytes.length - MAX_TAIL_BYTES);
  const end = tail + bytes.subarray(tail).lastIndexOf(END_RECORD);
  if (end < tail || end + 22 > bytes.length) return bytes;
  return bytes.subarray(Math.max(0, end - bytes.readUInt32LE(end + 12)), end);
}

/** Tells the formats that are built on zip apart by their members' names. */
export function zipSubtype(bytes: Buffer): TypeId {
  const mimetype = bytes.toString('latin1', 30, 100);
  if (mimetype.startsWith('mimetypeapplication/vnd.oasis.opendocument')) return 'odf';
  if (mimetype.startsWith('mimetypeapplication/epub')) return 'epub';
  const names = directoryOf(bytes);
  if (names.includes('[Content_Types].xml')) {
    if (names.includes('word/')) return 'docx';
    if (names.includes('ppt/')) return 'pptx';
    if (names.includes('xl/')) return 'xlsx';
  }
  if (names.includes('AndroidManifest.xml')) return 'apk';
  return names.includes('META-INF/MANIFEST.MF') ? 'jar' : 'zip';
}
