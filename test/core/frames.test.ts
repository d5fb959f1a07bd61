import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, it } from 'vitest';
import { FrameReader, idOf, reportFrame, reportJsonOf } from '../../src/engines/pool/frames.js';
import { queueMemory, SharedQueue } from '../../src/engines/pool/shared-queue.js';

const textOf = (id) => 'é'.repeat((id * 7) % 61) + 'x'.repeat(id % 4);

it('cuts a stream into its frames wherever its chunks end', () => {
  const ids = Array.from({ length: 40 }, (_, id) => id);
  const stream = Buffer.concat(ids.map((id) => reportFrame(id, textOf(id))));
  for (let step = 1; step < 300; step++) {
    const read = [];
    const reader = new FrameReader((frame) => read.push([idOf(frame), reportJsonOf(frame)]), 64);
    for (let at = 0; at < stream.length; at += step) reader.write(stream.subarray(at, at + step));
    expect(read).toEqual(ids.map((id) => [id, textOf(id)]));
  }
});

it('refuses a length that no frame can have', () => {
  expect(() => new FrameReader(() => {}).write(Buffer.alloc(4))).toThrow('too short');
});

it('gives each frame of a shared queue whole to exactly one thread, also when its counts wrap around', async () => {
  const count = 5000;
  const memory = queueMemory(1024);
  new Int32Array(memory, 0, 2).fill(2 ** 31 - 4096);
  const taker = `
    const { parentPort, workerData } = require('node:worker_threads');
    import(workerData.url).then(({ SharedQueue }) => {
      const queue = new SharedQueue(workerData.memory);
      const taken = [];
      const nap = new Int32Array(new SharedArrayBuffer(4));
      for (let frame; frame?.readDoubleLE(4) !== -1; ) {
        frame = queue.shift();
        if (frame) taken.push(frame);
        else Atomics.wait(nap, 0, 0, 0.1);
      }
      parentPort.postMessage(taken.slice(0, -1));
    });`;
  const url = new URL('../../dist/src/engines/pool/shared-queue.js', import.meta.url).href;
  const takers = [0, 1].map(() => once(new Worker(taker, { eval: true, workerData: { memory, url } }), 'message'));
  const queue = new SharedQueue(memory);
  for (const id of [...Array(count).keys(), -1, -1]) {
    while (!queue.push(reportFrame(id, id < 0 ? '' : textOf(id)))) await new Promise(setImmediate);
  }
  const frames = (await Promise.all(takers)).flat(2).map((frame) => Buffer.from(frame));
  const taken = frames.map((frame) => [idOf(frame), reportJsonOf(frame)]).sort(([a], [b]) => a - b);
  expect(taken).toEqual(Array.from({ length: count }, (_, id) => [id, textOf(id)]));
  expect(queue.size).toBe(0);
});
