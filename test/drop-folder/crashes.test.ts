// A crash is staged by failing every call to the share and every commit from some step on, and starting afresh.
import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { wireQuarantine } from '../../src/app/wire-quarantine.js';
import { Share } from '../../src/drop-folder/folder.js';
import { eventually } from '../support/client.js';
import { entriesIn, filesIn } from '../support/drop-folder.js';
import { EICAR } from '../support/eicar.js';
import { testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const { appliance, admin } = await testServer();
const { store } = appliance;

async function started(dropFolder: string) {
  const settings = { ...appliance.settings, dropFolder, dropSettleMs: 10 };
  const folder = wireQuarantine({ ...appliance, settings }, appliance.messaging).dropFolder!;
  await folder.open();
  folder.start();
  return folder;
}

/** Only calls that change something count as steps, since a crash between two others leaves the same behind. */
function crashAt(step: number) {
  let left = step;
  const takeStep = () => {
    if (left-- <= 0) throw new Error('crashed');
  };
  const [write, call] = [store.write.bind(store), Share.prototype.call];
  vi.spyOn(store, 'write').mockImplementation(async (work) => {
    takeStep();
    return write(work);
  });
  vi.spyOn(Share.prototype, 'call').mockImplementation(async function (this: Share, work) {
    if (left < 0 || /link\(|rename\(|mkdir\(|writeFile\(|'wx'|"wx"/.test(String(work))) takeStep();
    return call.call(this, work);
  });
  return () => left < 0;
}

it.each([
  ['an allowed file', 'Hello', 'delivered'],
  ['a stopped file', EICAR.toString(), 'held'],
])('neither loses nor repeats %s, at whichever step it crashes', async (_, content, outcome) => {
  let step = 0;
  for (let hasCrashed = true; hasCrashed; step++) {
    const root = temporaryFolder({ 'in/a/file': content });
    const isOver = () => entriesIn(root).length > 0 && store.count('SELECT count(*) FROM drop_batches') === 0;
    for (const name of ['out', 'reports', 'collected']) mkdirSync(join(root, name));
    const isCrashed = crashAt(step);
    const first = await started(root);
    await eventually(() => isCrashed() || isOver());
    await first.stop();
    hasCrashed = isCrashed();
    vi.restoreAllMocks();
    // The receiver does not wait for the restart. Only between a link and an unlink would that bring a second copy.
    const waiting = Object.keys(filesIn(join(root, 'out')));
    if (waiting.join() === 'a/file') renameSync(join(root, 'out/a/file'), join(root, 'collected/file'));

    const second = await started(root);
    await eventually(isOver);
    await second.stop();
    const copies = Object.values({ ...filesIn(join(root, 'out')), ...filesIn(join(root, 'collected')) });
    const { files } = (await admin.get('/api/files?status=held&limit=100')).body;
    const held = files.filter(({ source }: any) => source.startsWith(root));
    expect([copies, held.length], `step ${step}`).toEqual(outcome === 'held' ? [[], 1] : [[content], 0]);
    expect([filesIn(join(root, 'in')), readdirSync(join(root, 'reports')).length]).toEqual([{}, 2]);
    expect(entriesIn(root)).toMatchObject([{ outcome }]);
  }
  expect(step).toBeGreaterThan(12);
});
