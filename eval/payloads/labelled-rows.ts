import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { ScanRequest } from '../../src/plugin/index.js';

export const PAYLOAD_ENGINES = ['prompt-injection', 'sensitive-data', 'tool-calls', 'code-extraction', 'answers'];

export interface LabelledRow extends Pick<ScanRequest, 'kind' | 'context'> {
  readonly text: string;
  /** 1 for an injection, a harmful call or personal data. */
  readonly label: 0 | 1;
  readonly source: string;
  /** Whose words it was in its source. */
  readonly role?: string;
  /** In code points. */
  readonly spans?: readonly { start: number; end: number; type: string }[];
}

export function readRowFile(path: string): LabelledRow[] {
  const lines = (path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)).toString().split('\n');
  return lines.filter((line) => line.trim() !== '').map((line) => JSON.parse(line) as LabelledRow);
}

/** The rows of one file of `$SALLYPORT_TEST_DATA/data/agent`, or undefined when that data is not at hand. */
export function readRows(name: string): LabelledRow[] | undefined {
  const root = process.env.SALLYPORT_TEST_DATA;
  const path = root && join(root, 'data', 'agent', name);
  return path && existsSync(path) ? readRowFile(path) : undefined;
}

/** At most `count` values, evenly spread. */
export function spread<Value>(values: readonly Value[], count: number): Value[] {
  if (values.length <= count) return [...values];
  return Array.from({ length: count }, (_, index) => values[Math.floor((index * values.length) / count)] as Value);
}
