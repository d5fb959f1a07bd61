// A sparse member stores only the runs between its holes. GNU tar has had four ways to say where they go.
import { gap, member, type Part, type UnpackBudget } from '../archive/part.js';
import { readTarNumber, TAR_BLOCK_BYTES } from '../archive/tar-header.js';

export type PaxRecords = readonly (readonly [key: string, value: string])[];

export interface SparseLayout {
  readonly size: number;
  /** The offset and the length of each run, in turn. */
  readonly runs: readonly number[];
  /** Bytes at the start of the data that hold the layout itself. */
  readonly mapBytes: number;
}

const NUMBER_BYTES = 12;
const MAX_MAP_BYTES = 1024 * 1024;

export function gnuSparseLayout(bytes: Buffer, header: number): SparseLayout & { readonly dataOffset: number } {
  const runs: number[] = [];
  const readRuns = (start: number, count: number): boolean => {
    const end = start + 2 * count * NUMBER_BYTES;
    for (let at = start; at < end; at += NUMBER_BYTES) runs.push(readTarNumber(bytes, at, at + NUMBER_BYTES));
    return bytes[end] !== 0;
  };
  let dataOffset = header + TAR_BLOCK_BYTES;
  let isExtended = readRuns(header + 386, 4);
  while (isExtended && dataOffset + TAR_BLOCK_BYTES <= Math.min(bytes.length, header + MAX_MAP_BYTES)) {
    isExtended = readRuns(dataOffset, 21);
    dataOffset += TAR_BLOCK_BYTES;
  }
  return { size: readTarNumber(bytes, header + 483, header + 495), runs, mapBytes: 0, dataOffset };
}

export function paxSparseLayout(records: PaxRecords, data: Buffer): SparseLayout | undefined {
  const valuesOf = (...keys: string[]): string[] =>
    records.filter(([key]) => key.startsWith('GNU.sparse.') && keys.includes(key.slice(11))).map(([, value]) => value);
  const [size] = valuesOf('realsize', 'size');
  if (size === undefined) return undefined;
  if (valuesOf('major').length === 0) {
    const runs = valuesOf('map', 'offset', 'numbytes').flatMap((value) => value.split(',').map(Number));
    return { size: Number(size), runs, mapBytes: 0 };
  }
  const map = data.toString('latin1', 0, MAX_MAP_BYTES);
  const lines = map.split('\n', 1 + 2 * Number.parseInt(map, 10));
  const mapBytes = Math.ceil((lines.join('\n').length + 1) / TAR_BLOCK_BYTES) * TAR_BLOCK_BYTES;
  return { size: Number(size), runs: lines.slice(1).map(Number), mapBytes };
}

export function* expandSparse(name: string, data: Buffer, layout: SparseLayout, budget: UnpackBudget): Generator<Part> {
  const { size, runs } = layout;
  const stored = data.subarray(layout.mapBytes);
  const isSound = [size, ...runs].every((number) => Number.isInteger(number) && number >= 0);
  if (!isSound || size > budget.maxChildBytes) {
    yield gap(isSound ? 'too-large' : 'damaged', name);
    yield member(name, stored);
    return;
  }
  const whole = Buffer.alloc(size);
  let taken = 0;
  for (let index = 0; index + 1 < runs.length; index += 2) {
    taken += stored.subarray(taken, taken + (runs[index + 1] as number)).copy(whole, runs[index]);
  }
  if (taken < stored.length) yield gap('damaged', name);
  yield member(name, whole);
}
