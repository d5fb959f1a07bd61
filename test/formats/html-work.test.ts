import fc from 'fast-check';
import { defaultTreeAdapter, Parser } from 'parse5';
import { expect, it } from 'vitest';
import { isSurelyWhole, mostWorkFor } from '../../src/formats/markup/html-work.js';

function workFor(markup: string) {
  const work = { elements: 0, depth: 0 };
  const onItemPush = () => {
    work.elements++;
    work.depth = Math.max(work.depth, parser.openElements.stackTop);
  };
  const parser = new Parser({ treeAdapter: { ...defaultTreeAdapter, onItemPush } });
  parser.tokenizer.write(markup, true);
  return work;
}

it('bounds the elements that a page opens', () => {
  const name = fc.constantFrom(...'a b B i nobr span p div li td tr col table template svg title select br'.split(' '));
  const piece = fc.oneof(
    name.map((it) => `<${it}>`),
    name.map((it) => `<${it} id="#">`),
    name.map((it) => `<${it} id=#>`),
    name.map((it) => `</${it}>`),
    name.map((it) => `<${it} id="#">x</${it}>`),
    name.map((it) => `<${it} id="#"><!--</${it}>-->`),
    fc.constantFrom('x', '<!--', '-->', '<p title="', '">', '<p>x</p>', '<div>'.repeat(9)),
  );
  const stretch = fc.tuple(fc.array(piece, { minLength: 1, maxLength: 5 }), fc.constantFrom(1, 60));
  fc.assert(
    fc.property(fc.array(stretch, { maxLength: 4 }), (stretches) => {
      let id = 0;
      const written = stretches.map(([pieces, times]) => pieces.join('').repeat(times)).join('');
      const page = written.replaceAll('#', () => String(id++));
      const [work, most] = [workFor(page), mostWorkFor(page)];
      expect(work.elements).toBeLessThanOrEqual(most.elements);
      expect(work.depth).toBeLessThanOrEqual(most.depth);
    }),
    { numRuns: 500 },
  );
});

it('is sure of a long manual, and of no page past a limit', () => {
  const row = '<p>See <a href="#a"><code><span class="k">it</span></code></a>.</p>\n';
  expect(isSurelyWhole(row.repeat(3000))).toBe(true);
  expect(isSurelyWhole('<div>'.repeat(250_000))).toBe(false);
  expect(isSurelyWhole('<i>'.repeat(20_000) + '</x>'.repeat(20_000))).toBe(false);
  expect(isSurelyWhole('<div>'.repeat(20_000) + '</x>'.repeat(20_000))).toBe(false);
});
