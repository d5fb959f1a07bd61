import type { NormalizedText } from 'sallyport/formats';
import type { Child } from 'sallyport/plugin';
import type { CodeBlock } from './extract-code.js';

/** Later blocks, and all inline ones, travel together: a child costs a round of every engine. */
const MAX_SEPARATE_BLOCKS = 32;
/** Decoded text shorter than this is a word or an id, in which no signature would match. */
const MIN_DECODED_CHARS = 32;

export const labelOf = (block: CodeBlock, index: number): string => `block-${index + 1}.${block.extension}`;

/** What the other engines should see: the blocks, text that was encoded, and encoded files. */
export function* childrenOf(blocks: readonly CodeBlock[], { views, files }: NormalizedText): Generator<Child> {
  const gathered = new Map<string, { first: number; codes: string[] }>();
  let separate = 0;
  for (const [index, block] of blocks.entries()) {
    if (block.form === 'whole') continue;
    const code = block.view.text.slice(block.start, block.end);
    if (block.form !== 'inline' && separate++ < MAX_SEPARATE_BLOCKS) {
      yield { name: labelOf(block, index), content: code, role: 'code' };
      continue;
    }
    const group = gathered.get(block.extension) ?? { first: index + 1, codes: [] };
    group.codes.push(code);
    gathered.set(block.extension, group);
  }
  for (const [extension, { first, codes }] of gathered) {
    yield {
      name: `block-${first}${codes.length > 1 ? '-and-more' : ''}.${extension}`,
      content: codes.join('\n\n'),
      role: 'code',
    };
  }
  const decoded = views.filter(({ kind, text }) => kind === 'decoded' && text.length >= MIN_DECODED_CHARS);
  for (const [index, { text }] of decoded.entries()) {
    yield { name: `decoded-${index + 1}.txt`, content: text, role: 'code' };
  }
  for (const [index, { bytes, type }] of files.entries()) {
    yield { name: `embedded-${index + 1}.${type.extensions[0] ?? 'bin'}`, content: bytes };
  }
}
