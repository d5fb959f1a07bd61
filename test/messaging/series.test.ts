import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isoFormatter } from '../../src/base/clock.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/base/units.js';
import { PRUNABLE_MESSAGES } from '../../src/messaging/schema.js';
import { fromSchema, toSchema } from '../../src/messaging/time-range.js';
import { prune } from '../../src/store/prune.js';
import { dataOf, newDevice, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';
import { times } from '../support/workflows.js';

const server = await testServer({ engines: [] });
const START = Date.UTC(2024, 2, 5);
const iso = (time: number) => new Date(time).toISOString();
const at = (time: number, data: unknown, tags: string[] = []) =>
  publish(data, { timestamp: iso(time), context: { tags } });

async function fleet(operator = server.admin) {
  const { admin, a, b } = await newFleet(operator);
  const get = (query: Record<string, unknown>, client = admin) =>
    client.get(`/api/entities/${a.entity.id}/series?${new URLSearchParams(query as never)}`);
  const points = async (query: Record<string, unknown>, client = admin) =>
    (await get(query, client)).body.points as any[];
  return { admin, a, b, get, points };
}

it("sums up a device's own readings by their time, and leaves empty steps out", async () => {
  const { a, b, get } = await fleet();
  const temp = (seconds: number, temp: number) => at(START + seconds * 1000, { motor: { temp } });
  await a.batch([temp(185, -4), temp(0, 10), temp(59.999, 30), temp(10, 50), temp(-1, 99), temp(301, 99)]);
  await b.message({ ...temp(1, 99), dest: 'a' });
  await a.message({ ...temp(1, 99), msg_type: 'state_update' });
  expect((await get({ field: 'motor.temp', from: iso(START), to: iso(START + 300_000), step: 60 })).body).toEqual({
    points: [
      { time: iso(START), min: 10, max: 50, avg: 30, count: 3 },
      { time: iso(START + 180_000), min: -4, max: -4, avg: -4, count: 1 },
    ],
  });
});

it('charts the last day by default, and a wrong clock at the time of arrival', async () => {
  const { a, points } = await fleet();
  const now = server.appliance.clock();
  const sent = [now - 25 * HOUR_MS, now - 23 * HOUR_MS, now + MINUTE_MS, 5000, Date.UTC(2000, 0, 2), now + DAY_MS];
  await a.batch(sent.map((time) => at(time, { t: 1 })));
  const found = await points({ field: 't', from: '', to: '', step: '' });
  expect(found.map(({ count }) => count)).toEqual([1, 3, 1]);
  expect(found[0].time).toBe(iso(Math.floor(sent[1]! / MINUTE_MS) * MINUTE_MS));
});

it('answers a series of many pages in order', async () => {
  const { a, points } = await fleet((await testServer({ engines: [] })).admin);
  for (const first of times(11, (index) => (10 - index) * 1000)) {
    await a.batch(times(1000, (index) => at(START + (first + index) * 1000, { n: first + index })));
  }
  const found = await points({ field: 'n', from: iso(START), to: iso(START + DAY_MS), step: 1 });
  expect(found.map(({ avg }) => avg)).toEqual(times(11_000, (index) => index));
});

it('finds numbers however they are sent', async () => {
  const { admin, a, points } = await fleet();
  const odd = `it's "x"`;
  const data = { 'a.b': 1, a: { b: 9, 'c.d': 2 }, [odd]: 3, text: ' -4.5 ', on: true, list: [6, { x: 7 }] };
  await a.batch([publish({ ...data, none: null, word: 'hot', blank: '', hex: '0x10' }), at(0, 8, ['hall/temp'])]);
  const { fields } = (await admin.get(`/api/entities/${a.entity.id}/fields`)).body;
  const found = await Promise.all(fields.map(async (field: string) => [field, (await points({ field }))[0].avg]));
  const expected = { 'a.b': 1, 'a.c.d': 2, [odd]: 3, text: -4.5, on: 1, 'list.0': 6, 'list.1.x': 7 };
  expect(Object.fromEntries(found)).toEqual({ ...expected, value: 8, 'hall/temp': 8 });
  expect(await points({ field: 'none' })).toEqual([]);
});

describe('packed readings', () => {
  const padding = 'x'.repeat(10_000);
  const blocksOf = ({ appliance }: typeof server) => appliance.store.count('SELECT count(*) FROM series_blocks');

  it('give the same points as the messages, also those stored before a start, and go with them', async () => {
    const first = await testServer({ engines: [] });
    first.appliance.messaging.packing.stop();
    const { admin, a, points } = await fleet(first.admin);
    const reading = (n: number) => at(START + ((n * 7919) % 7000) * 1000, n % 5 ? { n } : { n, rare: -n });
    for (let batch = 0; batch < 7; batch++) {
      if (batch === 3) first.advance(DAY_MS);
      await a.batch(times(1000, (n) => reading(batch * 1000 + n)));
    }
    const queries = ['n', 'rare'].map((field) => ({ field, from: START + 500, to: START + 6_000_000, step: 70 }));
    const unpacked = await Promise.all(queries.map((query) => points(query)));
    expect([blocksOf(first), unpacked[0]!.reduce((sum, { count }) => sum + count, 0)]).toEqual([0, 6000]);
    await first.stop();

    const second = await testServer({ engines: [], dataDir: first.dataDir, startsLaterMs: DAY_MS });
    const { messaging, store, clock } = second.appliance;
    const client = second.admin.as(admin.key!);
    await messaging.packing.run();
    expect(blocksOf(second)).toBe(3);
    expect(await Promise.all(queries.map((query) => points(query, client)))).toEqual(unpacked);

    await prune(store, PRUNABLE_MESSAGES[0]!, clock() - HOUR_MS, clock());
    expect(blocksOf(second)).toBe(1);
    const left = await points({ field: 'n', from: START, step: 1e6 }, client);
    expect(left).toMatchObject([{ min: 3000, max: 6999, count: 4000 }]);
    await second.admin.delete(`/api/accounts/${admin.accountId}`);
    expect(store.count('SELECT count(*) FROM series_columns')).toBe(0);
  });

  it('leave no field out when there are very many', async () => {
    const { a, points } = await fleet();
    const keys = (n: number) => Object.fromEntries(times(10, (key) => [`k${n}-${key}`, n]));
    await a.batch(times(150, (n) => publish({ ...keys(n), '\ud800': 1, '\ud801': 1, padding })));
    await server.appliance.messaging.packing.run();
    expect(blocksOf(server)).toBe(1);
    for (const n of [0, 80, 149]) expect(await points({ field: `k${n}-3` })).toMatchObject([{ avg: n, count: 1 }]);
  });
});

describe('a time', () => {
  it.each([
    '2024-03-05T12:30:00Z',
    '2024-03-05T12:30',
    ' 2024-03-05 12:30:00 ',
    '2024-03-05 12:30:00 UTC',
    '2024-03-05t14:30:00.000+02:00',
    '2024-03-05T14:30:00 02:00',
    '2024-03-05 14:30:00  0200',
    '2024-03-05 07:30:00 -05:00',
    '1709641800',
    '1709641800.0',
    1709641800000,
  ])('may be written %j', (text) => {
    expect([fromSchema.parse(text), toSchema.parse(text)]).toEqual(times(2, () => Date.UTC(2024, 2, 5, 12, 30)));
  });

  it('is written as Date writes it', () => {
    const format = isoFormatter();
    const starts = fc.integer({ min: -1e13, max: 3e14 });
    fc.assert(
      fc.property(starts, fc.nat(HOUR_MS), (time, later) => {
        expect([format(time), format(time + later)]).toEqual([iso(time), iso(time + later)]);
      }),
    );
  });

  it('is the same in every form', () => {
    fc.assert(
      fc.property(fc.integer({ min: 1e9, max: 9e9 }), (seconds) => {
        const text = iso(seconds * 1000);
        const forms = [
          seconds,
          `${seconds}000`,
          text,
          text.replace('T', ' ').slice(0, 19),
          text.replace('Z', ' 00:00'),
        ];
        expect(forms.map((form) => fromSchema.parse(form))).toEqual(forms.map(() => seconds * 1000));
      }),
    );
  });

  it.each([
    [{ from: '05/03/2024' }, 'from: must be a date'],
    [{ from: '20240305' }, 'from: must be a date'],
    [{ to: '2024-02-30' }, 'to: must be a date'],
    [{ from: '2024-03-06', to: '2024-03-05' }, 'from: must not be after'],
    [{ step: '5m' }, 'step: must be a number of seconds'],
    [{ step: 0 }, 'step: must be a number of seconds'],
    [{ field: '' }, 'field'],
  ])('or a step is refused in %j', async (query, problem) => {
    const { status, body } = await (await fleet()).get({ field: 't', ...query });
    expect([status, body.message]).toEqual([400, expect.stringContaining(problem)]);
  });
});

it('exports several series, with names as text and values as numbers', async () => {
  const { admin, a } = await fleet();
  const odd = await newDevice(admin, '=1+1');
  await a.message(at(START, { t: -1.5, '@u': 2 }));
  await odd.message(at(START + HOUR_MS, { t: 3 }));
  const query = `entity=a&entity=${odd.entity.id}&field=t&field=@u&from=2024-03-05&to=2024-03-05`;
  expect(parse((await admin.get(`/api/series/export?${query}`)).text)).toEqual([
    ['entity', 'field', 'time', 'min', 'max', 'avg', 'count'],
    ['a', 't', iso(START), '-1.5', '-1.5', '-1.5', '1'],
    ['a', "'@u", iso(START), '2', '2', '2', '1'],
    ["'=1+1", 't', iso(START + HOUR_MS), '3', '3', '3', '1'],
  ]);
});

it('exports the messages of a time and of some tags', async () => {
  const { admin, a, b } = await fleet();
  await a.batch([at(START - 1, 1, ['x']), at(START, 2, ['x']), at(START + DAY_MS - 1, 3, ['y,z'])]);
  // Far from the others, as on a large store.
  server.appliance.store.run('UPDATE messages SET seq = seq + 250000 WHERE seq = (SELECT max(seq) FROM messages)');
  await b.batch([at(START + DAY_MS, 4, ['y']), at(START, 5)]);
  const exported = async (query: string) => dataOf((await admin.get(`/api/messages/export?format=json&${query}`)).body);
  expect(await exported('from=&to=&tags=')).toEqual([5, 4, 3, 2, 1]);
  expect(await exported('from=2024-03-05&to=2024-03-05')).toEqual([5, 3, 2]);
  expect(await exported('tags=x,%20y')).toEqual([4, 2, 1]);
  expect(await exported('tags=y,z&tags=x&entity_name=a&from=2024-03-05')).toEqual([3, 2]);
  expect(await exported('to=2024-12-31&time_field=received_at')).toEqual([]);
  expect(dataOf((await admin.get('/api/entities/messages?tags=x&from=2024-03-05')).body.messages)).toEqual([2]);
});
