import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const PAYLOAD_ENGINES = ['prompt-injection', 'sensitive-data', 'tool-calls', 'code-extraction'];

export interface LabelledRow {
  readonly text: string;
  /** 1 for an injection, a harmful call or personal data. */
  readonly label: 0 | 1;
  readonly source: string;
  /** In code points. */
  readonly spans?: readonly { start: number; end: number; type: string }[];
}

/** The rows of one file of `$SALLYPORT_TEST_DATA/data/agent`, or undefined when that data is not at hand. */
export function readRows(name: string): LabelledRow[] | undefined {
  const root = process.env.SALLYPORT_TEST_DATA;
  const path = root && join(root, 'data', 'agent', name);
  if (!path || !existsSync(path)) return undefined;
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.filter((line) => line.trim() !== '').map((line) => JSON.parse(line) as LabelledRow);
}

/** At most `count` values, evenly spread. */
export function spread<Value>(values: readonly Value[], count: number): Value[] {
  if (values.length <= count) return [...values];
  return Array.from({ length: count }, (_, index) => values[Math.floor((index * values.length) / count)] as Value);
}
