// The small files that tell Windows, macOS or a Linux desktop what to open, load or run. They are known by what they
// hold, since a name is easily changed; the extension only makes a reader as forgiving as the system is.
import type { Content } from '../content.js';
import { likeliestText } from '../file-type/decodings.js';
import { extensionOf } from '../file-type/types.js';
import { hasDesktopCue } from './desktop-cues.js';
import type { DesktopFile } from './desktop-file.js';
import { readIniFiles } from './ini-files.js';
import {
  readApplicationReference,
  readDatabaseQuery,
  readRemoteDesktop,
  readSylk,
  readWebQuery,
} from './line-files.js';
import { readRegistryFile } from './registry-file.js';
import { isBinaryLocation, readBinaryLocation, readXmlFile } from './xml-files.js';

const READERS = [
  readIniFiles,
  readRegistryFile,
  readXmlFile,
  readWebQuery,
  readDatabaseQuery,
  readSylk,
  readRemoteDesktop,
  readApplicationReference,
];
/** These are read past binary junk. */
const FORGIVING_EXTENSIONS = new Set('url website scf wsh ini inf theme desktop rdp reg slk iqy'.split(' '));

export function mayBeDesktopFile({ type, name, bytes }: Content): boolean {
  return type.isText || isBinaryLocation(bytes) || FORGIVING_EXTENSIONS.has(extensionOf(name));
}

/** Real ones have a few hundred, and a large export of the registry some millions. */
const MAX_CHARS = 16 * 1024 * 1024;

export interface DesktopFiles {
  /** One text may be several of them, and its name then decides which it acts as. */
  readonly files: readonly DesktopFile[];
  /** False for one that is too long to be read to its end. */
  readonly isWhole: boolean;
}

const NONE: DesktopFiles = { files: [], isWhole: true };

export function parseDesktopFiles(content: Content): DesktopFiles {
  const extension = extensionOf(content.name);
  const isNamed = FORGIVING_EXTENSIONS.has(extension) || extension === 'appref-ms';
  return isNamed || hasDesktopCue(content) ? readDesktopFiles(content) : NONE;
}

export function readDesktopFiles(content: Content): DesktopFiles {
  if (isBinaryLocation(content.bytes)) return { files: [readBinaryLocation(content.bytes)], isWhole: true };
  const whole = content.type.isText ? content.text : likeliestText(content.bytes);
  const text = whole.slice(0, MAX_CHARS).replaceAll('\0', '');
  const extension = extensionOf(content.name);
  const files = READERS.flatMap((read) => read(text, extension) ?? []);
  return { files, isWhole: whole.length <= MAX_CHARS || (files.length === 0 && !FORGIVING_EXTENSIONS.has(extension)) };
}
