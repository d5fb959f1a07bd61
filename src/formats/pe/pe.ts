// Windows programs, libraries, drivers and EFI images. Where a file breaks the format, the parser reads what the pefile
// library would, because the published malware models were trained on that reading.
import { measureBytes } from '../binary/byte-statistics.js';
import type { Content } from '../content.js';
import { type Authenticode, readAuthenticode } from './authenticode.js';
import type { PeDefect } from './defects.js';
import { type DotNetAssembly, readDotNet } from './dotnet.js';
import { readExports } from './exports.js';
import { DIRECTORY, type PeHeaders, readHeaders } from './headers.js';
import { PeImage } from './image.js';
import { type PeImport, readImports } from './imports.js';
import { checkRelocations, hasDynamicRelocations } from './relocations.js';
import { type PeResource, readResources } from './resources.js';
import { type PeBuildTool, readRichHeader } from './rich-header.js';
import { type PeSection, readSections } from './sections.js';
import { checkUnwindData } from './unwind-data.js';

const LIBRARY_FLAG = 0x2000;

export interface PeFile {
  readonly headers: PeHeaders;
  readonly isLibrary: boolean;
  /** In order of address. */
  readonly sections: readonly PeSection[];
  readonly entrySection: PeSection | undefined;
  /** Where the entry point lies in the file. */
  readonly entryOffset: number | undefined;
  readonly imports: readonly PeImport[];
  /** Names, and the ordinals that have none. */
  readonly exports: readonly (string | number)[];
  readonly resources: readonly PeResource[];
  readonly hasRelocations: boolean;
  readonly hasDynamicRelocations: boolean;
  /** From the Rich header. */
  readonly buildTools: readonly PeBuildTool[];
  /** Where the data that is not loaded begins, signatures included. The file's size if there is none. */
  readonly overlayOffset: number;
  readonly authenticode: Authenticode | undefined;
  readonly dotNet: DotNetAssembly | undefined;
  readonly defects: ReadonlySet<PeDefect>;
}

function findOverlay(image: PeImage): number {
  const { bytes, headers, sections } = image;
  const ends = [
    headers.optionalHeaderOffset + headers.sizeOfOptionalHeader,
    ...sections.map((section) => section.pointerToRawData + section.sizeOfRawData),
    ...headers.directories
      .filter((_, index) => index !== DIRECTORY.certificates)
      .map(({ address, size }) => (image.offsetOf(address) ?? Number.POSITIVE_INFINITY) + size),
  ];
  return Math.max(0, ...ends.filter((end) => end <= bytes.length));
}

/** Undefined when the content is not a PE file, or ends within its headers. Other damage is listed in `defects`. */
export function parsePe(content: Content): PeFile | undefined {
  const { bytes } = content;
  const defects = new Set<PeDefect>();
  const headers = readHeaders(bytes, defects);
  if (!headers) return undefined;
  const sections = readSections(bytes, headers, content.parse(measureBytes), defects);
  const image = new PeImage(bytes, headers, sections, defects);

  const entrySection = image.sectionAt(headers.addressOfEntryPoint);
  const entryOffset = image.offsetOf(headers.addressOfEntryPoint);
  if (!entrySection) defects.add('entry-outside-sections');
  else if ((entryOffset as number) > bytes.length) defects.add('entry-outside-file');
  checkUnwindData(image);

  return {
    headers,
    isLibrary: (headers.characteristics & LIBRARY_FLAG) !== 0,
    sections,
    entrySection,
    entryOffset,
    imports: readImports(image),
    exports: readExports(image),
    resources: readResources(image),
    hasRelocations: checkRelocations(image),
    hasDynamicRelocations: hasDynamicRelocations(image),
    buildTools: readRichHeader(image),
    overlayOffset: findOverlay(image),
    authenticode: readAuthenticode(image),
    dotNet: readDotNet(image),
    defects,
  };
}
