import { expect, it } from 'vitest';
import { readStoredPolicy } from '../../src/scans/stored-policy.js';
import { eml, textPart } from '../support/mails.js';
import { packed } from '../support/other-archives.js';
import { buildPe } from '../support/programs.js';
import { testServer } from '../support/server.js';

const { admin, dataDir, logs } = await testServer({ engines: ['archives', 'mail', 'attachments', 'file-names'] });
const PASSWORD = 'Tulip, 42 ';
const archive = await packed({ 'a.txt': 'Hello' }, '-tzip', `-p${PASSWORD}`);
const actionOf = async (client, content: Buffer) =>
  (await client.scan(content, 'a')).body.safetyScore.recommendedAction;

it('keeps the list through other edits, and never shows it', async () => {
  const { body } = await admin.post('/api/profiles', { name: 'Payroll', archivePasswords: ['other', PASSWORD] });
  const path = `/api/profiles/${body.id}`;
  const renamed = await admin.patch(path, { name: 'Wages' });
  const refused = await admin.patch(path, { archivePasswords: [`${PASSWORD}\n`] });
  expect([body.archivePasswordCount, renamed.body.archivePasswordCount, refused.status]).toEqual([2, 2, 400]);
  const shown = [body, refused.body, (await admin.get('/api/profiles')).body, (await admin.get('/api/audit-log')).body];
  expect(JSON.stringify(shown)).toContain('Wages');
  expect(JSON.stringify([shown, logs])).not.toContain('Tulip');
  expect((await readStoredPolicy(dataDir, 'Wages')).archivePasswords).toEqual(['other', PASSWORD]);
  expect((await admin.patch(path, { archivePasswords: [] })).body.archivePasswordCount).toBe(0);
});

it('never answers from the cache for bytes that arrived otherwise', async () => {
  const listing = await admin.withProfile({ archivePasswords: [PASSWORD] });
  const steps = [
    [listing, archive, 'Allow'],
    [admin, archive, 'Review'],
    [admin, eml('a', await packed({ 'a.txt': 'Hello' }, '-tzip', '-pRose7'), textPart('Password: Rose7')), 'Allow'],
    [admin, buildPe(), 'Allow'],
    [admin, eml('a', buildPe()), 'Review'],
    [admin, buildPe(), 'Allow'],
  ] as const;
  for (const [client, content, action] of steps) expect(await actionOf(client, content)).toBe(action);
});
