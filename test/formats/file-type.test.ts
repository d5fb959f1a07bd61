import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { createContent, detectType } from 'sallyport/formats';
import { describe, expect, test } from 'vitest';
import { FILE_TYPES } from '#formats';
import { countControls, HEAD_BYTES, isControl } from '../../src/formats/file-type/text-shape.js';
import { ar, tar, zip } from '../support/archives.js';
import { GIF, JPEG, mail, PNG, tnef } from '../support/carriers.js';
import { mutationsOf } from '../support/mutations.js';
import { cab, cpio, rar, rpm, zstd } from '../support/other-archives.js';
import { buildElf, buildPe } from '../support/programs.js';

const bytesOf = (content: Buffer | string) => (typeof content === 'string' ? Buffer.from(content, 'latin1') : content);
const idOf = (content: Buffer | string, name = '') => detectType(bytesOf(content), name).id;
const DATA = Buffer.from('data');
const PDF = '%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n';
const MOVED_MAIN_PART = '<Override ContentType="application/vnd.ms-word.document.macroEnabled.main+xml"/>';

const BINARY_SAMPLES: [string, Buffer | string][] = [
  ['pe', buildPe()],
  ['elf', buildElf()],
  ['macho', '\xcf\xfa\xed\xfe\x07\0\0\x01\x03\0\0\0'],
  ['macho', '\xca\xfe\xba\xbe\0\0\0\x02\x01\0\0\x07'],
  ['class', '\xca\xfe\xba\xbe\0\0\0\x3d\0\x1d\x0a'],
  ['dex', 'dex\n035\0\x01\x02'],
  ['zip', zip({ 'src/AndroidManifest.xml': '', 'a/META-INF/MANIFEST.MF': '', 'password/[Content_Types].xml': '' })],
  ['jar', zip({ 'META-INF/MANIFEST.MF': '' })],
  ['apk', zip({ 'META-INF/MANIFEST.MF': '', 'AndroidManifest.xml': '' })],
  ['docx', zip({ '[Content_Types].xml': '', 'word/document.xml': '' })],
  ['docx', zip({ '[Content_Types].xml': MOVED_MAIN_PART, 'elsewhere/main.xml': '' })],
  ['xlsx', zip({ '[Content_Types].xml': '', 'xl/workbook.bin': '' })],
  ['pptx', zip({ '[Content_Types].xml': '', 'ppt/presentation.xml': '' }, { zip64: true })],
  ['odf', zip([{ name: 'mimetype', content: 'application/vnd.oasis.opendocument.text', method: 0 }])],
  ['tar', tar({ 'GIF89a.txt': 'text' })],
  ['gzip', gzipSync('text')],
  ['deb', ar({ 'debian-binary': '2.0\n' })],
  ['rar', rar('a', DATA)],
  ['cab', cab('a', DATA)],
  ['cpio', cpio('a', DATA)],
  ['rpm', rpm('', DATA)],
  ['zstd', zstd(DATA)],
  ['tnef', tnef('a', DATA)],
  ['ole', `\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1${'\0'.repeat(1024)}`],
  ['pdf', PDF],
  ['pdf', `${'junk '.repeat(200)}${PDF}`],
  ['iso', Buffer.concat([Buffer.concat([JPEG], 32769), Buffer.from('CD001\x01')])],
  ['png', PNG],
  ['gif', GIF],
  ['jpeg', JPEG],
  ['empty', ''],
  ['binary', '\x01\x02\x03\xfe\x04\x05'],
];

describe('file types', () => {
  test.each(BINARY_SAMPLES)('%s is known by its bytes, whatever its name', (id, content) => {
    expect([idOf(content), idOf(content, 'notes.txt'), idOf(content, 'a.jpg')]).toEqual([id, id, id]);
  });

  test.each([
    ['python', '#!/usr/bin/env python3\nx = 1', 'run.sh'],
    ['powershell', 'anything', 'RUN.PS1. '],
    ['powershell', '$client = New-Object Net.WebClient\n', ''],
    ['shell', 'cd /tmp\ncurl -O http://example.org/a\n', 'notes.txt'],
    ['batch', '@echo off\r\ndir\r\n', 'photo.jpg'],
    ['vbscript', 'Set shell = CreateObject("WScript.Shell")', ''],
    ['vba', 'Attribute VB_Name = "Module1"\n', ''],
    ['python', '"""\nThis module does one thing and does it well.\n"""\nimport os\n', ''],
    ['javascript', 'const total = 1;\nconsole.log(total);', ''],
    ['php', '<?php echo 1;', 'page.html'],
    ['html', `${' '.repeat(9000)}<!-- note --><!DOCTYPE html><p>`, ''],
    ['svg', '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>', ''],
    ['json', '[1, 2]', ''],
    ['rtf', '{\\rtf1 text}', 'a.doc'],
    ['eml', mail('\r\nHello'), ''],
    ['mbox', `From ada Mon Jan 1 10:00:00 2024\n${mail('\r\nHello')}`, ''],
    ['markdown', '<p align="center">Title</p>', 'README.md'],
    ['csv', 'a,b\n1,2', 'a.csv'],
    ['text', '[2024-01-01 10:00] started', ''],
    ['text', 'You can list the files like this if you want\nimport os\n', ''],
    ['text', 'const total = 1;', 'main.rs'],
  ])('%s: %j named %j', (id, content, name) => {
    expect(idOf(content, name)).toBe(id);
  });

  test.each([
    ['text', 'MZ is the postal code of Mozambique, and this line is long enough to be a DOS header.', ''],
    ['text', 'BM means many things; %PDF- is how a PDF starts.', ''],
    ['php', 'GIF89a;\n<?php echo 1; ?>', 'a.gif'],
    ['text', 'GIF89a\x01\0\x01\0 Please do as this says', ''],
    ['text', `${'\x01'.repeat(5000)}Please do as this says`, ''],
    ['shell', `#!/bin/sh\n# ${PDF}`, ''],
    ['shell', `#!/bin/sh\nexit\n${'\0\x01\xfe'.repeat(3000)}`, ''],
    ['javascript', `${'\0'.repeat(5000)}alert(1)`, 'a.js'],
  ])('a prefix or padding does not hide %s (%#)', (id, content, name) => {
    expect(idOf(content, name)).toBe(id);
  });

  test('a script is read past its NULs', () => {
    expect(createContent(bytesOf('ec\0ho "hello"\0\n'), 'a.sh').text).toBe('echo "hello"\n');
  });

  test('any bytes have a type', () => {
    const samples = BINARY_SAMPLES.map(([, content]) => bytesOf(content));
    fc.assert(fc.property(mutationsOf(...samples), (bytes) => FILE_TYPES.includes(detectType(bytes, 'a.js'))));
  });
});

describe('encodings', () => {
  const TEXT = 'Write-Host "Grüße 🙂" and more';
  const utf32 = (text: string) => Buffer.from(Uint32Array.from(text, (each) => each.codePointAt(0) as number).buffer);

  test.each([
    ['utf-8', Buffer.from(`\ufeff${TEXT}`)],
    ['utf-16le', Buffer.from(`\ufeff${TEXT}`, 'utf-16le')],
    ['utf-16le', Buffer.from(TEXT, 'utf-16le')],
    ['utf-16be', Buffer.from(TEXT, 'utf-16le').swap16()],
    ['utf-32le', utf32(`\ufeff${TEXT}`)],
    ['utf-32be', utf32(`\ufeff${TEXT}`).swap32()],
  ])('%s', (encoding, bytes) => {
    const { charset, text, type } = createContent(bytes);
    expect([charset, text, type.id]).toEqual([encoding, TEXT, 'powershell']);
  });

  test('one bad byte leaves UTF-8 alone, and a legacy code page is still read', () => {
    expect(createContent(Buffer.concat([Buffer.from('Grüße'), Buffer.of(0xff)])).text).toBe('Grüße\ufffd');
    expect(createContent(bytesOf('Grüße')).text).toBe('Grüße');
  });

  test('a false UTF-16 mark does not turn a batch file into Chinese', () => {
    expect(createContent(bytesOf('\xff\xfe&cls\r\n@echo off\r\necho hello')).text).toContain('@echo off');
  });
});

test('a JAR needs no manifest, but a class among other files does not make one', () => {
  expect(detectType(zip({ 'a/': '', 'a/B.class': 'x' })).id).toBe('jar');
  expect(detectType(zip({ 'WEB-INF/web.xml': 'x', 'index.html': 'x' })).id).toBe('jar');
  expect(detectType(zip({ 'B.class': 'x', 'B.java': 'x' })).id).toBe('zip');
});

test('control characters are counted as a plain loop counts them, whatever was counted before', () => {
  const lengths = fc.oneof(fc.nat(40), fc.integer({ min: HEAD_BYTES - 20, max: HEAD_BYTES + 20 }));
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 1, maxLength: 64 }), lengths, (pattern, length) => {
      const bytes = Buffer.alloc(length, pattern);
      expect(countControls(bytes)).toBe(bytes.subarray(0, HEAD_BYTES).filter(isControl).length);
    }),
  );
});

test.each([
  ['shell', '#!/bin/sh\n'],
  ['html', '<html>'],
  ['html', '\xa0<html>'],
  ['binary', 'no tag'],
])('stray bytes that are not UTF-8 leave the type %s to what comes before them', (id, start) => {
  expect(idOf(start + '\x01\x02\xe9'.repeat(100))).toBe(id);
});
