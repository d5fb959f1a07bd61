// The normalisers beside the files that clamscan leaves behind, byte for byte.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clamTypeOf, laterTypeOf } from '../../plugins/clamav/targets/file-type.js';
import { normaliseHtml } from '../../plugins/clamav/targets/html.js';
import { normaliseScripts } from '../../plugins/clamav/targets/script.js';
import { normaliseText } from '../../plugins/clamav/targets/text.js';
import { HTML_PIECES, joined, SCRIPT_PIECES } from '../support/page-pieces.js';
import { temporaryFolder } from '../support/temporary.js';

type Forms = Record<string, string>;

const FORM =
  /^\d+_\d+-(\d+)\.[^/]+\/\1\.[^/]+\/(?:html-tmp[^/]+\/(nocomment|notags|javascript)(?:\.html)?|clamav-\w+\.tmp)$/;
const MAX_FILE_BYTES = 100_000;

function clamscanForms(files: Buffer[]): Forms[] {
  const signatures = join(temporaryFolder({ 'a.ndb': 'None:0:*:7a7a71717a7a7171\n' }), 'a.ndb');
  const inputs = temporaryFolder(Object.fromEntries(files.entries()));
  const left = temporaryFolder();
  execFileSync('clamscan', [
    '--quiet',
    '--disable-cache',
    '--leave-temps',
    '--tempdir',
    left,
    '-d',
    signatures,
    inputs,
  ]);
  const forms = files.map((): Forms => ({}));
  for (const path of readdirSync(left, { recursive: true, encoding: 'utf8' })) {
    const [, index, form = 'text'] = FORM.exec(path) ?? [];
    if (index && statSync(join(left, path)).isFile())
      forms[Number(index)]![form] = readFileSync(join(left, path), 'latin1');
  }
  return forms;
}

function ourForms(file: Buffer): Forms {
  const type = clamTypeOf(file);
  if ((laterTypeOf(file, type) ?? type) !== 'HTML')
    return type.startsWith('TEXT') ? { text: normaliseText(file).toString('latin1') } : {};
  const { noComment, noTags, scripts } = normaliseHtml(file);
  const javascript = scripts.length > 0 ? { javascript: normaliseScripts(scripts).toString('latin1') } : undefined;
  return { nocomment: noComment.toString('latin1'), notags: noTags.toString('latin1'), ...javascript };
}

/** At most one file in a hundred may differ. */
function expectAgreement(files: Buffer[]) {
  const theirs = clamscanForms(files);
  const sorted = (forms: Forms) => JSON.stringify(Object.entries(forms).sort());
  const differing = files.filter((file, index) => sorted(ourForms(file)) !== sorted(theirs[index]!));
  expect(theirs.filter((forms) => Object.keys(forms).length > 0).length).toBeGreaterThan(files.length * 0.9);
  const shown = differing.map((file) => JSON.stringify(file.toString('latin1', 0, 200))).join('\n');
  expect(differing.length, shown).toBeLessThanOrEqual(files.length / 100);
}

const filesOf = (packages: string[], pattern: RegExp) =>
  packages
    .flatMap((name) => readdirSync(join('node_modules', name), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && pattern.test(entry.name))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name)))
    .filter(({ length }) => length > 100 && length < MAX_FILE_BYTES);

const generated = (pieces: string[], before: string, after: string) =>
  fc.sample(joined(pieces, 14), 300).map((text) => Buffer.from(before + text + after, 'latin1'));

test('generated pages', () => expectAgreement(generated(HTML_PIECES, '<html>', 'Z y>x')));

test('generated scripts', () => expectAgreement(generated(SCRIPT_PIECES, '<script>', ';a;b;c</script>')));

test("other people's text, Markdown and pages", () => {
  expectAgreement(filesOf(['undici', 'pino', 'express', 'playwright-core', 'nodemailer'], /\.(?:md|html|ts|css|svg)$/));
});

test("other people's scripts, in a page", () => {
  const scripts = filesOf(['express', 'semver', 'busboy', 'iconv-lite', 'jpeg-js', 'yauzl', 'parse5'], /\.js$/);
  expectAgreement(scripts.map((source) => Buffer.concat([Buffer.from('<script>'), source, Buffer.from('</script>')])));
});
