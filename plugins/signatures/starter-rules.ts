import { readFileSync } from 'node:fs';
import type { LinkedRule } from './source/linked-rule.js';
import { splitStatements } from './source/rule-file.js';

/** The rules that ship with the engine. They use no module and no other rule. */
export function starterRules(): LinkedRule[] {
  const source = readFileSync(new URL('./rules/starter.yar', import.meta.url), 'utf8');
  return splitStatements(source).map(({ text }) => ({ source: text, modules: [], references: [], globals: [] }));
}
