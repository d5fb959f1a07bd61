import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { joined, listeningServer, talk } from '../support/clamd.js';
import { EICAR } from '../support/eicar.js';
import { temporaryFolder } from '../support/temporary.js';

const FOUND = 'EICAR_Test_File FOUND';
const OUTSIDE =
  "The path is not under the server's clamdFolders. Send the content with INSTREAM, as clamdscan --stream does. ERROR";
const root = temporaryFolder({
  'up loads/clean/note.txt': 'An ordinary note.',
  'up loads/clean/empty': '',
  'up loads/mixed/a.com': EICAR,
  'up loads/mixed/b.txt': 'Another note.',
  'up loads/mixed/deeper/c.com': EICAR,
  'up loads/large/zeros': Buffer.alloc(MB + 1),
  'up loads-private/eicar.com': EICAR,
});
const listed = join(root, 'up loads');
const outside = join(root, 'up loads-private');

let server: Awaited<ReturnType<typeof listeningServer>>;
beforeAll(async () => {
  symlinkSync(listed, join(root, 'alias'));
  server = await listeningServer({ settings: { clamdFolders: `${temporaryFolder()}, ${root}/alias` } });
  await server.admin.put('/api/plans/appliance', { maxFileSizeMb: 1 });
});

async function say(command: string, path: string) {
  const replies = await talk(server.address, `z${command} ${path}\0`);
  return replies.replaceAll(`${listed}/`, '').split('\0').slice(0, -1).toSorted();
}

it.each(['SCAN', 'CONTSCAN', 'MULTISCAN', 'ALLMATCHSCAN'])('%s scans files and folders', async (command) => {
  expect(await say(command, `${listed}/clean/note.txt`)).toEqual(['clean/note.txt: OK']);
  expect(await say(command, `${listed}/clean`)).toEqual(['clean: OK']);
  const found = [`mixed/a.com: ${FOUND}`, `mixed/deeper/c.com: ${FOUND}`];
  expect(await say(command, `${listed}/mixed/`)).toEqual(command === 'SCAN' ? [found[0]] : found);
  expect(await say(command, `${listed}/large`)).toEqual([
    'large/zeros: The file is larger than the limit of 1 MB. ERROR',
  ]);
});

it('takes a bare command, and records the name and the real path', async () => {
  expect(await talk(server.address, `MULTISCAN ${root}/alias/mixed/a.com`)).toBe(
    `${root}/alias/mixed/a.com: ${FOUND}\n`,
  );
  const [scan] = (await server.admin.get('/api/account/history')).body.scans;
  expect(scan).toMatchObject({ origin: 'clamd', filename: 'a.com', source: `${listed}/mixed/a.com` });
});

it('refuses what lies outside, in the same words whether or not it exists', async () => {
  mkdirSync(join(listed, 'links'));
  symlinkSync(outside, join(listed, 'links/folder'));
  symlinkSync(join(outside, 'eicar.com'), join(listed, 'links/file'));
  symlinkSync(join(outside, 'none'), join(listed, 'links/dangling'));
  const inLinks = ['file', 'dangling', 'folder/eicar.com', 'folder/none', 'dangling/none'].map(
    (name) => `${listed}/links/${name}`,
  );
  for (const path of [root, `${outside}/eicar.com`, `${outside}/no/ne`, `${listed}/../up loads-private`, ...inLinks]) {
    expect(await talk(server.address, `zSCAN ${path}\0`)).toBe(`${path}: ${OUTSIDE}\0`);
  }
  expect(await say('CONTSCAN', `${listed}/links`)).toEqual(
    ['dangling', 'file', 'folder'].map((name) => `links/${name}: ${OUTSIDE}`),
  );
  expect(await say('SCAN', `${listed}/no/ne`)).toEqual(['no/ne: No such file or directory. ERROR']);
  expect(await say('SCAN', 'note.txt')).toEqual(['note.txt: The path must be absolute. ERROR']);
});

it('never scans an outside file while a folder and a link trade places', async () => {
  const [place, folder, link] = ['race', 'race-folder', 'race-link'].map((name) => join(listed, name)) as [
    string,
    string,
    string,
  ];
  mkdirSync(folder);
  writeFileSync(join(folder, 'eicar.com'), 'Harmless.');
  symlinkSync(outside, link);
  let isRacing = true;
  const swapping = (async () => {
    for (let turn = 0; isRacing; turn++) {
      const next = turn % 2 ? folder : link;
      renameSync(next, place);
      await new Promise(setImmediate);
      renameSync(place, next);
    }
  })();
  const replies = await Promise.all(Array.from({ length: 100 }, () => say('SCAN', `${place}/eicar.com`)));
  isRacing = false;
  await swapping;
  expect(replies.join()).not.toContain('FOUND');
});

it('gets through loops, pipes and odd names', async () => {
  const odd = join(listed, 'odd');
  mkdirSync(odd);
  symlinkSync(odd, join(odd, 'loop'));
  execFileSync('mkfifo', [join(odd, 'pipe')]);
  writeFileSync(joined(odd, '/a: OK\n', Buffer.of(0xe9)), EICAR);
  expect(await say('MULTISCAN', odd)).toEqual([`odd/a: OK?\xe9: ${FOUND}`]);
  expect(await say('SCAN', `${odd}/pipe`)).toEqual(['odd/pipe: It is not a regular file. ERROR']);
});

it('does not start with a folder that is missing', () =>
  expect(listeningServer({ settings: { clamdFolders: [join(root, 'none')] } })).rejects.toThrow('is not a folder'));
