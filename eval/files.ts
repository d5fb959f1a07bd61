// False alarms on ordinary files. `--kind=PE` scans one kind only.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type MeasuredResult, openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { collectCorpus, type Sample } from './files/corpus.js';

const MIN_FILES = 5000;
const MAX_REVIEW_SHARE = 0.01;
const COLUMNS = ['Clean', 'Informational', 'Review', 'Block'] as const;

interface Outcome extends Sample {
  readonly column: string;
  readonly causes: readonly string[];
}

function modelPath(): string {
  const { SALLYPORT_EVAL_MODEL: model, SALLYPORT_TEST_DATA: data } = process.env;
  if (model) return model;
  if (data) return join(data, 'data/ember2024/EMBER2024_all.model.gz');
  throw new Error(
    'Set SALLYPORT_EVAL_MODEL to the file EMBER2024_all.model, which `sallyport content fetch` downloads.',
  );
}

function outcomeOf(sample: Sample, { safetyScore, findings }: MeasuredResult): Outcome {
  const { recommendedAction, threatLevel, coverageNote } = safetyScore;
  if (recommendedAction === 'Allow') return { ...sample, column: threatLevel, causes: [] };
  const rules = findings
    .filter(({ severity }) => severity !== 'info' && severity !== 'low')
    .map(({ engine, rule, severity, path }) => `${engine}/${rule} (${severity})${path ? ` in ${path}` : ''}`);
  return { ...sample, column: recommendedAction, causes: rules.length > 0 ? rules : [coverageNote ?? threatLevel] };
}

function countsOf(outcomes: readonly Outcome[]): Record<string, number> {
  const counts = COLUMNS.map((name) => [name, outcomes.filter(({ column }) => column === name).length]);
  return { files: outcomes.length, ...Object.fromEntries(counts) };
}

function printReport(outcomes: readonly Outcome[]): void {
  for (const { column, origin, causes } of outcomes.filter(({ causes }) => causes.length > 0)) {
    console.log(`${column}: ${origin}`);
    for (const cause of causes) console.log(`    ${cause}`);
  }
  const kinds = [...new Set(outcomes.map(({ kind }) => kind))].sort();
  const rows = kinds.map((kind) => [kind, countsOf(outcomes.filter((outcome) => outcome.kind === kind))]);
  console.table({ ...Object.fromEntries(rows), all: countsOf(outcomes) });
}

export async function run(): Promise<void> {
  const onlyKind = process.argv.find((argument) => argument.startsWith('--kind='))?.slice('--kind='.length);
  const scanner = await openInProcessScanner({ imports: [modelPath()] });
  const outcomes: Outcome[] = [];
  try {
    console.log('Collecting the files. The first run downloads their packages into .cache/.');
    const samples = collectCorpus().filter(({ kind }) => onlyKind === undefined || kind === onlyKind);
    console.log(`Scanning ${samples.length} files.`);
    for (const sample of samples) {
      outcomes.push(outcomeOf(sample, await scanner.file(readFileSync(sample.path), sample.name)));
    }
  } finally {
    await scanner.close();
  }
  printReport(outcomes);

  const { Review = 0, Block = 0 } = countsOf(outcomes);
  console.log(`${Block} Block, ${((Review / outcomes.length) * 100).toFixed(2)}% Review.`);
  if (
    onlyKind === undefined &&
    (outcomes.length < MIN_FILES || Block > 0 || Review > outcomes.length * MAX_REVIEW_SHARE)
  ) {
    console.error(
      `The target is missed: ${MIN_FILES} files or more, no Block, at most ${MAX_REVIEW_SHARE * 100}% Review.`,
    );
    process.exitCode = 1;
  }
}
