// Encrypted backups, beside the real age.
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Encrypter } from 'age-encryption';
import { beforeAll, expect, it } from 'vitest';
import { createBackup } from '../../src/app/backup/create.js';
import { encryptionTo } from '../../src/app/backup/encryption.js';
import { type RestoreOptions, restoreBackup } from '../../src/app/backup/restore.js';
import { unpackBackup } from '../../src/app/backup/unpack.js';
import { placesFrom } from '../../src/app/settings.js';
import { builtPath } from '../../src/base/package.js';
import { commandIn, refusedFor } from '../support/content.js';
import { testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

const PASSPHRASE = 'größe 😀 and spaces';
const dataDir = temporaryFolder({ 'notes.bin': randomBytes(700_000) });
const cwd = temporaryFolder();
const at = (name: string) => join(cwd, name);
const shell = (script: string) => execFileSync('bash', ['-eo', 'pipefail', '-c', script], { cwd, stdio: 'pipe' });
/** age takes a passphrase only from a terminal. */
const typing = (lines: string, command: string) =>
  execFileSync('script', ['-qec', command, '/dev/null'], { cwd, input: lines });
const recipientOf = (identity: string) => String(shell(`age-keygen -y ${identity}`)).trim();
const keyIn = (folder: string) => readFileSync(join(folder, 'encryption.key'));
const sallyport = commandIn(dataDir);

async function expectRestored(file: string, options: RestoreOptions) {
  const target = temporaryFolder();
  await restoreBackup(at(file), target, options);
  expect(keyIn(target)).toEqual(keyIn(dataDir));
}

beforeAll(async () => {
  await (await testServer({ dataDir, engines: [] })).stop();
  shell('for name in first second other; do age-keygen -o $name.key; done');
  await sallyport('backup', '--unencrypted', at('plain'));
  shell(`age -r ${recipientOf('first.key')} -o theirs plain`);
});

it('refuses without a way to encrypt, names all three, and quotes no secret key', async () => {
  const { code, stderr } = await commandIn(dataDir, { SALLYPORT_BACKUP_PASSPHRASE: '' })('backup', at('none'));
  expect([code, stderr]).toEqual([2, expect.stringMatching(/SALLYPORT_BACKUP_PASSPHRASE.*--recipient.*--unencrypted/)]);
  const secret = /AGE-SECRET\S+/.exec(readFileSync(at('first.key'), 'utf8'))![0];
  for (const recipient of [secret, 'age1mistyped', '']) {
    const refusal = await sallyport('backup', '--recipient', recipient, at('none'));
    expect(refusal).toMatchObject(refusedFor('public key'));
    expect(refusal.stderr).not.toContain(secret);
  }
  expect(existsSync(at('none'))).toBe(false);
});

it('writes what age opens, for each recipient, and replaces an earlier one', async () => {
  const flags = ['first.key', 'second.key'].flatMap((name) => ['--recipient', recipientOf(name)]);
  expect(await sallyport('backup', '--recipient', recipientOf('other.key'), at('ours'))).toMatchObject({ code: 0 });
  expect(await sallyport('backup', ...flags, at('ours'))).toMatchObject({ code: 0, stderr: '' });
  for (const name of ['first.key', 'second.key'])
    expect(shell(`age -d -i ${name} ours | tar -xzO data/encryption.key`)).toEqual(keyIn(dataDir));
});

it('replaces no other age file, and one with a passphrase only if that opens a backup', async () => {
  shell(`echo notes | age -r ${recipientOf('first.key')} -o notes.age`);
  const locked = async (content: Buffer) => {
    const encrypter = new Encrypter();
    encrypter.setPassphrase(PASSPHRASE);
    encrypter.setScryptWorkFactor(2);
    return Buffer.from(await encrypter.encrypt(content));
  };
  writeFiles(cwd, { diary: await locked(Buffer.from('notes')), earlier: await locked(readFileSync(at('plain'))) });
  const replace = (name: string, SALLYPORT_BACKUP_PASSPHRASE = PASSPHRASE) =>
    commandIn(dataDir, { SALLYPORT_BACKUP_PASSPHRASE })('backup', '--recipient', recipientOf('first.key'), at(name));
  for (const [name, passphrase] of [['notes.age'], ['diary'], ['earlier', 'another']] as [string, string?][]) {
    const before = readFileSync(at(name));
    expect(await replace(name, passphrase)).toMatchObject({ code: 2, stderr: expect.stringContaining('not replaced') });
    expect(readFileSync(at(name)).equals(before)).toBe(true);
  }
  expect(await replace('earlier')).toMatchObject({ code: 0 });
});

it('agrees with age on a passphrase, both ways', async () => {
  const run = commandIn(dataDir, { SALLYPORT_BACKUP_PASSPHRASE: PASSPHRASE });
  expect(await run('backup', at('ours-passphrase'))).toMatchObject({ code: 0, stderr: '' });
  typing(`${PASSPHRASE}\n`, 'age -d -o opened ours-passphrase');
  expect(shell('tar -xzOf opened data/encryption.key')).toEqual(keyIn(dataDir));

  typing(`${PASSPHRASE}\n`.repeat(2), 'age -p -o theirs-passphrase plain');
  await expectRestored('theirs-passphrase', { passphrase: PASSPHRASE });
  await expect(expectRestored('theirs-passphrase', {})).rejects.toThrow('set SALLYPORT_BACKUP_PASSPHRASE');
  await expect(expectRestored('theirs-passphrase', { passphrase: 'x' })).rejects.toThrow('not its passphrase');
});

it('restores what age wrote, from a pipe too, with an identity as Windows saves it', async () => {
  const both = `\ufeff${shell('cat other.key first.key')}`.replaceAll('\n', ' \r\n');
  writeFiles(cwd, { 'windows.key': Buffer.from(both, 'utf16le') });
  await expectRestored('theirs', { identityFiles: [at('windows.key')] });
  const command = [process.execPath, builtPath('cli/main.js'), 'restore', '--check', '--identity', 'first.key'];
  const piped = spawnSync('bash', ['-c', 'cat theirs | "$@" /dev/stdin', '-', ...command], { cwd, encoding: 'utf8' });
  expect(piped).toMatchObject({ status: 0, stderr: '' });
});

it('names why a backup does not open', async () => {
  const whole = readFileSync(at('theirs'));
  const changed = Buffer.from(whole).fill(0, 400_000, 400_016);
  writeFiles(cwd, { cut: whole.subarray(0, -1), header: whole.subarray(0, 50), changed, 'empty.key': '' });
  shell(`age -a -r ${recipientOf('first.key')} -o text plain`);
  const cases = [
    ['theirs', [], '--identity'],
    ['theirs', ['other.key'], 'not encrypted to that --identity'],
    ['theirs', ['empty.key'], 'not an identity file'],
    ['theirs', ['absent.key'], 'absent.key'],
    ['theirs', ['text'], 'itself encrypted'],
    ['text', ['first.key'], 'text form'],
    ...['cut', 'header', 'changed'].map((name) => [name, ['first.key'], 'cut short or damaged'] as const),
  ] as const;
  for (const [file, names, cause] of cases)
    await expect(expectRestored(file, { identityFiles: names.map(at) })).rejects.toThrow(cause);
});

it('puts nothing in the clear beside the backup, and no key where it checks one', async () => {
  const folder = temporaryFolder();
  const toAge = encryptionTo([recipientOf('first.key')]);
  const seen = new Set<string>();
  async function* encrypt(plain: AsyncIterable<Buffer>) {
    for await (const chunk of toAge(plain)) {
      yield chunk;
      for (const name of readdirSync(folder)) seen.add(readFileSync(join(folder, name), 'latin1').slice(0, 18));
    }
  }
  writeFiles(dataDir, { 'backup.tmp/sallyport.db': 'left by a killed backup' });
  await createBackup(placesFrom({ dataDir }, {}), join(folder, 'backup'), { encrypt });
  expect([...seen]).toEqual(['age-encryption.org']);
  expect(existsSync(join(dataDir, 'backup.tmp'))).toBe(false);

  const trial = temporaryFolder();
  await unpackBackup(join(folder, 'backup'), trial, { identityFiles: [at('first.key')], isTrial: true });
  expect([keyIn(trial).length, readFileSync(join(trial, 'notes.bin')).length]).toEqual([0, 0]);
});
