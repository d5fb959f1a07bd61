function paeth(left: number, above: number, corner: number): number {
  const toLeft = Math.abs(above - corner);
  const toAbove = Math.abs(left - corner);
  const toCorner = Math.abs(left + above - 2 * corner);
  if (toLeft <= toAbove && toLeft <= toCorner) return left;
  return toAbove <= toCorner ? above : corner;
}

/** Undoes a method in place, in the row from `start` to `end`. The row above lies just before it. */
type Filter = (bytes: Buffer, start: number, end: number, pixelBytes: number, rowBytes: number) => void;

const sub: Filter = (bytes, start, end, pixelBytes) => {
  for (let at = start + pixelBytes; at < end; at++) (bytes[at] as number) += bytes[at - pixelBytes] as number;
};

const up: Filter = (bytes, start, end, _, rowBytes) => {
  for (let at = start; at < end; at++) (bytes[at] as number) += bytes[at - rowBytes] as number;
};

const average: Filter = (bytes, start, end, pixelBytes, rowBytes) => {
  for (let at = start; at < end; at++) {
    const left = at - pixelBytes >= start ? (bytes[at - pixelBytes] as number) : 0;
    (bytes[at] as number) += (left + (start > 0 ? (bytes[at - rowBytes] as number) : 0)) >> 1;
  }
};

const nearest: Filter = (bytes, start, end, pixelBytes, rowBytes) => {
  up(bytes, start, Math.min(end, start + pixelBytes), pixelBytes, rowBytes);
  for (let at = start + pixelBytes; at < end; at++) {
    const left = at - pixelBytes;
    (bytes[at] as number) += paeth(
      bytes[left] as number,
      bytes[at - rowBytes] as number,
      bytes[left - rowBytes] as number,
    );
  }
};

/** By method. A table keeps each small for the compiler. */
const FILTERS = [undefined, sub, up, average, nearest];
/** Above the first row all is zero. */
const FIRST_ROW_FILTERS = [undefined, sub, undefined, average, sub];

/** Undoes the prediction of each row from its neighbours. A row starts with its method, unless one is given for all. */
export function undoPngFilters(input: Buffer, rowBytes: number, pixelBytes: number, fixedMethod?: number): Buffer {
  const bytes = Buffer.from(input);
  let start = 0;
  for (let from = 0; from < bytes.length; from += rowBytes) {
    const method = fixedMethod ?? (bytes[from++] as number);
    const end = start + Math.min(rowBytes, bytes.length - from);
    bytes.copyWithin(start, from, from + rowBytes);
    (start > 0 ? FILTERS : FIRST_ROW_FILTERS)[method]?.(bytes, start, end, pixelBytes, rowBytes);
    start = end;
  }
  return bytes.subarray(0, start);
}
