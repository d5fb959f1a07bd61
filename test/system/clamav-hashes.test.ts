// Section and import hashes, container signatures and ignore lists, with clamscan as the reference.
import { execFileSync, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, it } from 'vitest';
import { windowsPrograms } from '../../bench/scan/corpus.js';
import { zip } from '../support/archives.js';
import { mail } from '../support/carriers.js';
import { hashLine } from '../support/clamav.js';
import { signature } from '../support/clamd.js';
import { expectAgreement } from '../support/clamscan.js';
import { eml } from '../support/mails.js';
import { compoundFile } from '../support/office.js';
import { buildPe } from '../support/programs.js';
import { temporaryFolder } from '../support/temporary.js';

type Files = Record<string, string | Buffer>;

/** A copy with 32-bit fields overwritten. */
function patched(program: Buffer, fields: Record<number, number>) {
  const copy = Buffer.from(program);
  for (const [at, value] of Object.entries(fields)) copy.writeUInt32LE(value, Number(at));
  return copy;
}

it('agrees on the hashes of sections and imports', async () => {
  const plain = buildPe({ parts: [{ name: '.text', access: 'rx', fill: 'random' }] });
  const [FILE_ALIGNMENT, RAW_SIZE, RAW_POINTER] = [188, 392, 396];
  const ordinals = [1, 3, 10, 11, 23, 52, 115, 150, 170, 1111, 9999];
  const programs: Files = {
    ...Object.fromEntries(windowsPrograms().map((path, at) => [`${at}-${basename(path)}`, readFileSync(path)])),
    ...Object.fromEntries(
      ['WS2_32.dll', 'wsock32.dll', 'OLEAUT32.dll', 'other.OCX', 'a.sys', 'a.exe', 'a.b.dll', 'bare'].map((library) => [
        `ordinals-${library}`,
        buildPe({ imports: { [library]: [...ordinals, 'Named'] } }),
      ]),
    ),
    'odd-size': patched(plain, { [RAW_SIZE]: 1000 }),
    'odd-start': patched(plain, { [RAW_POINTER]: 1100 }),
    'past-the-end': patched(plain, { [RAW_SIZE]: 100_000 }),
    'wide-alignment': patched(plain, { [FILE_ALIGNMENT]: 4096 }),
    'no-alignment': patched(plain, { [FILE_ALIGNMENT]: 0, [RAW_SIZE]: 1001 }),
    'odd-alignment': patched(plain, { [FILE_ALIGNMENT]: 100 }),
    cut: plain.subarray(0, 5000),
  };
  const folder = temporaryFolder(programs);
  const paths = Object.keys(programs).map((name) => join(folder, name));
  const printed = (flag: string, pattern: RegExp) => {
    const { stderr } = spawnSync('sigtool', [flag, ...paths], { encoding: 'utf8' });
    return [...new Set(stderr.match(pattern))].filter((it) => !/^0:|:0$/.test(it));
  };
  const sections = printed('--mdb', /\d+:[\da-f]{32}$/gm);
  const imports = printed('--imp', /[\da-f]{32}:\d+$/gm);
  const text = plain.subarray(1024, 1024 + 8192);
  const signatures = {
    'a.mdb': sections.map((it, at) => `${it}:Section-${at}\n`).join(''),
    'a.msb': `8192:${hash('sha1', text)}:Sha1\n*:${hash('sha256', text)}:Any:73\n8191:${hash('sha256', text)}:Size\n`,
    'a.imp': imports.map((it, at) => `${at % 2 ? it : it.replace(/\d+$/, '*')}:Imports-${at}:73\n`).join(''),
  };
  expect(await expectAgreement(signatures, programs)).toBeGreaterThan(sections.length + imports.length);
});

it('agrees on the hashes of normalised pages and of streams', async () => {
  const stream = 'The Text  of a stream';
  const forms = {
    NoComment: '<html>some <b>bold</b>words</html>',
    NoTags: ' some bold words ',
    Stream: stream,
    Text: 'the text of a stream',
    MailLines: 'One line\nand another\n',
  };
  const samples = {
    page: '<HTML>Some <!-- note --><B>bold</B>  words</HTML>',
    ole: compoundFile({ '1Table': stream }),
    mail: mail('\r\nOne line\r\nand another\r\n'),
  };
  const hdb = Object.entries(forms).map(([name, text]) => hashLine(name, text));
  expect(await expectAgreement({ 'a.hdb': hdb.join('') }, samples, ['office', 'mail'])).toBe(4);
});

it('agrees on the entries of archives and mails', async () => {
  const members = { 'a.txt': 'abc\n'.repeat(100), 'd/Invoice.PDF.exe': 'the second file', 'z.js': 'the third one' };
  const folder = temporaryFolder(members);
  const names = 'a.txt d z.js';
  const commands = {
    'plain.zip': `zip -r OUT ${names}`,
    'locked.zip': `zip -r -P secret OUT ${names}`,
    'plain.7z': `7z a OUT ${names}`,
    'locked.7z': `7z a -psecret OUT ${names}`,
    'plain.tar': `tar cf OUT ${names}`,
    'old.tar': `tar --format=v7 -cf OUT ${names}`,
    'plain.arj': `arj a -r OUT ${names}`,
    'plain.cab': 'gcab -cz OUT a.txt d/* z.js',
    'plain.cpio': `find ${names} | cpio -o -H newc > OUT`,
    'plain.iso': 'genisoimage -J -o OUT .',
  };
  const samples: Files = {
    'mail.eml': eml('My Invoice.PDF.exe', 'the second file'),
    'page.eml': mail('Content-Type: text/html\r\n\r\n<html>Hello there</html>'),
  };
  for (const [name, command] of Object.entries(commands)) {
    const path = join(temporaryFolder(), name);
    execFileSync('sh', ['-c', command.replace('OUT', path)], { cwd: folder, stdio: 'pipe' });
    samples[name] = readFileSync(path);
  }
  samples['nested.zip'] = zip({ inner: samples['locked.7z']! });

  const types = ['ZIP', '7Z', 'POSIX_TAR', 'OLD_TAR', 'ARJ', 'MSCAB', 'CPIO_NEWC', 'ISO9660', 'MAIL', 'RAR', 'ANY'];
  const patterns = String.raw`^z\.js$ (?i)INVOICE\.(pdf|doc)\.exe$ INVOICE\.pdf \w\.js \<js\> ^d/Inv d[\]Inv ^Inv My_Inv
    []z]\.js z{1,2}\.js ^.{4,5}\.js [^a-y]\.js$ ^d/$ \.html$ subject`.split(/\s+/);
  const ranges = ['0', '1', '2', '3', '4', '2-3', '13', '14-0', '0-14', '400'];
  const lines = [
    ...types.map((type) => `CL_TYPE_${type}:*:exe$:*:*:*:*`),
    ...patterns.map((pattern) => `*:*:${pattern}:*:*:*:*`),
    ...ranges.flatMap((range) => [`*:*:js$:${range}:*:*:*`, `*:*:js$:*:${range}:*:*`, `*:*:js$:*:*:*:${range}`]),
    ...['0', '1'].map((encrypted) => `*:*:js$:*:*:${encrypted}:*`),
    ...['0-1000', '1000-0'].map((size) => `*:${size}:exe$:*:*:*:*`),
  ];
  const cdb = lines.map((line) => `${line.replaceAll(':', '_')}:${line}:*:*\n`).join('');
  expect(await expectAgreement({ 'a.cdb': cdb }, samples, ['archives', 'mail'])).toBeGreaterThan(100);
});

it('agrees on what an ignore list switches off', async () => {
  const hex = (text: string) => Buffer.from(text).toString('hex');
  const kinds = {
    hdb: (name: string) => hashLine(name, `${name} sample`),
    ndb: (name: string) => signature(name, `${name} sample`),
    ldb: (name: string) => `${name};Target:0;0;${hex(`${name} sample`)}\n`,
    db: (name: string) => `${name}=${hex(`${name} sample`)}\n`,
    cdb: (name: string) => `${name}:*:*:^${name}$:*:*:*:*:*:*\n`,
  };
  const signatures: Record<string, string> = { 'a.ign': '', 'a.ign2': '', 'b.ign2': '' };
  const samples: Files = {};
  for (const [kind, lineOf] of Object.entries(kinds)) {
    const names = ['kept', 'named', 'old', 'reworded', 'worded'].map((it) => `${it}-${kind}-1`);
    const [, named, old, reworded, worded] = names;
    // clamscan applies no digest to a .cdb.
    if (kind === 'cdb') names.pop();
    signatures[`a.${kind}`] = names.map(lineOf).join('');
    signatures['a.ign'] += `other.ndb:9:${old}\n`;
    signatures['a.ign2'] += `${named}\n`;
    signatures['b.ign2'] += `${worded}:${hash('md5', lineOf(worded!).trim())}\n${reworded}:${hash('md5', '')}\n`;
    for (const name of names) samples[name] = zip({ [name]: `${name} sample` });
  }
  signatures['a.ndb'] += signature('Suffixed.{x}', 'with a suffix') + signature('Suffixed.{x}.y', 'with a suffix');
  signatures['a.ign2'] += 'Suffixed\nSuffixed.{x}.y.UNOFFICIAL\n';
  samples.suffixed = 'with a suffix';
  expect(await expectAgreement(signatures, samples, ['archives'])).toBe(11);
});
