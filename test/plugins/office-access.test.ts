import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { createContent, parseOffice } from 'sallyport/formats';
import { expect, it } from 'vitest';
import { database } from '../support/access.js';
import { fields } from '../support/archives.js';
import { MARKER, markerPaths, markerScanner, rulesOf } from '../support/marker.js';
import { mutationsOf } from '../support/mutations.js';
import { vbaStreams } from '../support/office.js';

const scanner = await markerScanner(['office', 'embedded-files']);

function withVba(body: string) {
  const streams = Object.entries(vbaStreams({ Main: `Private Sub Form_Load()\r\n${body}\r\nEnd Sub` }));
  const rows = streams.map(([path, bytes]) => ({ Name: path.slice(4), ParentId: 7, Lv: bytes }));
  return database({ tables: { MSysAccessStorage: rows } });
}

function withAttachment(name: string, content: Buffer) {
  const stored = Buffer.concat([fields([4, 1], [4, 0]), deflateSync(Buffer.concat([fields([4, 4]), content]))]);
  return database({ tables: { Files: [{ FileName: name, FileFlags: 0, FileData: stored }] } });
}

it.each([
  ['access-auto-run', database({ macros: ['Print', 'AutoExec'] })],
  ['access-auto-run', database({ macros: ['AUTOEXEC'], key: 0x1234_5678 })],
  ['macro-runs-program', withVba('Shell "notepad"')],
  ['embedded-program', withAttachment('run.bat', Buffer.from('echo hello'))],
])('stops a database for %s', async (rule, file) => {
  const result = await scanner.file(file, 'a.mdb');
  expect([result.fileType, result.safetyScore.recommendedAction]).toEqual(['mdb', 'Review']);
  expect(rulesOf(result)).toContain(rule);
});

it.each([
  ['a macro for a button', database({ macros: ['Print', 'AutoExec old'] })],
  ['a table and a row named AutoExec', database({ tables: { AutoExec: [{ Name: 'AutoExec', Type: 0x8002 }] } })],
  ['harmless VBA', withVba('DoCmd.Maximize')],
  ['encoded pages', database({ key: 77 })],
])('allows a database with %s', async (_, file) => {
  expect((await scanner.file(file, 'a.mdb')).safetyScore.recommendedAction).toBe('Allow');
});

it('scans attachments, and what follows the pages', async () => {
  expect(markerPaths(await scanner.file(withAttachment('a.dat', MARKER)))).toEqual(['a.dat']);
  const result = await scanner.file(Buffer.concat([database(), Buffer.from('appended text')]));
  expect(result.work.unpackedBytes).toBe(13);
});

it('holds a database that it cannot read', async () => {
  const { safetyScore } = await scanner.file(database().fill(0x55, 4096));
  expect(safetyScore.coverageNote).toContain('encrypted or corrupt');
});

it('survives damage', () => {
  fc.assert(
    fc.property(mutationsOf(withVba('Beep'), withAttachment('a.dat', MARKER)), (bytes) => {
      const files = parseOffice(createContent(bytes))?.embedded ?? [];
      expect(files.every((file) => file.read(1e5).length <= 1e5)).toBe(true);
    }),
  );
});
