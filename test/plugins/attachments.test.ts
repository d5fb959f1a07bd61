import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { tar, zip } from '../support/archives.js';
import { mail, multipart, PNG, uuencode } from '../support/carriers.js';
import { eml, msg, signedData, textPart, winmail } from '../support/mails.js';
import { rulesOf } from '../support/marker.js';
import { oneNote } from '../support/onenote.js';
import { packed } from '../support/other-archives.js';
import { buildElf, buildPe } from '../support/programs.js';
import { testScanner } from '../support/scanner.js';
import { shortcut } from '../support/shortcut.js';

const scanner = await testScanner({
  engines: ['attachments', 'mail', 'archives', 'office', 'embedded-files', 'shortcut'],
});
const found = async (content: Buffer | string, name = '') =>
  (await scanner.file(content, name)).findings.filter(({ engine }) => engine === 'attachments').map(({ path }) => path);
const PAGE = '<html><body>Report</body></html>';
const BOOK = zip({ mimetype: 'application/epub+zip', 'quiz.js': 'var a = 1;' });

function gzipNamed(name: string, content: string) {
  const plain = gzipSync(content).fill(0x08, 3, 4);
  return Buffer.concat([plain.subarray(0, 10), Buffer.from(`${name}\0`), plain.subarray(10)]);
}

describe.each([eml, msg, winmail])('in a mail (%#)', (send) => {
  it.each([
    ['tool.exe', buildPe()],
    ['tool.dat', buildPe()],
    ['tool', buildElf()],
    ['Order.JS. ', 'var a = 1;'],
    ['order.js', 'From: /* ada@example.org\r\nTo: bob@example.org\r\n\r\n*/ 1;'],
    ['order.vbs', 'MsgBox "Hello"'],
    ['order.hta', PAGE],
    ['run.cmd', 'echo Hello'],
    ['run.py', 'print(1)'],
    ['run', '#!/bin/sh\necho Hello\n'],
    ['order.lnk', shortcut('calc.exe', '')],
    ['a.zip', zip({ 'b.tgz': gzipSync(tar({ 'c/run.ps1': 'Get-Date' })) })],
    ['a.zip', zip({ 'order.js': 'var a = 1;', 'readme.html': PAGE })],
    ['a.zip', zip({ 'index.html': PAGE, 'files/order.js': 'WScript.Echo(1)' })],
    ['a.zip', zip({ 'index.html': PAGE, 'files/order.js': 'document.title = this[name];' })],
    ['order.js', 'From: a@cc_on;\r\nTo: 1\r\n\r\n'],
    ['run.sh', 'From: a\nTo: b\n\necho Hello\n'],
    ['order.txt.gz', gzipNamed('order.js', 'var a = 1;')],
    ['run.bat', '\0\x05\x16\x07\r\necho Hello'],
    ['order.js\t', 'var a = 1;'],
    ['book.zip', BOOK],
    ['a.jar', zip({ 'META-INF/MANIFEST.MF': 'Manifest-Version: 1.0', 'run.bat': 'echo', 'a.exe': buildPe() })],
  ])('holds %s, once, and lets it pass by itself (%#)', async (name, content) => {
    const { findings } = await scanner.file(send(name, content));
    expect(findings.filter(({ rule }) => rule === 'program-in-mail')).toHaveLength(1);
    expect(await found(content, name)).toEqual([]);
  });

  it.each([
    ['logo.png', PNG],
    ['steps.txt', '#!/bin/sh\necho Hello\n'],
    ['fix.patch', '--- a/run.sh\n+++ b/run.sh\n-echo a\n+echo b\n'],
    ['Offer from shop.pl', PNG],
    ['Bug in Node.js', mail('\r\nHello')],
    ['Welcome to shop.com', 'Hello'],
    ['report.lnk', shortcut('..\\report.docx', '')],
    ['saved.zip', zip({ 'a.html': PAGE, 'a_files/lib.js.download': 'var a;' })],
    ['book.epub', BOOK],
    ['Error in setup.py', mail('\r\nHello')],
    ['order.txt.gz', gzipNamed('order.txt', 'var a = 1;')],
  ])('passes %s', async (name, content) => {
    expect((await scanner.file(send(name, content))).safetyScore.recommendedAction).toBe('Allow');
  });
});

it('names the way to the program', async () => {
  const archive = await packed({ 'a.exe': buildPe() }, '-t7z');
  expect(await found(eml('b.eml', eml('c.7z', archive)))).toEqual(['b.eml!/c.7z!/a.exe']);
  expect(await found(mail(`\r\n${uuencode('a.exe', buildPe())}`))).toEqual(['body.txt!/a.exe']);
  expect(await found(eml('smime.p7m', signedData(eml('a.exe', buildPe()), 100)))).toEqual(['smime.p7m!/smime!/a.exe']);
});

it("takes the name from the part's type when its file name is empty", async () => {
  const part = 'Content-Type: text/plain; name="a.js"\r\nContent-Disposition: attachment; filename=""\r\n\r\n1;';
  expect(await found(mail(multipart([part])))).toEqual(['a.js']);
});

it('passes code in what a mail says, and a program that only lies beside a mail', async () => {
  const parts = [
    textPart('#!/bin/sh\necho Hello'),
    textPart('<script src="data:text/javascript,1"></script>', 'text/html'),
  ];
  expect(await found(mail(multipart(parts)))).toEqual([]);
  expect(await found(zip({ 'a.eml': eml('a.png', PNG), 'a.exe': buildPe() }))).toEqual([]);
});

describe('OneNote', () => {
  it.each([
    ['.dat', buildPe()],
    ['', '@echo off\r\necho Hello\r\n'],
    ['', '<html><hta:application id="a"></html>'],
    ['.CMD', 'hello'],
  ])('holds a page with a program (%#)', async (extension, content) => {
    expect(rulesOf(await scanner.file(oneNote(extension, content)))).toContain('program-in-onenote');
  });

  it.each([
    ['.png', PNG],
    ['.txt', 'Minutes of the meeting'],
    ['.html', PAGE],
  ])('passes a page with a %s file', async (extension, content) => {
    expect((await scanner.file(oneNote(extension, content))).safetyScore.threatLevel).toBe('Clean');
  });
});

it.each([zip, tar, (files) => packed(files, '-t7z')])(
  'holds a shortcut only when its file is there (%#)',
  async (pack) => {
    const link = shortcut('..\\Windows\\System32\\rundll32.exe', 'data.bin,Start');
    expect(rulesOf(await scanner.file(await pack({ 'a.lnk': link, 'data.bin': 'x' })))).toContain(
      'shortcut-starts-sibling',
    );
    expect((await scanner.file(await pack({ 'a.lnk': link, 'other.bin': 'x' }))).safetyScore.recommendedAction).toBe(
      'Allow',
    );
  },
);
