// Microsoft's linker lists the tools behind each object file before the PE header:
// "DanS" | three zeros | (tool id, count)... | "Rich" | key. All before "Rich" is XORed with the key.
import type { PeImage } from './image.js';

const START = 0x80;
const FIRST_ENTRY = START + 16;
const DANS = 0x536e6144;
const MAX_RICH_HEADER_BYTES = 64 * 1024;

export interface PeBuildTool {
  readonly id: number;
  readonly count: number;
}

export function readRichHeader({ bytes, headers, defects }: PeImage): PeBuildTool[] {
  const stub = bytes.subarray(0, Math.min(headers.optionalHeaderOffset, MAX_RICH_HEADER_BYTES));
  const end = stub.indexOf('Rich', START, 'latin1');
  if (end < FIRST_ENTRY || end % 4 !== 0) return [];
  const key = bytes.readUInt32LE(end + 4);
  const decode = (at: number): number => (bytes.readUInt32LE(at) ^ key) >>> 0;
  if (decode(START) !== DANS || [4, 8, 12].some((at) => decode(START + at) !== 0)) defects.add('rich-header-bad-start');
  const tools: PeBuildTool[] = [];
  for (let at = FIRST_ENTRY; at < end; at += 8) tools.push({ id: decode(at), count: decode(at + 4) });
  return tools;
}
