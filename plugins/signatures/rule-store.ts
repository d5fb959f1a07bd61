// What an import of YARA rules leaves on disk. It holds source, since compiled rules do not outlive a YARA-X version.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LinkedRule } from './source/linked-rule.js';

const FILE_NAME = 'rules.json';
const FORMAT = 1;

export interface StoredRule extends LinkedRule {
  readonly file: string;
  readonly line: number;
}

export function writeRules(directory: string, rules: readonly StoredRule[]): void {
  writeFileSync(join(directory, FILE_NAME), JSON.stringify({ format: FORMAT, rules }));
}

export function readRules(directory: string): StoredRule[] {
  const stored = JSON.parse(readFileSync(join(directory, FILE_NAME), 'utf8'));
  if (stored.format !== FORMAT)
    throw new Error(`${directory} holds rules in format ${stored.format}: upgrade Sallyport`);
  return stored.rules;
}
