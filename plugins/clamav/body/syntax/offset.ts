// Where a match must start: `*`, `n`, `EOF-n`, `EP+n`, `EP-n`, `Sx+n`, `SL+n`, `SEx` or `VI`. With `,shift` it may start
// up to that many bytes later.
import { skip } from './skip.js';

const OFFSET = /^(?:(\d*)|EOF-(\d+)|EP([+-]\d+)|S(L|\d+)\+(\d+)|SE(\d+)|(VI))(?:,(\d*))?$/;

/** PE, ELF and Mach-O. */
export const isProgramTarget = (target: number): boolean => target === 1 || target === 6 || target === 9;

export interface Offset {
  readonly from: 'start' | 'end' | 'entry' | 'section' | 'whole-section' | 'version-info';
  /** -1 is the last. */
  readonly section?: number;
  readonly bytes: number;
  readonly shift: number;
}

/** Undefined for anywhere. */
export function parseOffset(text: string, target: number): Offset | undefined {
  if (text === '*') return undefined;
  if (text.startsWith('$')) skip('macro');
  const [, start, end, entry, section, inSection, whole, , shiftText] = OFFSET.exec(text) ?? skip();
  const shift = Number(shiftText ?? 0);
  if (start !== undefined) return { from: 'start', bytes: Number(start), shift };
  if (end) return { from: 'end', bytes: -Number(end), shift };
  if (!isProgramTarget(target)) skip();
  if (entry) return { from: 'entry', bytes: Number(entry), shift };
  if (section)
    return { from: 'section', section: section === 'L' ? -1 : Number(section), bytes: Number(inSection), shift };
  return whole
    ? { from: 'whole-section', section: Number(whole), bytes: 0, shift }
    : { from: 'version-info', bytes: 0, shift };
}
