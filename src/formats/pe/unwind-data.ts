// On x64 each function has a 12-byte record: start | end | address of its unwind data. That data is a 4-byte header and
// 2-byte codes, and may chain to the record of another function.
import { DIRECTORY } from './headers.js';
import type { PeImage } from './image.js';

const AMD64 = 0x8664;
const RECORD_BYTES = 12;
const MAX_RECORDS = 1_000_000;
const CHAINED_FLAG = 4 << 3;

/** Notes the defects of the exception directory. Protectors leave it pointing into encrypted data. */
export function checkUnwindData(image: PeImage): void {
  const { bytes, defects } = image;
  const directory = image.directory(DIRECTORY.exceptions);
  if (!directory || image.headers.machine !== AMD64) return;
  const records = image.structure(directory.address, directory.size, 'unwind-data-unreadable');
  if (!records || records.length > MAX_RECORDS * RECORD_BYTES) return;

  /** For each piece of chained unwind data, the function that it chains to. */
  const chains = new Map<number, number>();
  for (let at = 0; at + RECORD_BYTES <= records.length; at += RECORD_BYTES) {
    const address = records.readUInt32LE(at + 8);
    if (address % 2 === 1) continue;
    const offset = image.offsetOf(address);
    if (offset === undefined || offset + 4 > bytes.length) {
      defects.add('unwind-data-unreadable');
      return;
    }
    const versionAndFlags = bytes[offset] as number;
    const version = versionAndFlags & 7;
    if (version !== 1 && version !== 2) {
      defects.add('unwind-version-unknown');
      break;
    }
    const chainOffset = offset + 4 + (((bytes[offset + 2] as number) + 1) & ~1) * 2;
    if ((versionAndFlags & CHAINED_FLAG) === 0 || chainOffset + 4 > bytes.length) continue;
    if (chains.has(address)) defects.add('unwind-chain-shared');
    chains.set(address, bytes.readUInt32LE(chainOffset));
  }

  const wanted = new Set(chains.values());
  for (let at = 0; wanted.size > 0 && at + RECORD_BYTES <= records.length; at += RECORD_BYTES) {
    wanted.delete(records.readUInt32LE(at));
  }
  if (wanted.size > 0) defects.add('unwind-chain-dangling');
}
