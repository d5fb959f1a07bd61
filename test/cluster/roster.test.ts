import { expect, it } from 'vitest';
import { createLogger } from '../../src/base/log.js';
import { Roster } from '../../src/cluster/server/roster.js';

function site() {
  const roster = new Roster(1000, () => 0, createLogger('silent'));
  const hear = (id: string) =>
    roster.hear({ id, name: 'host', version: '1', threads: 1, state: 'ready', edition: 'e', scans: [] });
  return { roster, hear, listed: () => roster.list('e').map(({ id, state }) => `${id} ${state}`) };
}

it('does not list a worker as lost that was started again before it was missed', () => {
  const { roster, hear, listed } = site();
  hear('old');
  roster.age(600);
  hear('new');
  roster.age(600);
  expect(listed()).toEqual(['new ready']);
});

it('lists the loss of one of two workers that merely share a name', () => {
  const { roster, hear, listed } = site();
  for (const id of ['one', 'two', 'one']) hear(id);
  roster.age(600);
  hear('two');
  roster.age(600);
  expect(listed()).toEqual(['one lost', 'two ready']);
});
