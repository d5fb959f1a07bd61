// Holds the extractor and the converted model to reference vectors from the authors' own code.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { createContent } from 'sallyport/formats';
import { beforeAll, expect, it } from 'vitest';
import { openOnnxModel } from '#formats';
import { fetchDebianPackage } from '../../eval/files/debian-archive.js';
import { extractFeatures } from '../../plugins/malware-model/features/extract.js';
import { parseLightGbm } from '../../plugins/malware-model/import/lightgbm.js';
import { writeOnnx } from '../../plugins/malware-model/import/onnx-writer.js';
import { testScanner } from '../support/scanner.js';

/** Most of the download, for an eighth of the files. SALLYPORT_TEST_ALL_VECTORS=1 takes them too. */
const LARGE_PACKAGES = process.env.SALLYPORT_TEST_ALL_VECTORS ? [] : ['libwine', 'texlive-latex-base-doc'];

if (!process.env.SALLYPORT_TEST_DATA) throw new Error('Set SALLYPORT_TEST_DATA to the folder of test data.');
const DATA = join(process.env.SALLYPORT_TEST_DATA, 'data/ember2024');
const MODEL = join(DATA, 'EMBER2024_all.model.gz');
const unzipped = (path: string) => gunzipSync(readFileSync(path)).toString();
const references = unzipped(join(DATA, 'reference-vectors.jsonl.gz'))
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const model = await openOnnxModel(writeOnnx(parseLightGbm(unzipped(MODEL))));
async function errorOf(data: Float32Array, expected: number) {
  const { score } = await model.run({ features: { data, dims: [1, data.length] } });
  return Math.abs(Number(score.data[0]) - expected);
}

const compared: { format: string; error: number }[] = [];
const errorsFor = (format: string) => compared.filter((file) => file.format === format).map(({ error }) => error);

beforeAll(async () => {
  const replaced = [];
  for (const { package: name, arch, version, member, sha256, format, score } of references) {
    if (LARGE_PACKAGES.includes(name)) continue;
    const path = join(fetchDebianPackage({ name, architecture: arch, version }).root, member);
    const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
    if (createHash('sha256').update(bytes).digest('hex') !== sha256) replaced.push(`${name}:${arch}`);
    else compared.push({ format, error: await errorOf(extractFeatures(createContent(bytes)), score) });
  }
  const worst = Math.max(...compared.map(({ error }) => error));
  console.log(`${compared.length} files compared; the largest difference is ${worst.toExponential(1)}.`);
  console.log(`Debian has replaced ${replaced.length} files.`, ...new Set(replaced));
}, 900_000);

it('converts the model faithfully', async () => {
  for (const { vector, score } of references)
    expect(await errorOf(Float32Array.from(vector), score)).toBeLessThan(1e-5);
});

it.each([
  ['elf', 100],
  ['pdf', 10],
])('scores every %s file within 0.001', (format, atLeast) => {
  expect(errorsFor(format).length).toBeGreaterThanOrEqual(atLeast);
  expect(Math.max(...errorsFor(format))).toBeLessThan(0.001);
});

it('scores 95% of PE files within 0.05', () => {
  const errors = errorsFor('pe');
  expect(errors.length).toBeGreaterThanOrEqual(30);
  expect(errors.filter((error) => error < 0.05).length / errors.length).toBeGreaterThanOrEqual(0.95);
});

it('gives programs full coverage, and never blocks one for packing and a high score', async () => {
  const scanner = await testScanner({ imports: [MODEL] });
  expect((await scanner.file(readFileSync('/bin/ls'), 'ls')).safetyScore).toMatchObject({
    coverage: 'full',
    threatLevel: 'Clean',
  });
  const { findings, safetyScore } = await scanner.file(
    readFileSync('/usr/share/clamav-testfiles/clam-petite.exe'),
    'a.exe',
  );
  expect(findings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(['packed', 'resembles-malware']));
  expect(safetyScore.recommendedAction).toBe('Review');
});
