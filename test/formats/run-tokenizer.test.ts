import fc from 'fast-check';
import { Parser, Tokenizer } from 'parse5';
import { expect, it } from 'vitest';
import { RunTokenizer } from '../../src/formats/markup/run-tokenizer.js';

/** The tokens with their places, with neighbouring texts joined. The tree builder switches the tokeniser's modes. */
function tokensOf(Class: typeof Tokenizer, markup: string) {
  const tokens: unknown[] = [];
  const parser = new Parser();
  const names = ['onStartTag', 'onEndTag', 'onComment', 'onDoctype', 'onCharacter', 'onWhitespaceCharacter'];
  const watch = (name: string) => (token) => {
    if (token.chars === undefined)
      tokens.push([JSON.stringify(token), tokenizer.preprocessor.offset, parser.openElements.stackTop]);
    else tokens.push((typeof tokens.at(-1) === 'string' ? tokens.pop() : '') + token.chars);
    parser[name](token);
  };
  const handler = Object.fromEntries([...names, 'onNullCharacter', 'onEof'].map((name) => [name, watch(name)]));
  const tokenizer = new Class({}, handler);
  parser.tokenizer = tokenizer;
  tokenizer.write(markup, true);
  return tokens;
}

it("gives the tokens of parse5's own", () => {
  const name = fc.constantFrom(...'a B p h1 pre script style title textarea table td svg select plaintext'.split(' '));
  const character = fc.constantFrom(...' \t\n\r\f\0\x01<>/="\'&-;é😀\ud83d', '\r\n', '&amp;', '&lt', 'two words');
  const text = fc.array(character, { maxLength: 4 }).map((characters) => characters.join(''));
  const attribute = fc.oneof(
    fc.constantFrom(' a="1"', '\na="<2>"', ' x:b=""', ' C="3"', ' d', ' /', ' '),
    text.map((value) => ` e="f${value}g"`),
    text.map((value) => ` h='i${value}j'`),
  );
  const piece = fc.oneof(
    text,
    fc.tuple(name, fc.array(attribute, { maxLength: 3 })).map(([it, rest]) => `<${it}${rest.join('')}>`),
    name.map((it) => `</${it}>`),
    fc.constantFrom('<!-- a', '-->', '<![CDATA[', ']]>', '<!doctype html>', '</p a="1"/>'),
  );
  // parse5 drops what it has read once that is 64 KB.
  const lead = fc.oneof({ weight: 40, arbitrary: fc.constant(0) }, fc.integer({ min: 65_500, max: 65_540 }));
  fc.assert(
    fc.property(lead, fc.array(piece, { maxLength: 24, size: 'max' }), (length, pieces) => {
      const markup = 'a'.repeat(length) + pieces.join('');
      expect(tokensOf(RunTokenizer, markup)).toEqual(tokensOf(Tokenizer, markup));
    }),
    { numRuns: 3000 },
  );
});
