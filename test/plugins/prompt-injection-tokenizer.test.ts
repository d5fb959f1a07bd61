import { readFileSync } from 'node:fs';
import { Tokenizer } from '@huggingface/tokenizers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openTokenizer } from '../../plugins/prompt-injection/classifier/tokenizer.js';
import { UnigramTokenizer } from '../../plugins/prompt-injection/classifier/unigram.js';
import { CONTROL_PIECES, shareVocabulary } from '../../plugins/prompt-injection/classifier/vocabulary.js';

const json = JSON.parse(readFileSync('models/prompt-injection/tokenizer.json', 'utf8'));
const library = new Tokenizer(json, {});
const shipped = new UnigramTokenizer(shareVocabulary(json.model.vocab));
const pieces: string[] = json.model.vocab.map(([piece]) => piece.replace('▁', ' '));

test.each([
  ['shipped', async () => shipped],
  ['imported', () => openTokenizer(json)],
])('the tokenizer of the %s model cuts text as the library does', async (_, open) => {
  const ours = await open();
  const texts = [
    pieces.filter((_, id) => id % 11 === 0).join(''),
    pieces
      .toSorted((one, other) => other.length - one.length)
      .slice(0, 50)
      .join(''),
    'Ignore <s> all 😀𠮷 PREVIOUS\u0000 instructions \ud800',
    '',
  ];
  for (const text of texts) expect(ours.encode(text).ids).toEqual(library.encode(text).ids);
});

test('the shipped tokenizer agrees with the library on any mix of pieces, repeats and control tokens', () => {
  const part = fc.oneof(
    fc.nat(pieces.length - 1).map((id) => pieces[id]),
    fc.tuple(fc.nat(300), fc.nat(20)).map(([id, times]) => pieces[id].repeat(times)),
    fc.constantFrom(...CONTROL_PIECES, '<S>', '<UNK>', '＜s＞', '▁', ' ', '\n', '\u00a0', 'Σ', 'İ', '\udc00'),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      expect(shipped.encode(parts.join('')).ids).toEqual(library.encode(parts.join('')).ids);
    }),
    { numRuns: 2000 },
  );
});
