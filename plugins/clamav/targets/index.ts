// The buffers that clamscan would match signatures against for an item, each with its target type.
import type { Item } from 'sallyport/plugin';
import { buffersOf, TEXT, type Wants } from './buffers.js';
import { containersOf, containerTypeOf } from './containers.js';
import { type ClamType, clamTypeOf } from './file-type.js';
import { type Budget, isLooseData, partsOf } from './parts.js';

export { containersOf, containerTypeOf } from './containers.js';
export type { Budget } from './parts.js';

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

/** clamscan looks up the hashes of every buffer but normalised text. */
export const isHashed: Wants = (target) => target !== TEXT;

/** Whether clamscan knows these bytes only within the parent, whose buffers and parts cover them. */
function isCoveredByParent({ parent, role, origin, name }: Item, type: ClamType): boolean {
  if (!parent) return false;
  if (origin === 'body') return name === 'subject';
  if (role !== 'member') return true;
  return isLooseData(type) && (origin === 'appended' || (!origin && containerTypeOf(parent) === 'CL_TYPE_PDF'));
}

/** clamscan writes out a mail's part line by line, unless it was in base64. The item no longer says which. */
function asMailLines({ parent, bytes }: Item, type: ClamType): Buffer | undefined {
  if (type !== 'TEXT_ASCII' || parent?.type.family !== 'mail' || !bytes.includes('\r\n')) return undefined;
  return Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
}

/**
 * Call it once an item, not once a reading. Buffers are made as they are asked for, and there may be none.
 */
export function* targetsOf(item: Item, wants: Wants, budget?: Budget): Generator<Target> {
  const type = clamTypeOf(item.bytes);
  if (isCoveredByParent(item, type)) return;
  const containers = containersOf(item);
  for (const { target, bytes } of buffersOf(item.bytes, type, wants))
    if (wants(target)) yield { target, bytes, isRaw: bytes === item.bytes, containers };
  const lines = wants(0) ? asMailLines(item, type) : undefined;
  if (lines) yield { target: 0, bytes: lines, isRaw: false, containers };

  const inside = [`CL_TYPE_${type}`, ...containers];
  for (const part of partsOf(item, type, budget)) {
    if (budget?.timeIsUp) return;
    for (const { target, bytes } of buffersOf(part.bytes, part.type, wants))
      if (wants(target)) yield { target, bytes, isRaw: false, containers: inside };
  }
}
