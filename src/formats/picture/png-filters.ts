function paeth(left: number, above: number, corner: number): number {
  const toLeft = Math.abs(above - corner);
  const toAbove = Math.abs(left - corner);
  const toCorner = Math.abs(left + above - 2 * corner);
  if (toLeft <= toAbove && toLeft <= toCorner) return left;
  return toAbove <= toCorner ? above : corner;
}

/** Undoes the prediction of each row from its neighbours. A row starts with its method, unless one is given for all. */
export function undoPngFilters(input: Buffer, rowBytes: number, pixelBytes: number, fixedMethod?: number): Buffer {
  const output = Buffer.alloc(input.length);
  let start = 0;
  for (let from = 0; from < input.length; ) {
    const method = fixedMethod ?? (input[from++] as number);
    const end = start + Math.min(rowBytes, input.length - from);
    const second = start + pixelBytes;
    if (method === 0 || method > 4) from += input.copy(output, start, from, from + end - start);
    else {
      for (let at = start; at < end; at++) {
        const left = at >= second ? (output[at - pixelBytes] as number) : 0;
        const above = start > 0 ? (output[at - rowBytes] as number) : 0;
        let predicted = method === 1 ? left : above;
        if (method === 3) predicted = (left + above) >> 1;
        else if (method === 4)
          predicted = paeth(
            left,
            above,
            start > 0 && at >= second ? (output[at - rowBytes - pixelBytes] as number) : 0,
          );
        output[at] = (input[from++] as number) + predicted;
      }
    }
    start = end;
  }
  return output.subarray(0, start);
}
