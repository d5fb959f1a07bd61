// A seeded database of the official one's size, as loose files that clamd loads too, with samples that it finds.
//
//   node dist/bench/clamav/database.js [SCALE]     prints the folder, which holds `signatures/` and `planted/`
import { createCipheriv, hash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { seededRandom } from '../../eval/payloads/secret-samples.js';
import { PACKAGE_ROOT } from '../../src/base/package.js';
import { createContent } from '../../src/formats/content.js';
import { type PeFile, parsePe } from '../../src/formats/pe/pe.js';
import { Material } from './material.js';
import { type Generated, ldbSignature, ndbSignature } from './patterns.js';

const SEED = 15;
const HASHES = [
  { extension: 'mdb', count: 4_000_000, digits: 32 },
  { extension: 'hdb', count: 3_500_000, digits: 32 },
  { extension: 'hsb', count: 500_000, digits: 64 },
];
const BODIES = [
  { extension: 'ndb', count: 100_000, generate: ndbSignature },
  { extension: 'ldb', count: 300_000, generate: ldbSignature },
];
const PLANTED_PER_FILE = 40;
const LINES_A_WRITE = 10_000;
const FAMILIES = ['Win.Trojan.Agent', 'Win.Malware.Generic', 'Win.Packed.Crypter', 'Win.Downloader.Small'];

function writeLines(path: string, count: number, lineOf: (number: number) => string): void {
  for (let first = 0; first < count; first += LINES_A_WRITE) {
    const lines = Array.from({ length: Math.min(LINES_A_WRITE, count - first) }, (_, at) => lineOf(first + at));
    appendFileSync(path, `${lines.join('\n')}\n`);
  }
}

/** An ordinary program with `bytes` written over its first section, and that section. */
function programWith(material: Material, bytes: Buffer, offset: string): { file: Buffer; section: Buffer } {
  const file = Buffer.from(material.pick(material.files.pe));
  const { sections, entryOffset = 0 } = parsePe(createContent(file)) as PeFile;
  const { fileStart = 0, fileEnd } = sections[0] ?? {};
  bytes.copy(file, offset === 'EP+0' ? entryOffset : fileStart + 16);
  return { file, section: file.subarray(fileStart, fileEnd) };
}

/** Undefined for the types and offsets for which no file is built. */
function sampleOf(material: Material, { target, offset, witness }: Generated): Buffer | undefined {
  if (offset === 'EP+0' || offset === 'S0+16') return programWith(material, witness, offset).file;
  if (offset !== '*') return undefined;
  if (target === '7') return Buffer.concat([Buffer.from('A note about '), witness, Buffer.from(' and more.\n')]);
  if (target !== '0' && target !== '1' && target !== '6') return undefined;
  return Buffer.concat([material.pick(material.files[target === '6' ? 'elf' : 'pe']), witness]);
}

function generate(folder: string, scale: number): void {
  const material = new Material(seededRandom(SEED));
  const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16, SEED), Buffer.alloc(16));
  for (const name of ['signatures', 'planted']) mkdirSync(join(folder, name), { recursive: true });
  const fileOf = (extension: string): string => join(folder, 'signatures', `bench.${extension}`);
  const plant = (name: string, bytes: Buffer): void => writeFileSync(join(folder, 'planted', name), bytes);
  let serial = 1_000_000;
  const nextName = (): string => `${material.pick(FAMILIES)}-${serial++}-0`;

  for (const { extension, count, digits } of HASHES) {
    const isSection = extension === 'mdb';
    const line = (hex: string, size: number, name: string): string =>
      isSection ? `${size}:${hex}:${name}` : `${hex}:${size}:${name}`;
    const zeros = Buffer.alloc(digits / 2);
    writeLines(fileOf(extension), Math.ceil(count * scale), (number) => {
      const name = nextName();
      if (number >= PLANTED_PER_FILE / 4) {
        const size = Math.round(2 ** (material.between(10_000, 22_000) / 1000)) + material.between(0, 4095);
        return line(noise.update(zeros).toString('hex'), isSection ? size - (size % 512) : size, name);
      }
      const { file, section } = programWith(material, Buffer.from(name), 'S0+16');
      const hashed = isSection ? section : file;
      plant(name, file);
      return line(hash(digits === 32 ? 'md5' : 'sha256', hashed), hashed.length, name);
    });
  }
  for (const { extension, count, generate } of BODIES) {
    let planted = 0;
    writeLines(fileOf(extension), Math.ceil(count * scale), () => {
      const name = nextName();
      const signature = generate(material, name);
      const sample = planted < PLANTED_PER_FILE && sampleOf(material, signature);
      if (sample) {
        plant(name, sample);
        planted++;
      }
      return signature.line;
    });
  }
}

/** Each planted file is named after the signature that finds it. The folder is kept until the generator changes. */
export function generatedDatabase(scale: number): string {
  if (!(scale > 0 && scale <= 4)) throw new Error('The scale is above 0 and at most 4; 1 is the full size.');
  const code = ['database', 'patterns', 'material'].map((name) => readFileSync(new URL(`${name}.js`, import.meta.url)));
  const folder = join(PACKAGE_ROOT, '.cache', `clamav-${scale}-${hash('sha1', Buffer.concat(code)).slice(0, 8)}`);
  if (!existsSync(folder)) {
    const draft = `${folder}.part`;
    rmSync(draft, { recursive: true, force: true });
    generate(draft, scale);
    renameSync(draft, folder);
  }
  return folder;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(generatedDatabase(Number(process.argv[2] ?? 1)));
