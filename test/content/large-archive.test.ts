import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { gather } from '../../src/content/gather.js';
import { tar, zip } from '../support/archives.js';
import { importFolder } from '../support/import-folder.js';

const small = Object.fromEntries(Array.from({ length: 1050 }, (_, number) => [`a/${number}.txt`, `text ${number}`]));
const plain = { ...small, 'empty.txt': '', 'large.txt': 'large '.repeat(20_000) };
const members = { ...plain, 'packed.txt.gz': gzipSync('packed') };

test.each([
  ['zip', zip(members)],
  ['tar', tar(members)],
])('every member of a large %s can be read by its head and by its path', async (_type, archive) => {
  const folder = importFolder({ archive });
  const files = await gather(join(folder, 'archive'), 'all', join(folder, 'scratch'));
  const contents = files.map((file) => [file.name.replace('all/', ''), readFileSync(file.path, 'utf8')]);
  expect(Object.fromEntries(contents)).toEqual({ ...plain, 'packed.txt': 'packed' });
  for (const file of files) expect(file.head().equals(readFileSync(file.path).subarray(0, 65_536))).toBe(true);
});
