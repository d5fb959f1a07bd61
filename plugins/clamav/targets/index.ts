// The buffers that clamscan would match signatures against for an item, each with its target type.
import type { Item } from 'sallyport/plugin';
import { containersOf } from './containers.js';
import { type ClamType, clamTypeOf } from './file-type.js';
import { normaliseText } from './text.js';

export { containersOf, containerTypeOf } from './containers.js';

/**
 * One buffer. It is matched by the signatures of its `target` AND by those of target 0, and a logical signature must be
 * satisfied within it. Offsets and `FileSize` count in `bytes`.
 */
export interface Target {
  readonly target: number;
  readonly bytes: Buffer;
  /** Whether these are the item's own bytes. */
  readonly isRaw: boolean;
  /** For `Container:` and `Intermediates:`. Longer than `containersOf(item)` for a part of the item, such as a macro. */
  readonly containers: readonly string[];
}

const TEXT = 7;
const MIN_FILE_BYTES = 6;

const TARGETS: Readonly<Record<ClamType, number>> = {
  MSEXE: 1,
  MSOLE2: 2,
  MAIL: 4,
  GRAPHICS: 5,
  GIF: 5,
  PNG: 5,
  JPEG: 5,
  TIFF: 5,
  ELF: 6,
  MACHO: 9,
  MACHO_UNIBIN: 9,
  PDF: 10,
  SWF: 11,
  JAVA: 12,
  OTHER: 14,
};

/**
 * Call it once an item, not once a reading. `wanted` holds the target types that have signatures; a buffer that none of
 * them would be matched against is not made. The result may be empty: clamscan ignores some files.
 */
export function targetsOf(item: Item, wanted?: Pick<ReadonlySet<number>, 'has'>): readonly Target[] {
  const { bytes } = item;
  if (bytes.length < MIN_FILE_BYTES) return [];
  const wants = (target: number): boolean => !wanted || wanted.has(0) || wanted.has(target);
  const type = clamTypeOf(bytes);
  const containers = containersOf(item);
  const target = TARGETS[type] ?? 0;
  const targets: Target[] = [];
  if (type !== 'IGNORED' && wants(target)) targets.push({ target, bytes, isRaw: true, containers });
  if (type === 'TEXT_ASCII' && wants(TEXT))
    targets.push({ target: TEXT, bytes: normaliseText(bytes), isRaw: false, containers });
  return targets;
}
