import type { Child } from 'sallyport/plugin';
import { typesOfExtension } from '#formats';
import type { CodeBlock } from './extract-code.js';

/** Later blocks, and all inline ones, travel together: a child costs a round of every engine. */
const MAX_SEPARATE_BLOCKS = 32;

export const labelOf = (block: CodeBlock, index: number): string => `block-${index + 1}.${block.extension}`;

const declared = (extension: string): Omit<Child, 'name' | 'content'> => ({
  role: 'code',
  type: typesOfExtension(extension)[0]?.id,
  origin: 'code-block',
});

/** What the other engines should see. */
export function* childrenOf(blocks: readonly CodeBlock[]): Generator<Child> {
  const gathered = new Map<string, { first: number; codes: string[] }>();
  let separate = 0;
  for (const [index, block] of blocks.entries()) {
    if (block.form === 'whole') continue;
    const code = block.view.text.slice(block.start, block.end);
    if (block.form !== 'inline' && separate++ < MAX_SEPARATE_BLOCKS) {
      yield { name: labelOf(block, index), content: code, ...declared(block.extension) };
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
      ...declared(extension),
    };
  }
}
