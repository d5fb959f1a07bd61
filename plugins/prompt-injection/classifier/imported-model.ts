import { join } from 'node:path';
import type { Odds } from './odds.js';
import { readJsonObject, TextModel } from './text-model.js';
import { openTokenizer } from './tokenizer.js';

export const MANIFEST_FILE = 'classifier.json';
export const MANIFEST_VERSION = 1;

/** What an import stores beside the model and its tokenizer.json. */
export interface Manifest {
  readonly version: number;
  readonly modelFile: string;
  readonly maxTokens: number;
  /** The outputs that mean "no attack". A model with a single output has none: that is the attack's log-odds. */
  readonly benignOutputs: readonly number[];
  readonly outputCount: number;
}

export interface ImportedModel {
  judge(passage: string): Promise<Odds[]>;
  release(): Promise<void>;
}

function attackOdds(logits: Float32Array, { benignOutputs, outputCount }: Manifest): number {
  if (!logits.every(Number.isFinite)) throw new Error('the model gave a logit that is not a number');
  if (logits.length === 1) return logits[0] as number;
  if (logits.length !== outputCount) {
    throw new Error(`the model has ${logits.length} outputs, and config.json names ${outputCount} labels`);
  }
  const largest = Math.max(...logits);
  let benign = 0;
  let attack = 0;
  for (const [index, logit] of logits.entries()) {
    if (benignOutputs.includes(index)) benign += Math.exp(logit - largest);
    else attack += Math.exp(logit - largest);
  }
  return Math.log(attack / benign);
}

export async function openImportedModel(directory: string): Promise<ImportedModel> {
  const manifest = (await readJsonObject(join(directory, MANIFEST_FILE))) as unknown as Manifest;
  if (manifest.version !== MANIFEST_VERSION) {
    throw new Error(`The imported classifier has format ${manifest.version}, which this release does not read`);
  }
  const tokenizer = await openTokenizer(await readJsonObject(join(directory, 'tokenizer.json')));
  const model = await TextModel.open(join(directory, manifest.modelFile), tokenizer, manifest.maxTokens);
  return {
    async judge(passage): Promise<Odds[]> {
      const parts = await model.logits(passage);
      return parts.map((logits) => ({ attack: attackOdds(logits, manifest), request: -Infinity }));
    },
    release: () => model.release(),
  };
}
