import { randomBytes } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { measureJson } from '../../src/base/json-shape.js';
import { Outbox, outboxSchema } from '../../src/store/outbox.js';
import { SecretBox } from '../../src/store/secret-box.js';
import { Spool } from '../../src/store/spool.js';
import { Store } from '../../src/store/store.js';
import { eventually } from '../support/client.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

const NOTES = { area: 'notes', migrations: ['CREATE TABLE notes (text TEXT)'] };

function openStore(folder = temporaryFolder(), schemas = [NOTES, outboxSchema]) {
  const store = new Store(folder, schemas);
  atEnd(() => store.close());
  const add = (text: string) => void store.run('INSERT INTO notes (text) VALUES (?)', text);
  const notes = () => store.all<{ text: string }>('SELECT text FROM notes').map(({ text }) => text);
  return { store, add, notes };
}

it('commits durably, and can give disk back', () => {
  const { db } = openStore().store;
  expect(['journal_mode', 'synchronous', 'auto_vacuum'].map((name) => db.pragma(name, { simple: true }))).toEqual([
    'wal',
    2,
    2,
  ]);
});

it('undoes a write that throws, with its effects, and keeps the rest of its group', async () => {
  const { store, add, notes } = openStore();
  const effects: string[] = [];
  const write = (text: string) =>
    store.write(() => {
      add(text);
      store.afterCommit(() => effects.push(text));
      if (text === 'bad') throw new Error('refused');
    });
  const outcomes = await Promise.allSettled(['first', 'bad', 'last'].map(write));
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect([notes(), effects]).toEqual([
    ['first', 'last'],
    ['first', 'last'],
  ]);
  expect(await store.read('SELECT count(*) AS n FROM notes')).toEqual([{ n: 2 }]);
});

it('acknowledges nothing that a full disk lost, and goes on when there is room', async () => {
  const { store, add, notes } = openStore();
  store.db.pragma('max_page_count = 20');
  const texts = ['small', 'x'.repeat(500_000), 'after'];
  const outcomes = await Promise.allSettled(texts.map((text) => store.write(() => add(text))));
  expect(outcomes[1]).toMatchObject({ status: 'rejected', reason: { code: 'SQLITE_FULL' } });
  expect(notes()).toEqual(texts.filter((_, index) => outcomes[index]?.status === 'fulfilled'));
  store.db.pragma('max_page_count = 100000');
  await store.write(() => add(texts[1]!));
  expect(notes()).toContain(texts[1]);
});

it('opens a file without writing to it, since the disk may be full', async () => {
  const folder = temporaryFolder();
  await openStore(folder).store.close();
  openStore(folder);
  expect(statSync(join(folder, 'sallyport.db-wal')).size).toBe(0);
});

it('migrates forward, and refuses a file from a newer release', async () => {
  const folder = temporaryFolder();
  const first = openStore(folder, [NOTES]);
  await first.store.write(() => first.add('kept'));
  await first.store.close();
  const second = openStore(folder, [{ ...NOTES, migrations: [...NOTES.migrations, 'ALTER TABLE notes ADD tag TEXT'] }]);
  expect(second.store.all('SELECT * FROM notes')).toEqual([{ text: 'kept', tag: null }]);
  await second.store.close();
  expect(() => new Store(folder, [NOTES])).toThrow(/newer release/);
});

it("hands events over once and in order, and one account's wait holds up no other", async () => {
  const { store, add, notes } = openStore();
  const outbox = new Outbox(store, Date.now, pino({ level: 'silent' }));
  atEnd(() => outbox.stop());
  let isFull = true;
  outbox.subscribe({
    name: 'test',
    wants: (topic) => topic === 'wanted',
    handle: ({ accountId, payload }) => {
      if (accountId === 'slow' && isFull) return 'later';
      add(payload);
      return 'done';
    },
  });
  await store.write(() => {
    for (const [account, text] of [
      ['slow', 's1'],
      ['slow', 's2'],
      ['quick', 'q1'],
    ])
      outbox.emit('wanted', account!, () => text!);
    outbox.emit('unwanted', 'quick', () => 'never');
  });
  await eventually(() => notes().length === 1);
  isFull = false;
  await eventually(() => notes().length === 3);
  expect(notes()).toEqual(['q1', 's1', 's2']);
  expect(store.count('SELECT count(*) FROM outbox')).toBe(0);
});

it('ties a sealed secret to its key and its record', async () => {
  const folder = temporaryFolder();
  await expect(SecretBox.open(folder, false)).rejects.toThrow(/encryption.key is missing/);
  const sealed = (await SecretBox.open(folder, true)).seal('a secret', 'record');
  const reopened = await SecretBox.open(folder, false);
  expect(sealed.includes('a secret')).toBe(false);
  expect(reopened.unseal(sealed, 'record')).toBe('a secret');
  expect(() => reopened.unseal(sealed, 'another')).toThrow();
});

it('leaves no file behind when content is too large', async () => {
  const folder = temporaryFolder();
  const chunks = Array.from({ length: 4 }, () => randomBytes(200_000));
  await expect(new Spool(folder).take(chunks, 799_999)).rejects.toMatchObject({ status: 413 });
  expect(readdirSync(join(folder, 'spool'))).toEqual([]);
});

it('measures the depth of JSON text as parsing it would', () => {
  const depthOf = (value: unknown): number =>
    typeof value === 'object' && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  fc.assert(
    fc.property(fc.jsonValue(), fc.string({ unit: fc.constantFrom(...'"\\[{}],') }), (value, awkward) => {
      const whole = { [awkward]: [awkward, value] };
      expect(measureJson(JSON.stringify(whole)).depth).toBe(depthOf(whole));
    }),
  );
});
