// Tells the formats that are built on zip apart by the members at their root.
import { parseZip, readZipEntry } from '../archive/zip.js';
import {
  CENTRAL_HEADER_BYTES,
  END_MAGIC,
  LOCAL_HEADER_BYTES,
  readCentralHeader,
  readEnd,
  readLocalHeader,
} from '../archive/zip-records.js';
import type { TypeId } from './types.js';

const CONTENT_TYPES = '[Content_Types].xml';
const MAX_CONTENT_TYPES_BYTES = 4 * 1024 * 1024;
const MAX_NAME_CANDIDATES = 1000;

/** The usual main part, and how the list of content types describes it wherever it lies. */
const OFFICE_TYPES: readonly (readonly [TypeId, string, RegExp])[] = [
  ['docx', 'word/document.xml', /(wordprocessingml|ms-word)[\w.]{1,40}\.main\+xml/i],
  ['xlsx', 'xl/workbook.', /(spreadsheetml|ms-excel)[\w.]{1,40}\.main/i],
  ['pptx', 'ppt/presentation.xml', /(presentationml|ms-powerpoint)[\w.]{1,40}\.main\+xml/i],
];

/** The whole file when it has no directory, since the local headers name the members too. */
function directoryOf(bytes: Buffer): Buffer {
  const at = bytes.lastIndexOf(END_MAGIC);
  return bytes.subarray((at >= 0 && readEnd(bytes, at)?.directoryOffset) || 0);
}

function hasNameStarting(headers: Buffer, start: string): boolean {
  let at = headers.indexOf(start);
  for (let tries = 0; at >= 0 && tries < MAX_NAME_CANDIDATES; tries++, at = headers.indexOf(start, at + 1)) {
    if (readCentralHeader(headers, at - CENTRAL_HEADER_BYTES) ?? readLocalHeader(headers, at - LOCAL_HEADER_BYTES))
      return true;
  }
  return false;
}

function officeType(bytes: Buffer, headers: Buffer): TypeId | undefined {
  const usual = OFFICE_TYPES.find(([, mainPart]) => hasNameStarting(headers, mainPart));
  if (usual) return usual[0];
  const entry = parseZip({ bytes }).entries.find(({ name }) => name.toLowerCase() === CONTENT_TYPES.toLowerCase());
  const contentTypes = entry ? readZipEntry(entry, MAX_CONTENT_TYPES_BYTES).bytes.toString('latin1') : '';
  return OFFICE_TYPES.find(([, , mainType]) => mainType.test(contentTypes))?.[0];
}

/** Java needs no manifest to load classes from an archive. */
function holdsOnlyClasses(bytes: Buffer, headers: Buffer): boolean {
  if (!headers.includes('.class')) return false;
  const files = parseZip({ bytes }).entries.filter(({ name }) => !name.endsWith('/') && !name.startsWith('META-INF/'));
  return files.length > 0 && files.every(({ name }) => name.endsWith('.class'));
}

export function zipSubtype(bytes: Buffer): TypeId {
  const mimetype = bytes.toString('latin1', LOCAL_HEADER_BYTES, 100);
  if (mimetype.startsWith('mimetypeapplication/vnd.oasis.opendocument')) return 'odf';
  if (mimetype.startsWith('mimetypeapplication/epub')) return 'epub';
  const headers = directoryOf(bytes);
  const has = (name: string): boolean => hasNameStarting(headers, name);
  const office = has(CONTENT_TYPES) || has('_rels/.rels') ? officeType(bytes, headers) : undefined;
  if (office) return office;
  if (has('AndroidManifest.xml')) return has('classes.jar') ? 'jar' : 'apk';
  if (has('mimetype') && has('META-INF/manifest.xml')) return 'odf';
  return has('META-INF/MANIFEST.MF') || has('WEB-INF/web.xml') || holdsOnlyClasses(bytes, headers) ? 'jar' : 'zip';
}
