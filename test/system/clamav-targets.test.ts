// Which signatures see which file: every target type and container, with clamscan as the reference.
import { readFileSync } from 'node:fs';
import { deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { tar, zip } from '../support/archives.js';
import { attachment, GIF, JPEG, mail, multipart, PNG } from '../support/carriers.js';
import { expectAgreement } from '../support/clamscan.js';
import { textPart } from '../support/mails.js';
import { compoundFile, docx, nativeStream, packagedFile, rtfObjectDigits, xlsx } from '../support/office.js';
import { deflatedStream, objectStream, pdf, attachment as pdfAttachment } from '../support/pdf.js';
import { buildElf, buildPe } from '../support/programs.js';

if (!process.env.SALLYPORT_TEST_DATA)
  throw new Error('Set SALLYPORT_TEST_DATA to the folder that holds data/ordinary.');

const ENGINES = ['archives', 'mail', 'office', 'pdf', 'markup', 'embedded-files', 'scripts'];
const TARGETS = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12];
const MARK = 'Marker   Word abc';
const PAGE = `<html><body>${MARK} <b>def</b></body></html>`;

const bytes = (...parts: (string | Buffer)[]) =>
  Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : part)));
const hex = (text: string) => bytes(text).toString('hex');
const wide = (text: string) => Buffer.from(text, 'utf16le');
const rtf = (className: string, data: Buffer) =>
  `{\\rtf1{\\object\\objemb{\\*\\objdata ${rtfObjectDigits(className, data)}}}}`;
const action = (objects: Record<number, string | Buffer>) => pdf({ catalog: '/OpenAction 20 0 R', objects });
const everyTarget = (patterns: Record<string, string>) =>
  Object.entries(patterns)
    .flatMap(([name, text]) => TARGETS.map((target) => `${name}.${target}:${target}:*:${hex(text)}\n`))
    .join('');

test('target types', async () => {
  const signatures = everyTarget({
    Program: 'PE\0\0',
    Raw: 'Marker   Word',
    Wide: wide('Marker').toString('latin1'),
    Normalised: 'marker word',
    NoTags: 'abc def',
    Script: 'var n000="marker',
    Decoded: 'msgbox"hello',
    Macro: 'Attribute VB_Name = "Sheet1"',
    Listing: 'attribute vb_name = "Sheet1"',
  });
  const samples = {
    text: MARK,
    wide: wide(`\ufeff${MARK}`),
    binary: bytes('\0\0\0\0', MARK),
    sound: `ID3${MARK}`,
    page: PAGE,
    latePage: `${'x '.repeat(600)}${PAGE}`,
    widePage: wide(`\ufeff${PAGE}`),
    script: '<script>var text = "Mar" + "ker";</script>',
    plainScript: 'var text = "Mar" + "ker";',
    encodedScript: '#@~^DgAAAA==\\ko$K6,J_+^VGJqAQAAA==^#~@',
    dataUri: `<img src="data:text/plain;base64,${btoa(MARK)}">`,
    pe: bytes(buildPe(), MARK),
    elf: bytes(buildElf(), MARK),
    machO: bytes('\xcf\xfa\xed\xfe', MARK),
    java: bytes('\xca\xfe\xba\xbe\0\0\0\x34', MARK),
    png: bytes(PNG, MARK),
    jpeg: bytes(JPEG, MARK),
    gifWithPage: bytes(GIF, PAGE),
    flash: bytes('CWS\x08\x19\0\0\0', deflateSync(MARK)),
    mail: mail(`\r\n${MARK}`),
    mailSubject: mail('\r\nHello there', MARK),
    mailOfOneHeader: `From: a\n\n${MARK}\n`,
    mailWithPage: mail(multipart([textPart(PAGE, 'text/html')])),
    mailWithFile: mail(multipart([textPart('Hello there'), attachment(bytes(MARK))])),
    stream: compoundFile({ '1Table': MARK }),
    programInStream: compoundFile({ '1Table': bytes(Buffer.alloc(5000, 7), '\0\0', buildPe(), Buffer.alloc(99)) }),
    zipInStream: compoundFile({ '1Table': bytes(Buffer.alloc(5000), zip({ a: MARK.repeat(9) }), Buffer.alloc(99)) }),
    packaged: compoundFile(nativeStream('a.txt', MARK)),
    macros: readFileSync(`${process.env.SALLYPORT_TEST_DATA}/data/ordinary/31979.xls`),
    rtf: `{\\rtf1 ${MARK}}`,
    rtfObject: rtf('Equation.3', compoundFile({ 'Equation Native': MARK })),
    rtfPackage: rtf('Package', packagedFile('a.txt', MARK)),
    docx: docx({ 'word/a.xml': `<?xml version="1.0"?><a>${MARK}</a>` }),
    pdfPage: pdf({ pages: [`BT (${MARK}) Tj ET`] }),
    pdfText: pdf({ pages: ['BT\n[(Mar)-5(ker )(Word)] TJ\nET'] }),
    pdfStream: pdf({ objects: { 20: deflatedStream('', MARK) } }),
    pdfImage: pdf({ objects: { 20: deflatedStream('/Subtype /Image', MARK) } }),
    pdfObjects: pdf({ objects: { 20: objectStream({ 30: `<< /A (${MARK}) >>` }) } }),
    pdfScript: action({ 20: `<< /S /JavaScript /JS <${hex(MARK)}> >>` }),
    pdfLaunch: action({ 20: `<< /S /Launch /F (${MARK}) >>` }),
    pdfLink: pdf({ objects: { 20: `<< /S /URI /URI (${MARK}) >>` } }),
    pdfAttachment: pdf({ objects: pdfAttachment('a.html', deflatedStream('/Type /EmbeddedFile', PAGE)) }),
  };
  expect(await expectAgreement({ 'a.ndb': signatures }, samples, ENGINES)).toBeGreaterThan(100);
});

test('containers', async () => {
  const types = 'ANY ZIP OOXML_WORD OOXML_XL MSOLE2 MAIL MHTML RTF PDF HTML GZ POSIX_TAR'.split(' ');
  const blocks = [
    ...types.map((type) => `Container:CL_TYPE_${type}`),
    'Intermediates:CL_TYPE_MAIL>CL_TYPE_ZIP',
    'Intermediates:CL_TYPE_GZ>CL_TYPE_POSIX_TAR',
  ];
  const signatures = blocks.map(
    (block) => `${block.replace(/\W/g, '.')};Engine:81-255,Target:7,${block};0;${hex('marker word')}\n`,
  );
  const zipped = mail(multipart([attachment(zip({ a: MARK }))]));
  const samples = {
    alone: MARK,
    zip: zip({ a: MARK }),
    docx: docx({ 'word/a': MARK }),
    xlsx: xlsx({ 'xl/a': MARK }),
    ole: compoundFile({ A: MARK }),
    mail: mail(`\r\n${MARK}`),
    zipInMail: zipped,
    zipInMailbox: `From ada@example.org Thu Jan  1 00:00:00 2026\n${zipped}`,
    mhtml: `MIME-Version: 1.0\r\n${multipart([textPart(MARK)])}`,
    rtf: rtf('Package', packagedFile('a.txt', MARK)),
    pdf: pdf({ objects: { 20: deflatedStream('', MARK) } }),
    page: `<img src="data:text/plain;base64,${btoa(MARK)}">`,
    gzip: gzipSync(MARK),
    tarInGzip: gzipSync(tar({ a: MARK })),
  };
  expect(await expectAgreement({ 'a.ldb': signatures.join('') }, samples, ENGINES)).toBeGreaterThan(15);
});
