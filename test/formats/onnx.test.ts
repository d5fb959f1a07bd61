import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { afterAll, expect, it } from 'vitest';
import { openOnnxModel } from '#formats';
import { builtPath, PACKAGE_ROOT } from '../../src/base/package.js';
import { MB } from '../../src/base/units.js';
import { votingModel } from '../support/text-classifier.js';

const SHIPPED = join(PACKAGE_ROOT, 'models/prompt-injection/model.onnx');
const folder = mkdtempSync(join(tmpdir(), 'sallyport-onnx-'));
afterAll(() => rmSync(folder, { recursive: true }));

const modelVoting = (vote: number) => votingModel([[0], [vote]], ['ids']);
const ids = (...values: number[]) => ({ data: BigInt64Array.from(values, BigInt), dims: [1, values.length] });

it('takes and gives tensors by name', async () => {
  const model = await openOnnxModel(modelVoting(2));
  expect(model).toMatchObject({ inputNames: ['ids'], outputNames: ['logits'] });
  expect(await model.run({ ids: ids(1, 0, 1) })).toEqual({ logits: { data: Float32Array.of(4), dims: [1, 1] } });
});

it.each([
  ['ids is missing', {}],
  ['not a tensor of', { ids: { data: Uint8Array.of(1), dims: [1, 1] } }],
  ['Unexpected input data type', { ids: { data: Float32Array.of(1), dims: [1, 1] } }],
  ['not enough space', { ids: { ...ids(1), dims: [1, 1000] } }],
  ['negative', { ids: { ...ids(1), dims: [1, -1] } }],
  ['out of data bounds', { ids: ids(7) }],
])('refuses an input with the words "%s"', async (words, inputs) => {
  await expect((await openOnnxModel(modelVoting(2))).run(inputs)).rejects.toThrow(words);
});

it('refuses what is no model', async () => {
  await expect(openOnnxModel(Buffer.from('no model'))).rejects.toThrow(/protobuf/i);
  await expect(openOnnxModel(join(folder, 'absent.onnx'))).rejects.toThrow('ENOENT');
});

it('keeps a model until its last user has released it', async () => {
  const [first, second] = [await openOnnxModel(modelVoting(3)), await openOnnxModel(modelVoting(3))];
  await first.release();
  await first.release();
  await expect(first.run({ ids: ids(1) })).rejects.toThrow('released');
  expect((await second.run({ ids: ids(1) })).logits.data[0]).toBe(3);
});

it('reads a file again that has been replaced', async () => {
  const path = join(folder, 'model.onnx');
  writeFileSync(path, modelVoting(1));
  const earlier = await openOnnxModel(path);
  writeFileSync(path, votingModel([[0], [5], [0]], ['ids']));
  expect((await (await openOnnxModel(path)).run({ ids: ids(1) })).logits.data[0]).toBe(5);
  expect((await earlier.run({ ids: ids(1) })).logits.data[0]).toBe(1);
});

it('holds the weights once, however often a model is opened', async () => {
  const models = [await openOnnxModel(SHIPPED)];
  const before = process.memoryUsage.rss();
  while (models.length < 10) models.push(await openOnnxModel(SHIPPED));
  expect(process.memoryUsage.rss() - before).toBeLessThan(30 * MB);
});

it('gives threads that run one model at once their own answers', async () => {
  const code = `
    const { parentPort, workerData: { module, model, count } } = require('node:worker_threads');
    import(module).then(async ({ openOnnxModel }) => {
      const { run } = await openOnnxModel(model);
      const ids = { data: new BigInt64Array(count).fill(1n), dims: [1, count] };
      const sums = new Set();
      for (let round = 0; round < 2000; round++) sums.add((await run({ ids })).logits.data[0]);
      parentPort.postMessage([...sums]);
    });`;
  const shared = { module: builtPath('formats/onnx/onnx-model.js'), model: modelVoting(7) };
  const answers = [10, 200, 3000].map((count) =>
    once(new Worker(code, { eval: true, workerData: { ...shared, count } }), 'message'),
  );
  expect(await Promise.all(answers)).toEqual([[[70]], [[1400]], [[21000]]]);
});
