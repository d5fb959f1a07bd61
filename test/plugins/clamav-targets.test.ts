// Expected values are clamscan's. test/system/clamav-targets.test.ts compares with the program itself.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { buffersOf } from '../../plugins/clamav/targets/buffers.js';
import { clamTypeOf } from '../../plugins/clamav/targets/file-type.js';
import { normaliseHtml } from '../../plugins/clamav/targets/html.js';
import { listMacros } from '../../plugins/clamav/targets/macros.js';
import { normaliseScripts } from '../../plugins/clamav/targets/script.js';
import { normaliseText } from '../../plugins/clamav/targets/text.js';
import { mutationsOf } from '../support/mutations.js';
import { HTML_PIECES, joined, SCRIPT_PIECES } from '../support/page-pieces.js';

const bytes = (text: string) => Buffer.from(text, 'latin1');
const script = (source: string) => normaliseScripts([bytes(`${source}</script>`)]).toString('latin1');
const targets = (file: Buffer, wants = (_target: number) => true) =>
  [...buffersOf(file, clamTypeOf(file), wants)].map(({ target }) => target);

test.each([
  ['plain words', 'TEXT_ASCII', [0, 7]],
  ['\xff\xfew\0i\0d\0e\0', 'TEXT_UTF16LE', [0, 7]],
  ['two\0\0\0 zeros', 'BINARY_DATA', [14]],
  ['<html>a page', 'HTML', [3, 3]],
  ['<html lang="en">no page yet', 'TEXT_ASCII', [0, 7]],
  ['<script>a()</script>', 'HTML', [3, 3, 3, 7]],
  [`${' '.repeat(1024)}<html>`, 'TEXT_ASCII', [0, 3, 3]],
  ['GIF89a<iframe>', 'GIF', [5, 3, 3]],
  ['Subject: a mail', 'MAIL', [4]],
  [`X: y\nFrom: ${'a'.repeat(1500)}\nContent-Type: b`, 'TEXT_ASCII', [4, 7]],
  ['junk %PDF-1.4', 'PDF', [10]],
  ['ID3 sound', 'IGNORED', []],
  ['short', 'TEXT_ASCII', []],
])('types file %#', (file, type, expected) => {
  expect(clamTypeOf(bytes(file))).toBe(type);
  expect(targets(bytes(file))).toEqual(expected);
});

test('normalises nothing for target types without signatures', () => {
  for (const file of ['plain words', `${' '.repeat(1024)}<html>`])
    expect(targets(bytes(file), (target) => target === 1)).toEqual([0]);
});

describe('a page', () => {
  test.each([
    ['<P  Class = "A  B">\n One\tTwo </P>', '<p class="a b">one two </p>', ' one two '],
    ["<a HREF='Http://X/&#65;'>B</a>", '<a href="http://x/a">b</a>', ' Http://X/A b '],
    ['a<!-- b > c -->d', 'ac -->d', 'a c -->d'],
    ['&lt;&#66 &euro;&foo;&#x3002;', '<B &#x20ac;&foo;.', ' '],
    ["<script>A = 'B  c';</script>D", '<script>a="bc";</script>d', ' d'],
    ['<img src="data:a;base64,QUJD">', '<img src="data">', ' '],
  ])('%j', (page, noComment, noTags) => {
    const normalised = normaliseHtml(bytes(page));
    expect([normalised.noComment.toString('latin1'), normalised.noTags.toString('latin1')]).toEqual([
      noComment,
      noTags,
    ]);
  });
});

describe('a script', () => {
  test.each([
    ['function F(X){var Y=X; /* c */ return Y+Z.X}', 'function n000(n001){var n002=n001;return n002+z.x}'],
    [`"A"+'\\x42'+c;unescape("%44%u0045");`, '"ab"+c;"de";'],
    ['eval("var A=1;");A;', 'var n000=1;n000;'],
    ['1.50;0.00001;4294967295;0x1F;', '1.5;1e-05;-1;0 x1f;'],
    [
      "function(p,a,c,k,e,d){}('0(1);',2,2,'Aa|bb'.split('|'),0,{});",
      'function(n000,n001,n002,n003,n004,n005){}(aa(bb););',
    ],
  ])('%j', (source, expected) => expect(script(source)).toBe(`<script>${expected}</script>`));

  test('loses nothing past the limit of tokens', () => {
    const long = 'a;'.repeat(300_000);
    expect(script(`${long}"B"+"c";`) === `<script>${long}"bc";</script>`).toBe(true);
    expect(script(`eval("${long}Last;")`)).toContain('last;');
  });
});

test('a macro is listed in lower case, apart from its strings', () => {
  const listing = listMacros([{ name: 'A', source: 'X  =\t"Ab  C" & _\r\nY\r\n' }]).toString();
  expect(listing).toContain('REM MODULENAME: A\n');
  expect(listing).toContain('#\nx = "Ab  C" & y\r\n');
});

describe('for any input', () => {
  test('normalised text is what the rule says', () => {
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 300, size: 'max' }), (array) => {
        const spaced = Buffer.from(array)
          .toString('latin1')
          .replace(/[\t-\r]/g, ' ');
        const expected = spaced.replace(/[^ -\x7f]/g, '').replace(/ +/g, ' ');
        expect(normaliseText(Buffer.from(array)).toString()).toBe(expected.toLowerCase());
      }),
    );
  });

  test.each([10, 200_000])(
    'a page of %i references that double in length fits, and outlasts the next page',
    (count) => {
      const { noComment, noTags } = normaliseHtml(bytes(`${'&pi;'.repeat(count)}A`));
      normaliseHtml(bytes('<b>another page</b>'));
      expect([noComment.equals(bytes(`${'&#x03c0;'.repeat(count)}a`)), noTags.toString()]).toEqual([true, ' a']);
    },
  );

  test('the output stays in proportion, and the input is left alone', () => {
    const pages = fc.oneof(
      joined(HTML_PIECES, 60),
      joined(SCRIPT_PIECES, 60).map((source) => `<script>${source}`),
    );
    const damaged = mutationsOf('<html><a href="x">&amp;<script>eval(unescape("a%3B"));dF("b%3C1")</script>');
    fc.assert(
      fc.property(fc.oneof(pages.map(bytes), damaged), (file) => {
        const before = Buffer.from(file);
        for (const buffer of buffersOf(file, 'HTML', () => true))
          expect(buffer.bytes.length).toBeLessThan(file.length * 16 + 100);
        expect(file).toEqual(before);
      }),
    );
  });
});
