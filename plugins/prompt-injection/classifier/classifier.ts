import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { ContentSet } from 'sallyport/plugin';
import { openImportedModel } from './imported-model.js';
import { type Odds, oddsOfClasses } from './odds.js';
import { Screen } from './screen.js';
import { readJsonObject, TextModel } from './text-model.js';

export interface Classifier {
  readonly screen: Screen;
  /** The screen was trained beside the shipped model. For another it only sets the order, and rules nothing out. */
  readonly isImported: boolean;
  /** One opinion, or several for a passage that had to be read in parts. */
  judge(passage: string): Promise<Odds[]>;
}

function shippedFile(name: string): string {
  return createRequire(import.meta.url).resolve(`sallyport/models/prompt-injection/${name}`);
}

/** Opens the model that was imported last, or else the shipped one. */
export async function openClassifier(content: readonly ContentSet[]): Promise<Classifier> {
  const tokenizer = await readJsonObject(shippedFile('tokenizer.json'));
  const pieces = (tokenizer.model as { vocab: [string, number][] }).vocab.map(([piece]) => piece);
  const screen = new Screen(await readFile(shippedFile('screen.bin')), pieces);

  const imported = content.at(-1);
  if (imported) return { screen, isImported: true, judge: (await openImportedModel(imported.directory)).judge };

  const config = await readJsonObject(shippedFile('config.json'));
  const model = await TextModel.open(shippedFile('model.onnx'), tokenizer, config.max_position_embeddings as number);
  return { screen, isImported: false, judge: async (passage) => (await model.logits(passage)).map(oddsOfClasses) };
}
