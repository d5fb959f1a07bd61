import type { Content, NormalizedText, TextRange, TextStep, TextView } from 'sallyport/formats';
import { type CodeBehaviour, findCodeBehaviours, parseCodeBehaviours } from '#detection';
import { type Block, findMarkedBlocks } from './marked-blocks.js';
import { findUnmarkedBlocks } from './unmarked-blocks.js';

/** A block of code in one view of a text, with the dangerous things that it does. */
export interface CodeBlock extends Block {
  readonly view: TextView;
  readonly behaviours: CodeBehaviour[];
}

/** Views that only repeat part of their parent. */
const REPEATS: readonly (TextStep | undefined)[] = ['html-comment', 'hidden-element'];
/** Code that stands in a sentence is taken to reach this far past what gave it away. */
const MAX_TAIL_CHARS = 200;

function blocksIn(text: string): Block[] {
  const blocks: Block[] = [];
  let start = 0;
  const addUnmarked = (end: number): void => {
    if (end > start) for (const block of findUnmarkedBlocks(text, { start, end })) blocks.push(block);
  };
  for (const block of findMarkedBlocks(text)) {
    addUnmarked(block.start);
    blocks.push(block);
    start = block.end;
  }
  addUnmarked(text.length);
  return blocks;
}

function blockAround(view: TextView, { start, end }: TextRange, limit: number): CodeBlock {
  const tail = view.text.slice(end, Math.min(limit, end + MAX_TAIL_CHARS)).split('\n', 1)[0] as string;
  return { start, end: end + tail.length, form: 'unmarked', extension: 'txt', view, behaviours: [] };
}

/** Dangerous code outside every block, as in the middle of a sentence, becomes a block of its own. */
function assign(view: TextView, blocks: readonly Block[], behaviours: readonly CodeBehaviour[]): CodeBlock[] {
  const result: CodeBlock[] = [];
  let next = 0;
  const takeUpTo = (offset: number): void => {
    for (let block = blocks[next]; block && block.start <= offset; block = blocks[++next]) {
      const { start, end, form, extension } = block;
      result.push({ start, end, form, extension, view, behaviours: [] });
    }
  };
  for (const behaviour of behaviours) {
    takeUpTo(behaviour.start);
    if ((result.at(-1)?.end ?? 0) <= behaviour.start) {
      result.push(blockAround(view, behaviour, blocks[next]?.start ?? Infinity));
    }
    result.at(-1)?.behaviours.push(behaviour);
  }
  takeUpTo(Infinity);
  return result;
}

/** Code is read as it was written, except where escapes stand for its line breaks and quotes, as in JSON. */
function mainView({ type }: Content, { views, plain }: NormalizedText): TextView {
  const original = views[0] ?? plain;
  const isEscaped = type.id === 'json' || (type.family !== 'script' && !original.text.includes('\n'));
  return isEscaped ? plain : original;
}

/** The blocks of a text, then those that show only once a disguise is undone. */
export function extractCode(content: Content, normalized: NormalizedText): CodeBlock[] {
  const behavioursIn = (view: TextView): readonly CodeBehaviour[] =>
    view.kind === 'original' ? content.parse(parseCodeBehaviours) : findCodeBehaviours(view.text);
  const main = mainView(content, normalized);
  const { family, extensions } = content.type;
  const whole: Block = { start: 0, end: main.text.length, form: 'whole', extension: extensions[0] ?? 'txt' };
  const mainBehaviours = behavioursIn(main);
  const blocks = assign(main, family === 'script' ? [whole] : blocksIn(main.text), mainBehaviours);

  const placeOf = (view: TextView, behaviour: CodeBehaviour): string =>
    `${behaviour.id} ${behaviour.isInert} ${view.locate(behaviour).start}`;
  const seen = new Set(mainBehaviours.map((behaviour) => placeOf(main, behaviour)));
  for (const view of normalized.views) {
    if (view === main || view.kind === 'original' || REPEATS.includes(view.via.at(-1))) continue;
    const fresh = behavioursIn(view).filter(
      (it) => !seen.has(placeOf(view, it)) && (view.kind !== 'respelled' || view.stepsAt(it).length > 0),
    );
    for (const behaviour of fresh) seen.add(placeOf(view, behaviour));
    const isNewText = view.kind === 'decoded' || view.kind === 'hidden';
    for (const block of assign(view, isNewText ? blocksIn(view.text) : [], fresh)) blocks.push(block);
  }
  return blocks;
}
