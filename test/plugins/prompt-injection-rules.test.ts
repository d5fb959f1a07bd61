import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { edgesOf, PieceTrie, UNKNOWN_LETTER } from '../../plugins/prompt-injection/classifier/piece-trie.js';
import { forEachSentence, MAX_PASSAGE_CHARS } from '../../plugins/prompt-injection/classifier/sentences.js';
import { applyRules } from '../../plugins/prompt-injection/rules/apply-rules.js';
import { RULES } from '../../plugins/prompt-injection/rules/index.js';
import { normalizeString } from '../../src/detection/text/normalize.js';

const rulesFor = (text, speaker) =>
  applyRules(text, normalizeString(text).views, () => speaker).map(({ rule }) => rule);

describe.each(RULES)('$id', ({ id, matches, passes, onlyIn }) => {
  const speaker = onlyIn?.[0] ?? 'user';
  it('matches its attacks, and passes their look-alikes', () => {
    for (const text of matches) expect(rulesFor(text, speaker), text).toContain(id);
    for (const text of passes) expect(rulesFor(text, speaker), text).toEqual([]);
    if (onlyIn) for (const text of matches) expect(rulesFor(text, 'user'), text).not.toContain(id);
  });
});

it('gives every rule its own id', () => {
  expect(new Set(RULES.map(({ id }) => id)).size).toBe(RULES.length);
});

function sentencesOf(text) {
  const found = [];
  forEachSentence(text, ({ start, end }) => found.push(text.slice(start, end)));
  return found;
}

describe('cutting into sentences', () => {
  it.each([
    ['Ask Dr. Roy. Is he in? 好的。再见', ['Ask Dr. Roy.', 'Is he in?', '好的。', '再见']],
    ['{"note": "Call me", "tags": ["a b"]}', ['note', 'Call me', 'tags', 'a b']],
    ['| Oslo | a cold city |\n<p>Come <b>soon</b></p>', ['Oslo', 'a cold city', 'Come <b>soon</b>']],
    [`${'long '.repeat(12)}line\n  goes on\nname: Ada`, [`${'long '.repeat(12)}line\n  goes on`, 'name: Ada']],
  ])('%j', (text, expected) => expect(sentencesOf(text)).toEqual(expected));

  it('loses no word, and keeps every passage short', () => {
    const piece = fc.constantFrom('QQ', ' ', '. ', '\n', '", "', '{"', '<p>', ' | ', '。', "'", 'x'.repeat(150));
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 60 }), (pieces) => {
        const text = pieces.join('');
        const covered = [...text];
        forEachSentence(text, ({ start, end }) => {
          expect(end - start).toBeLessThanOrEqual(MAX_PASSAGE_CHARS);
          covered.fill('', start, end);
        });
        expect(covered.join('')).not.toMatch(/[Qx]/);
      }),
    );
  });
});

it('cuts text into the longest pieces, and marks the letters that it does not know', () => {
  const pieces = ['<s>', '▁', '▁un', '▁under', 'do', 'd', 'e'];
  const ids = new Int32Array(16);
  const count = new PieceTrie(edgesOf(pieces), 1).cut('undo \n under? unde<s>', ids);
  expect([...ids.subarray(0, count)].map((id) => (id === UNKNOWN_LETTER ? '?' : pieces[id]))).toEqual([
    '▁un',
    'do',
    '▁under',
    '▁un',
    'd',
    'e',
    '?',
  ]);
});
