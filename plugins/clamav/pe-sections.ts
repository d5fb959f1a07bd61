// Where clamscan takes the sections of a Windows program to lie in its file.
import type { PeFile } from 'sallyport/formats';

const SECTOR_BYTES = 512;

/** Rounded outwards to the file's alignment, or to sectors where a section breaks that. */
export function peSectionsOf(
  { headers, sections }: PeFile,
  fileSize: number,
): { start: number; size: number; virtualAddress: number }[] {
  const stated = headers.fileAlignment || 1;
  const isBroken = sections.some(
    ({ pointerToRawData: at, sizeOfRawData }) => sizeOfRawData > 0 && at % stated !== 0 && at % SECTOR_BYTES === 0,
  );
  const unit = isBroken ? SECTOR_BYTES : stated;
  return sections.map(({ pointerToRawData, sizeOfRawData, virtualAddress }) => {
    const start = Math.floor(pointerToRawData / unit) * unit;
    return { start, size: Math.min(Math.ceil(sizeOfRawData / unit) * unit, fileSize - start), virtualAddress };
  });
}
