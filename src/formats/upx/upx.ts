import type { Content } from '../content.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import { parsePe } from '../pe/pe.js';
import { unpackElf } from './elf-blocks.js';
import { inflateLzma } from './lzma.js';
import { inflateNrv, NRV_VARIANTS } from './nrv.js';

const MAX_IMAGE_BYTES = 256 * 1024 * 1024;
/** Programs shrink to about a third. */
const MAX_EXPANSION = 64;
/** In the header that starts with `UPX!`. */
const IMAGE_SIZE_OFFSET = 16;

/** UPX leaves an empty first section to unpack into, and puts the compressed image at the start of the second. */
function unpackPe(content: Content, maxImageBytes: number): Buffer | undefined {
  const [target, packed] = content.parse(parsePe)?.sections ?? [];
  if (!target?.executable || target.sizeOfRawData !== 0 || !packed) return undefined;
  const input = content.bytes.subarray(packed.fileStart, packed.fileEnd);
  const maxBytes = Math.max(0, Math.min(packed.memoryEnd - target.memoryStart, maxImageBytes));
  for (const variant of NRV_VARIANTS) {
    const image = inflateNrv(input, variant, maxBytes);
    if (image?.length) return image;
  }
  // The loader does not use that header, so it may be false or gone. Then noise follows the image.
  const size = new ByteCursor(content.bytes, content.bytes.indexOf('UPX!') + IMAGE_SIZE_OFFSET).uint32();
  const image = inflateLzma(input, maxBytes, (length) => length === size && length > 0);
  // Other bytes seldom decode for long, unless they are zeros.
  return image && input[0] !== 0 && image.length > input.length / 2 ? image : undefined;
}

/**
 * What UPX packed, found by its layout and not by its marks. For ELF that is the original file. For PE it is the memory
 * image, which holds the code, the data and the imported names, but is not a PE file.
 */
export function unpackUpx(content: Content): Buffer | undefined {
  const maxBytes = Math.min(content.bytes.length * MAX_EXPANSION, MAX_IMAGE_BYTES);
  return content.type.id === 'elf' ? unpackElf(content.bytes, maxBytes) : unpackPe(content, maxBytes);
}
