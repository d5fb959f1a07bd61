import { readSplitTexts } from '../../formats/agent/json-values.js';
import type { TextView } from './text-view.js';
import { ViewBuilder } from './view-builder.js';

/** What a model's streamed response says, since a chunk may end in the middle of a key or a command. */
export function joinStreams(view: TextView): TextView | undefined {
  const builder = new ViewBuilder(view);
  for (const fragments of readSplitTexts(view.text)) {
    // Streaming disguises nothing, so the step is given to an empty piece and `stepsAt` never names it.
    builder.addPassage('', fragments[0]?.start ?? 0, fragments[0]?.start ?? 0, 'stream-chunks');
    for (const { text, start, end } of fragments) builder.add(text, start + 1, end - 1);
  }
  return builder.finish('plain');
}
