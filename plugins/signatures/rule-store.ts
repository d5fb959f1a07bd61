// What an import of YARA rules leaves on disk. `rules.json` holds their source, which every later version reads.
// `plan.bin` only saves planning them at each start: a SHA-256 digest, then the plan as V8 serialises it.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { planRuleSet, type SetPlan } from './matching/set-plan.js';
import type { LinkedRule } from './source/linked-rule.js';

const RULES_FILE = 'rules.json';
const PLAN_FILE = 'plan.bin';
const FORMAT = 1;
const DIGEST_BYTES = 32;
const PLANNER_FOLDERS = ['source', 'matching'];

export interface StoredRule extends LinkedRule {
  readonly file: string;
  readonly line: number;
}

let plannerCode: Buffer | undefined;

function readPlannerCode(): Buffer {
  const folders = PLANNER_FOLDERS.map((name) => fileURLToPath(new URL(name, import.meta.url)));
  const paths = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name))).sort();
  return Buffer.concat(paths.filter((path) => !/\.(d\.ts|map)$/.test(path)).map((path) => readFileSync(path)));
}

/** Binds a plan to its rules and to the code that made it, so that no version number can be forgotten. */
function digestOf(rules: Buffer, plan: Buffer): Buffer {
  plannerCode ??= readPlannerCode();
  return createHash('sha256').update(plannerCode).update(rules).update(plan).digest();
}

export function writeRuleSet(directory: string, rules: readonly StoredRule[]): void {
  const source = Buffer.from(JSON.stringify({ format: FORMAT, rules }));
  const plan = serialize(planRuleSet(rules));
  writeFileSync(join(directory, RULES_FILE), source);
  writeFileSync(join(directory, PLAN_FILE), Buffer.concat([digestOf(source, plan), plan]));
}

/** Undefined for a plan that is missing or damaged, or that other code or a newer Node wrote. */
function storedPlan(directory: string, source: Buffer): SetPlan | undefined {
  try {
    const stored = readFileSync(join(directory, PLAN_FILE));
    const plan = stored.subarray(DIGEST_BYTES);
    return digestOf(source, plan).equals(stored.subarray(0, DIGEST_BYTES)) ? deserialize(plan) : undefined;
  } catch {
    return undefined;
  }
}

function parseRules(directory: string, source: Buffer): StoredRule[] {
  const { format, rules } = JSON.parse(source.toString());
  if (format !== FORMAT) throw new Error(`${directory} holds rules in format ${format}: upgrade Sallyport`);
  return rules;
}

export function readRuleSet(directory: string): SetPlan {
  const source = readFileSync(join(directory, RULES_FILE));
  return storedPlan(directory, source) ?? planRuleSet(parseRules(directory, source));
}
