import fc from 'fast-check';
import { createContent, parsePage } from 'sallyport/formats';
import { expect, it } from 'vitest';
import { RULES } from '../../plugins/markup/rules.js';
import { readPage } from '../../src/formats/markup/page.js';
import { zip } from '../support/archives.js';
import { MARKER, markerPaths, markerScanner, rulesOf } from '../support/marker.js';
import { mutationsOf } from '../support/mutations.js';

const scanner = await markerScanner(['markup', 'scripts', 'archives']);
const encoded = MARKER.toString('base64');
const html = (body: string) => `<!doctype html><html><body>${body}</body></html>`;
const svg = (body: string) => `<svg xmlns="http://www.w3.org/2000/svg">${body}</svg>`;
const saving = (data: string, name: string) =>
  html(`<script>const data = ${data};
    const link = document.createElement('a');
    link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))]));
    link.download = '${name}'; link.click();</script>`);

it.each(RULES)('$id agrees with its examples', ({ matches, examples }) => {
  expect(examples.found.filter((page) => !matches(page))).toEqual([]);
  expect(examples.passed.filter(matches)).toEqual([]);
});

it.each([
  ['a link', html(`<a href="data:application/octet-stream;base64,${encoded}">a</a>`)],
  ['a wrapped attribute', html(`<img src='data:;base64,${encoded.replace(/.{76}/g, '$&\r\n')}'>`)],
  ['entities', html(`<a href="d&#97;ta&colon;a/b;base64,${encoded}">a</a>`)],
  ['percent escapes', html(`<a href=data:,${MARKER.toString('hex').replace(/../g, '%$&')}>a</a>`)],
  ['a style', html(`<style>a { background: url(data:image/png;base64,${encoded}) }</style>`)],
  ['an SVG image', svg(`<image xlink:href="data:image/png;base64,${encoded}"/>`)],
  ['UTF-16', Buffer.from(`\ufeff${html(`<a href="data:;base64,${encoded}">`)}`, 'utf16le')],
])('takes a data: URI out of %s', async (_, page) => {
  expect(markerPaths(await scanner.file(page))).toEqual(['data-1']);
});

it('finds scripts in blocks, handlers and addresses, and skips data', () => {
  const page = html(
    '<SCRIPT a=">">one()</SCRIPT><script type="application/ld+json">{}</script><p onclick="two(&quot;)">' +
      '<a href="java&#9;script:three%28)"></a><script language=VBScript>four',
  );
  expect(parsePage(createContent(page)).scripts).toMatchObject([
    { source: 'one()' },
    { source: 'two(")' },
    { source: 'three()' },
    { language: 'vbscript' },
  ]);
});

it('finds a smuggled archive, also in pieces, and scans what it holds', async () => {
  const pieces = zip({ 'a.dat': MARKER })
    .toString('base64')
    .match(/.{1,20}/g);
  const result = await scanner.file(saving(`'${pieces?.join("' +\n '")}'`, 'invoice'));
  expect(rulesOf(result)).toContain('html-smuggling');
  expect(markerPaths(result)).toEqual(['scripts.js!/encoded-1!/a.dat']);
});

it('scans the data that a page saves, whatever it is', async () => {
  expect(markerPaths(await scanner.file(saving(`'${encoded}'`, 'a.dat')))).toEqual(['saved-1']);
});

it('allows a page that exports a table', async () => {
  expect((await scanner.file(saving('btoa(rows.join())', 'table.csv'))).safetyScore.threatLevel).toBe('Clean');
});

it('survives truncated and mutated pages', () => {
  const samples = [
    saving(`"${encoded}"`, 'a'),
    svg('<a href="data:,%41&#x41;" onload="a()"/><script><![CDATA[b()]]></script>'),
  ];
  fc.assert(
    fc.property(mutationsOf(...samples), (bytes) => {
      for (const { source } of parsePage(createContent(bytes)).scripts)
        expect(source.length).toBeLessThanOrEqual(bytes.length);
    }),
  );
});

it.each(['type="text/javascript" language="html"', 'contenttype="json"', 'type="" language="plain"'])(
  'reads a script with %s as a browser does',
  (attributes) => {
    expect(parsePage(createContent(html(`<script ${attributes}>one()</script>`))).scripts).toHaveLength(1);
  },
);

it.each([
  (data: string) => `<div id=p hidden>${data}</div>`,
  (data: string) => `<input id=p type=hidden value="${data}">`,
  (data: string) => `<script id=p type="text/plain">${data}</script>`,
])('finds an archive smuggled in an element (%#)', async (element) => {
  const result = await scanner.file(saving('p.value', 'a.zip') + element(zip({ 'a.dat': MARKER }).toString('base64')));
  expect(rulesOf(result)).toContain('html-smuggling');
  expect(markerPaths(result)).toEqual(['encoded-1!/a.dat']);
});

it('finds as much when it stops after the last cue as when it reads to the end', () => {
  const blank = fc.constantFrom('', ' ', '\n', '\t', '\x01', ' '.repeat(20));
  const spellings = (word: string) =>
    fc
      .tuple(
        ...[...word].map((letter) => {
          const code = letter.charCodeAt(0);
          const escaped = [`&#${code};`, `&#${'0'.repeat(12)}${code};`, `&#x${code.toString(16)};`, `\t${letter}`];
          return fc.oneof(
            { arbitrary: fc.constant(letter), weight: 6 },
            fc.constantFrom(letter.toUpperCase(), ...escaped),
          );
        }),
      )
      .map((letters) => letters.join(''));
  const address = fc
    .oneof(...['javascript:', 'vbscript:', 'data:'].map(spellings))
    .map((scheme) => `${scheme};base64,QUJD`);
  const value = fc.oneof(
    address,
    address.map((inner) => `a:url(${inner})`),
    fc.constant('go()'),
  );
  const attribute = fc
    .tuple(
      fc.constantFrom(' ', '/', ' a=""'),
      fc.constantFrom('href', 'onload', 'x:onload', 'srcdoc', 'style'),
      blank,
      blank,
      fc.constantFrom('"', "'", ''),
      blank,
      value,
    )
    .map(
      ([lead, name, before, after, quote, padding, text]) =>
        `<a${lead}${name}${before}=${after}${quote}${padding}${text}${quote}>`,
    );
  const piece = fc.oneof(
    attribute,
    address,
    fc.constantFrom(
      ...'<script> </script> <x:script> </x:script> <script/> <title> </title> <!-- --> <svg> </svg> </p> go()'.split(
        ' ',
      ),
      '<script src="a"></script>',
      '<script a="></script>">',
    ),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 6 }), fc.constantFrom(html, svg), (pieces, frame) => {
      const content = createContent(frame(`</p>${pieces.join('</b>')}`));
      expect(parsePage(content)).toEqual(readPage(content, () => Infinity));
    }),
    { numRuns: 5000 },
  );
});
