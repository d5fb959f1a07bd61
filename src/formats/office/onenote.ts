// OneNote declares each stored file with two counted UTF-16 strings: `<ifndf>{GUID}`, then its extension.
import { ByteCursor } from '../ole/byte-cursor.js';

const REFERENCE = Buffer.from('<ifndf>{', 'utf16le');
const REFERENCE_BYTES = 2 * '<ifndf>{00000000-0000-0000-0000-000000000000}'.length;
const MAX_EXTENSION_CHARACTERS = 32;

/** Of the files and pictures in a section, in lower case and without the dot. */
export function oneNoteExtensions(bytes: Buffer): string[] {
  const extensions = new Set<string>();
  for (let at = bytes.indexOf(REFERENCE); at >= 0; at = bytes.indexOf(REFERENCE, at + REFERENCE.length)) {
    const cursor = new ByteCursor(bytes, at + REFERENCE_BYTES);
    const extension = cursor.characters(Math.min(cursor.uint32(), MAX_EXTENSION_CHARACTERS), true);
    extensions.add(extension.toLowerCase().replace(/[.\0 ]/g, ''));
  }
  return [...extensions];
}
