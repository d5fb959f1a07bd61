// Archives as the usual programs write them.
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EICAR } from '../support/eicar.js';
import { importFolder } from '../support/import-folder.js';
import { rulesOf } from '../support/marker.js';
import { testScanner } from '../support/scanner.js';
import { shortcut } from '../support/shortcut.js';

const scanner = await testScanner({ engines: ['archives', 'mail', 'embedded-files', 'signatures', 'shortcut'] });

const NSIS_SCRIPT = 'OutFile out\nSection\nSetOutPath $TEMP\nFile /r in\nSectionEnd\n';
const RPM_SPEC = `Name: a\nVersion: 1\nRelease: 1\nSummary: a\nLicense: MIT\nBuildArch: noarch\n%description\n
%install\ncp -r %{source_folder}/in %{buildroot}\n%post\nldconfig\n%files\n/in\n`;
const DEB_CONTROL = 'Package: aa\nVersion: 1\nArchitecture: all\nMaintainer: a\nDescription: a\n';

const NEW_SIGNER =
  'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout key -out cert';
const SIGN = '-binary -nodetach -signer cert -inkey key';

const COMMANDS = [
  'zip -qr - in | cat > out',
  'zip -qr -fz out.zip in && mv out.zip out',
  'zip -qr -Z bzip2 - in > out',
  ...['gnu', 'pax', 'ustar', 'v7'].map((format) => `tar cf out --format=${format} in`),
  'truncate -s 1M in/holes && tar cSf out in',
  ...['0.0', '0.1', '1.0'].map(
    (version) => `truncate -s 1M in/holes && tar cSf out -H pax --sparse-version=${version} in`,
  ),
  ...['gzip', 'bzip2', 'xz', 'lzma', 'zstd', 'compress -f'].map((program) => `tar c in | ${program} > out`),
  ...['bin', 'odc', 'newc', 'crc'].map((format) => `find in | cpio -o -H ${format} > out`),
  ...['-t7z', '-t7z -m0=PPMd', '-twim'].map((options) => `7z a ${options} out.x in && mv out.x out`),
  'arj a -r out.arj in && mv out.arj out',
  'gcab -cz out in/*',
  'ar rc out in/*',
  ...['', '-J -R', '-udf'].map((options) => `genisoimage ${options} -o out in`),
  'mkdir -p root/DEBIAN && chmod 755 root/DEBIAN && cp control root/DEBIAN && cp -r in root && dpkg-deb -b root out',
  'rpmbuild -bb -D "_topdir $PWD/rpm" -D "source_folder $PWD" a.spec && mv rpm/RPMS/*/*.rpm out',
  ...['zlib', 'bzip2', '/SOLID lzma'].map((method) => `makensis "-XSetCompressor ${method}" a.nsi`),
  ...['', '-stream'].map((options) => `${NEW_SIGNER} && tar c in | openssl cms -sign ${SIGN} ${options} -out out`),
  'uuencode in/sample.com sample.com > out',
  'uuencode -m in/sample.com sample.com > out',
];

function build(command: string, sample: Buffer): Buffer {
  const files = { 'in/sample.com': sample, 'in/notes.txt': 'Notes\n'.repeat(999) };
  const folder = importFolder({ ...files, 'a.nsi': NSIS_SCRIPT, 'a.spec': RPM_SPEC, control: DEB_CONTROL });
  execSync(command, { cwd: folder, stdio: 'pipe' });
  return readFileSync(join(folder, 'out'));
}

test.each(COMMANDS)('%s', async (command) => {
  const { findings } = await scanner.file(build(command, EICAR), 'out');
  expect(findings).toContainEqual(
    expect.objectContaining({ rule: 'EICAR_Test_File', path: expect.stringMatching(/sample\.com/i) }),
  );
  const { safetyScore } = await scanner.file(build(command, Buffer.from('Hello')), 'out');
  expect(safetyScore.threatLevel, safetyScore.coverageNote).toBe('Clean');
});

test.each([
  'zip -qr -P Tulip42 out.zip in && mv out.zip out',
  'zip -qr -P Tulip42 - in | cat > out',
  'zip -q -P Rose7 out.zip in/notes.txt && zip -q -P Tulip42 out.zip in/sample.com && mv out.zip out',
  ...['-tzip -mem=AES256', '-t7z -mx0', '-t7z -mhe'].map(
    (options) => `7z a -pTulip42 ${options} out.x in && mv out.x out`,
  ),
])('%s, with its password', async (command) => {
  const archivePasswords = ['wrong', 'Rose7', 'Tulip42'];
  const { findings, incomplete } = await scanner.file(build(command, EICAR), 'out', { archivePasswords });
  expect([findings.map(({ path }) => path), incomplete]).toEqual([['in/sample.com'], undefined]);
});

test.each(['', '-J -R', '-udf'])('a shortcut in an image from genisoimage %s starts its sibling', async (options) => {
  const image = build(`genisoimage ${options} -o out in`, shortcut('rundll32.exe', 'notes.txt,Start'));
  expect(rulesOf(await scanner.file(image))).toContain('shortcut-starts-sibling');
});
