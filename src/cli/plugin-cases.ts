// Runs an engine's cases: folders that hold an input and the findings expected of it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { messageOf } from '../base/errors.js';
import type { EngineSource } from '../engines/sources.js';
import { decodeText } from '../formats/encoding.js';
import { type AgentPolicy, type Json, type OptionValues, PAYLOAD_KINDS } from '../plugin/index.js';
import { type InProcessScanner, openInProcessScanner } from '../scans/in-process-scanner.js';
import type { ScanResult } from '../scans/result-schema.js';
import { importWatched } from './plugin-faults.js';

const expectationSchema = z.strictObject({
  description: z.string().optional(),
  findings: z.array(z.looseObject({ rule: z.string() })),
  incomplete: z.boolean().default(false),
  request: z
    .strictObject({
      scanType: z.enum(['file', 'payload']),
      scanText: z.boolean(),
      kind: z.enum(PAYLOAD_KINDS),
      context: z.custom<string | Json[]>(),
      trustedHosts: z.array(z.string()),
      agentPolicy: z.custom<AgentPolicy>(),
    })
    .partial()
    .default({}),
  options: z.custom<OptionValues>().optional(),
});
type Expectation = z.infer<typeof expectationSchema>;

export interface CaseInput {
  readonly name: string;
  readonly content: Uint8Array | string;
}

export interface CaseOutcome {
  readonly name: string;
  /** Empty when the case passed. */
  readonly problems: readonly string[];
}

function readExpectation(folder: string): Expectation {
  try {
    return expectationSchema.parse(JSON.parse(decodeText(readFileSync(join(folder, 'expected.json')))));
  } catch (error) {
    throw new Error(`expected.json: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`);
  }
}

export async function readInput(folder: string): Promise<CaseInput> {
  const builder = resolve(folder, 'build-input.js');
  if (existsSync(builder)) {
    const module = (await import(pathToFileURL(builder).href)) as { default: () => CaseInput | Promise<CaseInput> };
    return module.default();
  }
  const name = readdirSync(folder).find((file) => file === 'input' || file.startsWith('input.'));
  if (!name) throw new Error('the case has no input file (input.txt, say) and no build-input.js');
  return { name, content: readFileSync(join(folder, name)) };
}

/** Whether `actual` has everything that `expected` has. Lists must match in length too. */
function includes(actual: unknown, expected: unknown): boolean {
  if (typeof expected !== 'object' || expected === null) return actual === expected;
  if (typeof actual !== 'object' || actual === null) return false;
  if (Array.isArray(expected) && expected.length !== (actual as unknown[]).length) return false;
  return Object.entries(expected).every(([key, value]) => includes((actual as Record<string, unknown>)[key], value));
}

function compare(result: ScanResult, expectation: Expectation): string[] {
  const problems: string[] = [];
  const unmatched = [...result.findings];
  for (const expected of expectation.findings) {
    const index = unmatched.findIndex((finding) => includes(finding, expected));
    if (index >= 0) unmatched.splice(index, 1);
    else problems.push(`missing finding: ${JSON.stringify(expected)}`);
  }
  problems.push(...unmatched.map((finding) => `unexpected finding: ${JSON.stringify(finding)}`));
  // With one engine loaded, an input that it does not accept leaves no engine to run; that is no gap of its making.
  const gaps = (result.incomplete ?? []).filter(({ reason }) => reason !== 'no engine ran');
  if (expectation.incomplete && gaps.length === 0) problems.push('expected the scan to be incomplete');
  if (!expectation.incomplete) problems.push(...gaps.map(({ reason }) => `incomplete: ${reason}`));
  return problems;
}

async function scanCase(scanner: InProcessScanner, input: CaseInput, expectation: Expectation): Promise<string[]> {
  const { name, content } = input;
  const { scanType, kind, context, ...profile } = expectation.request;
  const result =
    scanType === 'payload'
      ? await scanner.payload(content, { label: name, kind, context, profile })
      : await scanner.file(content, name, profile);
  return compare(result, expectation);
}

export interface Case {
  readonly name: string;
  readonly folder: string;
  /** Or why there is none. */
  readonly input: CaseInput | string;
}

/** Runs each case's build-input.js. */
export async function readCases(casesFolder: string): Promise<Case[]> {
  const entries = existsSync(casesFolder) ? readdirSync(casesFolder, { withFileTypes: true }) : [];
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  const cases: Case[] = [];
  for (const name of names.sort()) {
    const folder = resolve(casesFolder, name);
    cases.push({ name, folder, input: await readInput(folder).catch(messageOf) });
  }
  return cases;
}

/** Throws when the engine does not load. `scratch` is a folder for what cases import. */
export async function runCases(source: EngineSource, cases: readonly Case[], scratch?: string): Promise<CaseOutcome[]> {
  const faults = new Set<string>();
  const engine = await importWatched(source, (frames) => faults.add(frames));
  const plain = await openInProcessScanner({ engines: [source] });
  const outcomes: CaseOutcome[] = [];
  for (const { name, folder, input } of cases) {
    let own: InProcessScanner | undefined;
    try {
      const expectation = readExpectation(folder);
      if (typeof input === 'string') throw new Error(input);
      const imports = [join(folder, 'content')].filter((path) => existsSync(path));
      const options = expectation.options && { [engine.name]: expectation.options };
      if (options || imports.length > 0)
        own = await openInProcessScanner({ engines: [source], imports, options, scratch });
      faults.clear();
      const problems = await scanCase(own ?? plain, input, expectation);
      outcomes.push({ name, problems: problems.length > 0 ? [...problems, ...faults] : [] });
    } catch (error) {
      outcomes.push({ name, problems: [messageOf(error)] });
    } finally {
      await own?.close();
    }
  }
  return outcomes;
}
