import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { invalid } from '../../base/errors.js';
import { isRecord } from '../json-value.js';
import { compileFields, entityField, orNothing, renderedText, valueField } from './fields.js';
import { defineNode } from './node-type.js';

const OUTCOMES = ['changed', 'unchanged', 'conflict'] as const;

type Table = Record<string, unknown>;

interface Change {
  readonly outcome: (typeof OUTCOMES)[number];
  readonly previous: Table;
  readonly state: Table;
}

const table = z.record(z.string(), z.unknown(), 'must come to an object');
const rendered = z.object({
  entity: renderedText,
  changes: orNothing(table),
  increment: orNothing(z.record(z.string(), z.number('must come to a number'), 'must come to an object')),
  expect: orNothing(table),
});

/** An absent key is null. */
const valueIn = (state: Table, key: string): unknown => (Object.hasOwn(state, key) ? state[key] : null);

const holds = (state: Table, values: Table): boolean =>
  Object.entries(values).every(([key, value]) => isDeepStrictEqual(valueIn(state, key), value));

function sumsOf(state: Table, increment: Record<string, number>): Table {
  const sums = Object.entries(increment).map(([key, amount]) => {
    const value = valueIn(state, key) ?? 0;
    if (typeof value !== 'number') throw invalid(`increment: the state's ${JSON.stringify(key)} is not a number`);
    return [key, value + amount];
  });
  return Object.fromEntries(sums);
}

export const stateChangeNode = defineNode({
  type: 'state.change',
  category: 'devices',
  summary: "Reads and changes an entity's state in one step, so that runs side by side cannot race.",
  kind: 'internal',
  config: z
    .strictObject({
      entity: entityField,
      changes: valueField.optional().describe('Keys to set.'),
      increment: valueField.optional().describe('Amounts to add, by key.'),
      expect: valueField.optional().describe('Values that the state must hold, or nothing is changed.'),
    })
    .refine(({ changes, increment }) => changes !== undefined || increment !== undefined, {
      path: ['changes'],
      message: 'give changes or increment',
    }),
  branches: OUTCOMES,
  branchOf: (output) => (output as Change).outcome,
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    // A template drops a key whose expression gives nothing. Here that means "still absent", not "anything".
    const absent = Object.fromEntries(
      Object.keys(isRecord(config.expect) ? config.expect : {}).map((key) => [key, null]),
    );
    return async (step) => {
      const { entity, changes, increment = {}, expect } = await fieldsOf(step);
      const { devices } = step.services;
      return step.once((): Change => {
        const previous = devices.readState(step.account.id, entity);
        if (!holds(previous, { ...absent, ...expect })) return { outcome: 'conflict', previous, state: previous };
        const values = { ...changes, ...sumsOf(previous, increment) };
        if (holds(previous, values)) return { outcome: 'unchanged', previous, state: previous };
        return { outcome: 'changed', previous, state: devices.inWrite.mergeState(step.origin, entity, values) };
      });
    };
  },
});
