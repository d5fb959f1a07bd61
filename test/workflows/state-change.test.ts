import { expect, it } from 'vitest';
import {
  chain,
  define,
  device,
  edges,
  endedRuns,
  node,
  run,
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

const { admin } = await workflowServer();
const entity = '{{ input.entity.id }}';

/** Ten readings at once, each of which starts the workflow. */
async function race(definition: object) {
  const account = await admin.newAccount();
  const id = await define(account, { ...definition, exposed: true, tags: ['go'] });
  const sensor = await device(account);
  await sensor.publishAll(times(10, Number), ['go']);
  const runs = await endedRuns(account, id, 10);
  return { runs, state: (await sensor.client.get('/api/entities/status-table')).body.statusTable };
}

it('lets one of ten runs set a flag, and counts them all', async () => {
  const { runs, state } = await race({
    nodes: [
      node('count', 'state.change', { entity, increment: { seen: 1 } }),
      node('flag', 'state.change', { entity, changes: { told: true } }),
      transform('tell', '"told"'),
    ],
    edges: edges('count>flag', 'flag>tell:changed'),
  });
  expect(runs.filter(({ output }) => output === 'told')).toHaveLength(1);
  expect(state).toEqual({ seen: 10, told: true });
});

it('loses no update when a conflict leads back to the read, also of a key that is absent', async () => {
  const { state } = await race({
    nodes: [
      node('read', 'state.get', { entity }),
      node('write', 'state.change', {
        entity,
        expect: { log: '{{ steps.read.log }}' },
        changes: { log: '{{ steps.read.log & input.data }}' },
      }),
    ],
    edges: edges('read>write', 'write>read:conflict'),
  });
  expect([...state.log].sort().join('')).toBe('0123456789');
});

it('fails on adding to what is no number', async () => {
  const sensor = await device(admin);
  await sensor.publish({ n: 'many' }, [], 'state_new');
  const { error } = await run(admin, chain(node('add', 'state.change', { entity: sensor.name, increment: { n: 1 } })));
  expect(error).toContain('"n" is not a number');
});
