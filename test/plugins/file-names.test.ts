import type { FileType } from 'sallyport/formats';
import { describe, expect, test } from 'vitest';
import { FILE_TYPES } from '#formats';
import { describeName } from '../../plugins/file-names/name-facts.js';
import { RULES } from '../../plugins/file-names/rules.js';
import { zip } from '../support/archives.js';
import { PNG } from '../support/carriers.js';
import { eml } from '../support/mails.js';
import { rulesOf } from '../support/marker.js';
import { buildPe } from '../support/programs.js';
import { plainScanner, testScanner } from '../support/scanner.js';

const typeOf = (id?: string) => FILE_TYPES.find((type) => type.id === id) as FileType;

describe.each(RULES)('$id', ({ applies, examples }) => {
  const fires = ([name, type, container]: readonly [string, string, string?]) =>
    applies(describeName(name, typeOf(type), typeOf(container)));
  test.each(examples.matching)('fires on %j', (...example) => expect(fires(example)).toBe(true));
  test.each(examples.passing)('passes %j', (...example) => expect(fires(example)).toBe(false));
});

const scanner = await testScanner({ engines: ['file-names', 'archives'] });

test.each([
  ['photo.png', PNG, 'Clean'],
  ['photo.jpg', PNG, 'Informational'],
  ['photos.zip', zip({ 'photo.jpg': PNG }), 'Clean'],
  ['photo.jpg', buildPe(), 'Suspicious'],
  ['photos.zip', zip({ 'photo\u202egpj.exe': buildPe() }), 'Suspicious'],
])('%s (%#)', async (name, content, threatLevel) => {
  expect((await scanner.file(content, name)).safetyScore.threatLevel).toBe(threatLevel);
});

test("a payload's label is not judged as a name", async () => {
  expect((await scanner.payload('Hello', { label: 'invoice.pdf.exe' })).findings).toEqual([]);
});

test.each(['your.invoice.pdf.html', 'a/b/invoice.pdf.html'])('holds the page %s only in a mail', async (name) => {
  const mailScanner = await plainScanner({ engines: ['file-names', 'archives', 'mail'] });
  const archive = zip({ [name]: '<html></html>' });
  expect(rulesOf(await mailScanner.file(archive))).toEqual([]);
  expect(rulesOf(await mailScanner.file(eml('a.zip', archive)))).toEqual(['double-extension']);
});
