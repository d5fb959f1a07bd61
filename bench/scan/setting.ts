// What the scanning suites share: the files, the signatures, and a data directory that holds them.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { type BenchServer, runCommand, startAppliance } from '../appliance.js';
import { rawPost } from '../connection.js';
import { publicRules, testDataPath } from '../test-data.js';
import { ordinaryFiles } from './corpus.js';

const FILES = 3000;
const BOUNDARY = 'bench-2f9c1e7a44d04b0c';

export const THREADS = availableParallelism();

export interface Sample {
  readonly name: string;
  readonly bytes: Buffer;
}

export interface Setting {
  readonly folder: string;
  /** The folder of the rules and hashes, which both sides load. */
  readonly signatures: string;
  /** Those, and the malware model. */
  readonly imports: readonly string[];
  readonly dataDir: string;
  readonly samples: readonly Sample[];
  /** A file that matches one of the rules. */
  readonly positive: Sample;
  /** A new server on a copy of `dataDir`, with every default engine and no cache. It is stopped at the end. */
  serve(...flags: readonly string[]): Promise<BenchServer>;
  atEnd(close: () => unknown): void;
}

export const secondsSince = (start: number): number => (performance.now() - start) / 1000;

export function medianBy<Item>(items: readonly Item[], measure: (item: Item) => number): Item {
  return items.toSorted((one, other) => measure(one) - measure(other))[items.length >> 1] as Item;
}

export function uploadOf({ key }: BenchServer, { name, bytes }: Sample, query = ''): Buffer {
  const headers = { Authorization: `Bearer ${key}`, 'Content-Type': `multipart/form-data; boundary=${BOUNDARY}` };
  const opening = `--${BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="${name}"\r\n\r\n`;
  return rawPost(`/api/scan${query}`, headers, opening, bytes, `\r\n--${BOUNDARY}--\r\n`);
}

export const readSample = (path: string): Sample => ({ name: basename(path), bytes: readFileSync(path) });

/** Gives `work` a temporary folder, and afterwards closes all that it has handed to `atEnd`. */
export async function withFolder<Result>(
  work: (folder: string, atEnd: Setting['atEnd']) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
  const closers: (() => unknown)[] = [() => rmSync(folder, { recursive: true })];
  try {
    return await work(folder, (close) => closers.push(close));
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

/** Puts a public rule set in the place of the generated one. The first generated rule stays, for the file that matches. */
function putRealRules(path: string): void {
  const [first] = readFileSync(path, 'utf8').split(/^(?=rule )/m);
  writeFileSync(path, `${publicRules()}\n${first}`);
}

/** In ClamAV's format, hashes are also compared with the normalised form of each page and script, as a feed's are not. */
function asPlainList(path: string): string {
  const list = path.replace(/hsb$/, 'txt');
  writeFileSync(list, readFileSync(path, 'utf8').replace(/:.*/g, ''));
  return list;
}

export const withSetting = (
  measure: (setting: Setting) => Promise<void>,
  rules: 'generated' | 'real' = 'generated',
): Promise<void> =>
  withFolder(async (folder, atEnd) => {
    const signatures = join(folder, 'signatures');
    execFileSync(process.execPath, [testDataPath('tools/make-signatures.mjs'), signatures]);
    if (rules === 'real') putRealRules(join(signatures, 'bench.yar'));
    const model = testDataPath('data/ember2024/EMBER2024_all.model.gz');
    const hashes = join(signatures, 'bench.hsb');
    const imports = [join(signatures, 'bench.yar'), rules === 'real' ? asPlainList(hashes) : hashes, model];
    const dataDir = join(folder, 'data');
    runCommand('import', '--data-dir', dataDir, ...imports);
    const serve = async (...flags: readonly string[]): Promise<BenchServer> => {
      const copy = mkdtempSync(`${dataDir}-`);
      cpSync(dataDir, copy, { recursive: true, verbatimSymlinks: true });
      const server = await startAppliance(copy, '--threads', String(THREADS), '--cache-mb', '0', ...flags);
      atEnd(server.stop);
      return server;
    };
    const samples = ordinaryFiles(FILES).map(readSample);
    const positive = readSample(join(signatures, 'positive.bin'));
    await measure({ folder, signatures, imports, dataDir, samples, positive, serve, atEnd });
  });
