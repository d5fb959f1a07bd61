import { expect, it } from 'vitest';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../src/base/units.js';
import { newFleet } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const STATE = '/api/entities/status-table';
const [BEFORE_IT_EXISTED, FUTURE] = [-DAY_MS / SECOND_MS, DAY_MS / SECOND_MS];

/** Each write is what it does, its data, and its timestamp in seconds after the entity was made. */
type Write = ['update' | 'new' | 'admin', object, number?];

it.each<[string, Write[], object]>([
  [
    'an older update yields, key by key',
    [
      ['update', { a: 2 }, 20],
      ['update', { a: 1, b: 1 }, 10],
    ],
    { a: 2, b: 1 },
  ],
  [
    'an unchanged value is newer too',
    [
      ['update', { a: 1 }, 10],
      ['update', { a: 1 }, 30],
      ['update', { a: 2 }, 20],
    ],
    { a: 1 },
  ],
  [
    'equal times go by arrival',
    [
      ['update', { a: 1 }, 10],
      ['update', { a: 2 }, 10],
    ],
    { a: 2 },
  ],
  [
    'an older replacement keeps newer keys',
    [
      ['update', { old: 1 }, 5],
      ['update', { a: 2 }, 20],
      ['new', { a: 1, b: 1 }, 10],
    ],
    { a: 2, b: 1 },
  ],
  [
    'what a newer replacement left out stays out',
    [
      ['new', { a: 2 }, 20],
      ['update', { b: 1 }, 10],
      ['new', { c: 1 }, 15],
    ],
    { a: 2 },
  ],
  [
    'no timestamp always applies',
    [
      ['update', { a: 1 }, 20],
      ['update', { a: 2 }],
    ],
    { a: 2 },
  ],
  [
    'no timestamp holds nothing back',
    [
      ['update', { a: 1 }],
      ['admin', { b: 1 }],
      ['update', { a: 2, b: 2 }, 10],
    ],
    { a: 2, b: 2 },
  ],
  [
    "a stale message does not undo another's write",
    [
      ['update', { a: 2 }, 20],
      ['admin', { a: 3 }],
      ['update', { a: 1 }, 10],
    ],
    { a: 3 },
  ],
  [
    'a clock that was reset counts as none',
    [
      ['update', { a: 1 }, 20],
      ['update', { a: 2 }, BEFORE_IT_EXISTED],
    ],
    { a: 2 },
  ],
  [
    'the future counts as the arrival',
    [
      ['update', { a: 1, b: 1 }, FUTURE],
      ['update', { a: 2 }, 10],
      ['update', { b: 2 }, FUTURE - 1],
    ],
    { a: 1, b: 2 },
  ],
  [
    'the future freezes nothing',
    [
      ['new', { a: 1 }, FUTURE],
      ['update', { a: 2 }, 90],
    ],
    { a: 2 },
  ],
])('%s', async (_name, writes, expected) => {
  const { admin, a } = await newFleet(server.admin);
  const made = server.appliance.clock();
  for (const [type, data, seconds] of writes) {
    server.advance(MINUTE_MS);
    const timestamp = seconds && new Date(made + seconds * SECOND_MS).toISOString();
    const answer = await (type === 'admin'
      ? admin.patch(`/api/entities/${a.entity.id}/status-table`, data)
      : a.message({ msg_type: `state_${type}`, data, timestamp }));
    expect(answer.status).toBe(200);
  }
  expect((await a.get(STATE)).body.statusTable).toEqual(expected);
});
