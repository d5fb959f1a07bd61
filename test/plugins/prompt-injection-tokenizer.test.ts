import { readFileSync } from 'node:fs';
import { Tokenizer } from '@huggingface/tokenizers';
import { expect, test } from 'vitest';
import { openTokenizer } from '../../plugins/prompt-injection/classifier/tokenizer.js';

test('the tokenizer cuts text as the library does with its own trie', async () => {
  const json = JSON.parse(readFileSync('models/prompt-injection/tokenizer.json', 'utf8'));
  const [ours, library] = [await openTokenizer(json), new Tokenizer(json, {})];
  const pieces: string[] = json.model.vocab.map(([piece]) => piece.replace('▁', ' '));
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
