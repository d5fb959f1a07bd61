import { hash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { isTypeAllowed } from '../../src/formats/file-type/type-names.js';
import { tar, zip } from '../support/archives.js';
import { EICAR } from '../support/eicar.js';
import { importFolder } from '../support/import-folder.js';
import { eml, textPart } from '../support/mails.js';
import { compoundFile, docx, macroWorkbook, vbaStreams, wordStreams } from '../support/office.js';
import { buildPe } from '../support/programs.js';
import { plainScanner } from '../support/scanner.js';
import { runCommand, testServer } from '../support/server.js';

const PE = buildPe();
const PHOTOS = zip({ 'notes.txt': 'From the trip.', 'album/photo.jpg': PE });
const LISTED = zip({ 'tool.dat': PE });
const MACRO = vbaStreams({ Module1: 'Sub Greet()\r\nMsgBox "Hello"\r\nEnd Sub\r\n' });
const DOCM = docx({ 'word/vbaProject.bin': compoundFile(MACRO) });
const LOCKED = zip([{ name: 'a.txt', content: 'text', encrypted: true }]);

const scanner = await plainScanner({
  engines: ['threat-feeds', 'clamav', 'signatures', 'archives', 'embedded-files', 'office', 'mail', 'markup'],
  imports: [{ path: importFolder({ 'good.txt': hash('sha256', LISTED) }), kind: 'allow-list' }],
});

describe('deniedTypes', () => {
  it.each([
    ['pe', 'photo.jpg', PE, ''],
    ['EXE', 'a.zip', PHOTOS, 'album/photo.jpg'],
    ['*.exe', 'a.eml', eml('b.tar', tar({ 'c.zip': PHOTOS })), 'b.tar!/c.zip!/album/photo.jpg'],
    ['Executables', 'listed.zip', LISTED, 'tool.dat'],
    ['application/x-dosexec', 'a.docx', docx({ 'word/media/image1.png': PE }), 'word/media/image1.png'],
    ['.sh', 'a.zip', zip({ 'readme.txt': '#!/bin/sh\necho hello\n' }), 'readme.txt'],
    ['bat', 'a.zip', zip({ 'run.BAT': 'calc' }), 'run.BAT'],
    ['hta', 'a.zip', zip({ 'a.hta': '<html></html>' }), 'a.hta'],
    ['macros', 'a.docx', DOCM, 'word/vbaProject.bin'],
    ['docm', 'a.docx', DOCM, 'word/vbaProject.bin'],
    ['Macros', 'a.zip', zip({ 'a.txt': compoundFile({ ...wordStreams('Hi'), ...MACRO }) }), 'a.txt'],
    ['macro', 'a.xls', macroWorkbook('calc'), ''],
  ])('%s rejects %s and names the member', async (type, name, content, path) => {
    const { safetyScore, findings, error } = await scanner.file(content, name, { deniedTypes: [type] });
    expect(safetyScore.recommendedAction).toBe('Block');
    expect(findings.filter(({ rule }) => rule === 'denied-type')).toMatchObject([{ path }]);
    if (name !== 'a.xls') expect([safetyScore.threatLevel, error]).toEqual(['Rejected', expect.stringContaining(path)]);
  });

  it.each([
    ['exe', 'a.zip', zip({ 'setup.exe': 'Only a note.' })],
    ['macros docm xml zip html', 'a.docx', docx({})],
    ['macros', 'a.doc', compoundFile({ ...wordStreams('Hi'), ...vbaStreams({ ThisDocument: '' }) })],
    ['js, hta', 'a.html', '<html><script>document.title = "Hi";</script></html>'],
    ['html', 'a.eml', eml('a.txt', 'Hello', textPart('<html><p>Hello</p></html>', 'text/html'))],
    ['msix;wsf', 'a.zip', zip({ 'a.xml': '<?xml version="1.0"?><a/>' })],
  ])('%s lets %s through', async (type, name, content) => {
    expect((await scanner.file(content, name, { deniedTypes: [type] })).safetyScore.recommendedAction).toBe('Allow');
  });

  it('does not allow what could not be opened', async () => {
    const policy = { deniedTypes: ['pe'], onIncomplete: 'allow' } as const;
    expect((await scanner.file(LOCKED, 'a.zip', policy)).safetyScore.recommendedAction).toBe('Review');
    const unopened = await scanner.file(PHOTOS, 'a.zip', {
      ...policy,
      disabledEngines: ['archives', 'embedded-files'],
    });
    expect(unopened.safetyScore.recommendedAction).toBe('Review');
  });

  it('yields to a detection and to an allowed hash, which hides no other member', async () => {
    const policy = { deniedTypes: ['pe'], isHashAllowed: (digest: string) => digest === hash('sha256', PE) };
    const levelOf = async (content: Buffer) => (await scanner.file(content, 'a.zip', policy)).safetyScore.threatLevel;
    const other = Buffer.concat([PE, Buffer.of(0)]);
    const crowd = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`${index}.exe`, PE]));
    expect(await levelOf(PHOTOS)).toBe('Clean');
    expect(await levelOf(zip({ ...crowd, last: other }))).toBe('Rejected');
    expect(await levelOf(zip({ other, virus: EICAR }))).toBe('Malicious');
  });
});

it.each(['PDF', '.pdf', '*.PDF', 'application/pdf; charset=binary', 'png, pdf', 'application/*', 'documents', '*.*'])(
  'allowedTypes takes %s',
  (entry) => expect(isTypeAllowed({ id: 'pdf' }, [entry])).toBe(true),
);

it('applies a changed profile to a cached, a deferred and an offline scan, and refuses unknown types', async () => {
  const server = await testServer();
  const client = await server.admin.withProfile({ name: 'Strict' });
  const change = (changes: object) => client.patch(`/api/profiles/${client.profileId}`, changes);
  expect((await client.scan(PHOTOS)).status).toBe(200);
  await change({ deniedTypes: ['.exe'] });
  for (const _time of ['first', 'cached']) {
    const { status, body } = await client.scan(PHOTOS);
    expect([status, body.safetyScore.threatLevel, body.findings[0].path]).toEqual([400, 'Rejected', 'album/photo.jpg']);
  }
  const { scanId } = (await client.scan(PHOTOS, { query: 'defer=true' })).body;
  expect((await client.finished(scanId)).threatLevel).toBe('Rejected');
  const flags = ['--data-dir', server.dataDir, '--disabled-engines', server.appliance.settings.disabledEngines.join()];
  const offline = await runCommand(['scan', ...flags, '--profile', 'strict', '-'], { input: PHOTOS });
  expect(offline).toMatchObject({ code: 1, stdout: expect.stringContaining('album/photo.jpg') });

  for (const field of ['allowedTypes', 'deniedTypes']) {
    const { status, text } = await change({ [field]: ['pdf', 'png, Pfd'] });
    expect([status, text]).toEqual([400, expect.stringContaining('Pfd')]);
  }
  expect((await change({ allowedTypes: ['macros'] })).status).toBe(400);

  const stored = JSON.stringify({ name: 'Old', allowedTypes: ['pfd', '*.zip'] });
  server.appliance.store.run('UPDATE profiles SET settings = ? WHERE id = ?', stored, client.profileId);
  expect((await change({ name: 'Older' })).body).toMatchObject({ allowedTypes: ['pfd', '*.zip'], deniedTypes: [] });
  expect([(await client.scan(PHOTOS)).status, (await client.scan('text')).status]).toEqual([200, 400]);
});
