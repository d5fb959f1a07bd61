import { z } from 'zod';
import { messageOf } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { JsonValue } from '../json-value.js';
import { DEFAULT_LOOP_ITEMS, MAX_LOOP_CONCURRENCY, MAX_LOOP_ITEMS, MAX_STEP_OUTPUT_BYTES } from '../limits.js';
import { edgeSchema, nodeSchema } from '../model/definition.js';
import { expressionField } from './fields.js';
import { defineNode, type Step } from './node-type.js';

/** JSONata gives a list of one as that one, and an empty list as nothing. */
function listOf(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  return value === undefined || value === null ? [] : [value];
}

/** The first failure stops the other iterations. */
async function forEachIndex(
  step: Step,
  count: number,
  concurrency: number,
  work: (index: number) => Promise<void>,
): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count && !step.stop.reason) {
      const index = next++;
      await work(index).catch((error: unknown) => step.stop.stop(new Error(`At item ${index}: ${messageOf(error)}`)));
    }
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
  step.stop.throwIfStopped();
}

export const forEachNode = defineNode({
  type: 'forEach',
  category: 'flow',
  summary: 'Runs a body of nodes for each item of a list, and gives the list of their outputs.',
  kind: 'waiting',
  isRetryable: false,
  config: z.strictObject({
    items: expressionField.describe('The list. The body sees `item` and `index`.'),
    nodes: z.array(nodeSchema).min(1).describe('The body.'),
    edges: z.array(edgeSchema).default([]),
    concurrency: z.int().min(1).default(1).describe(`Capped at ${MAX_LOOP_CONCURRENCY}.`),
    maxItems: z
      .int()
      .min(1)
      .default(DEFAULT_LOOP_ITEMS)
      .describe(`A longer list is truncated. Capped at ${MAX_LOOP_ITEMS}.`),
    collect: z.boolean().default(true).describe('False gives `{count}` in place of the outputs.'),
  }),
  compile(config, compiler) {
    const expression = compiler.expression('items', config.items);
    const body = compiler.body(config.nodes, config.edges);
    const concurrency = compiler.cap('concurrency', config.concurrency, MAX_LOOP_CONCURRENCY);
    const maxItems = compiler.cap('maxItems', config.maxItems, MAX_LOOP_ITEMS);

    /** The list is kept, since the expression might give another after a restart. */
    const itemsOf = async (step: Step): Promise<unknown[]> => {
      if (step.memo === undefined) {
        const all = listOf(await step.evaluate(expression));
        if (all.length > maxItems) step.notice(`the list of ${all.length} items was truncated to ${maxItems}.`);
        step.keep(all.slice(0, maxItems));
      }
      return step.memo as unknown[];
    };

    return async (step) => {
      const items = await itemsOf(step);
      const outputs: string[] = new Array(config.collect ? items.length : 0);
      let chars = 0;
      await forEachIndex(step, items.length, concurrency, async (index) => {
        const { text } = await step.runBody(body, items[index], index);
        if (!config.collect) return;
        outputs[index] = text;
        chars += text.length;
        if (chars <= MAX_STEP_OUTPUT_BYTES) return;
        throw new Error(
          `The outputs are larger than the limit of ${MAX_STEP_OUTPUT_BYTES / MB} MB. Set collect to false.`,
        );
      });
      return config.collect ? new JsonValue(`[${outputs.join()}]`) : { count: items.length };
    };
  },
});
