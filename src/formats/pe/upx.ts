// UPX leaves an empty first section to unpack into, and puts the compressed image at the start of the second.
import type { Content } from '../content.js';
import { inflateNrv, NRV_VARIANTS } from './nrv.js';
import { parsePe } from './pe.js';

const MAX_IMAGE_BYTES = 256 * 1024 * 1024;
/** Programs shrink to about a third. */
const MAX_EXPANSION = 64;

/**
 * The memory image of a PE file that UPX packed with an NRV method, found by its layout and not by its marks. It holds
 * the code, the data and the imported names, but is not a PE file. Undefined for anything else, LZMA included.
 */
export function unpackUpx(content: Content): Buffer | undefined {
  const [target, packed] = content.parse(parsePe)?.sections ?? [];
  if (!target?.executable || target.sizeOfRawData !== 0 || !packed) return undefined;
  const input = content.bytes.subarray(packed.fileStart, packed.fileEnd);
  const maxBytes = Math.min(packed.memoryEnd - target.memoryStart, input.length * MAX_EXPANSION, MAX_IMAGE_BYTES);
  for (const variant of NRV_VARIANTS) {
    const image = inflateNrv(input, variant, Math.max(0, maxBytes));
    if (image?.length) return image;
  }
  return undefined;
}
