import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { ContentSet } from 'sallyport/plugin';
import type { Speaker } from '../speaker.js';
import { openImportedModel } from './imported-model.js';
import { Memo, shareMemo } from './memo.js';
import { type Judge, oddsOf } from './odds.js';
import { Screen } from './screen.js';
import { readJsonObject, TextModel } from './text-model.js';
import { UnigramTokenizer } from './unigram.js';
import { shareVocabulary, type Vocabulary } from './vocabulary.js';

/** Of a long context the model sees both ends, where a system prompt has its role and its restrictions. */
const CONTEXT_END_CHARS = 400;

export interface Classifier {
  readonly screen: Screen;
  readonly isImported: boolean;
  /** The screen and the gate were trained for the shipped model. For another, nothing is ruled out. */
  readonly skipsPassages: boolean;
  /** `context` is the system prompt for a user's words, and the user's task for data. */
  judgeOf(speaker: Speaker, context: string): Judge;
  /** A small model's estimate of what the judge would say. */
  readonly gateOf?: (speaker: Speaker) => Judge;
  readonly memo: Memo;
}

/** What the training writes beside the model. */
interface Config {
  readonly speakers: readonly string[];
  readonly maxTextTokens: number;
  readonly maxContextTokens: number;
}

function shippedFile(name: string): string {
  return createRequire(import.meta.url).resolve(`sallyport/models/prompt-injection/${name}`);
}

function contextIdsOf(context: string, model: TextModel, { maxContextTokens }: Config): number[] {
  const ends = context.slice(0, CONTEXT_END_CHARS) + context.slice(CONTEXT_END_CHARS).slice(-CONTEXT_END_CHARS);
  const ids = ends === '' ? [] : model.tokens(ends.replace(/\s+/g, ' ')).slice(1, -1);
  const half = maxContextTokens >> 1;
  return ids.length > maxContextTokens ? [...ids.slice(0, half), ...ids.slice(-half)] : ids;
}

/** What all threads share. */
export interface Tables {
  readonly vocabulary: Vocabulary;
  readonly screen: SharedArrayBuffer;
  readonly memo: SharedArrayBuffer;
}

export async function shareTables(): Promise<Tables> {
  const { model } = await readJsonObject(shippedFile('tokenizer.json'));
  const file = await readFile(shippedFile('screen.bin'));
  const screen = new SharedArrayBuffer(file.length);
  file.copy(new Uint8Array(screen));
  return { vocabulary: shareVocabulary((model as { vocab: [string, number][] }).vocab), screen, memo: shareMemo() };
}

/** Opens the model that was imported last, or else the shipped one. */
export async function openClassifier(content: readonly ContentSet[], tables: Tables): Promise<Classifier> {
  const screen = new Screen(tables.screen, tables.vocabulary);
  const memo = new Memo(tables.memo);

  const imported = content.at(-1);
  if (imported) {
    const { judge } = await openImportedModel(imported.directory);
    return { screen, memo, isImported: true, skipsPassages: false, judgeOf: () => judge };
  }

  const config = (await readJsonObject(shippedFile('config.json'))) as unknown as Config;
  const tokenizer = new UnigramTokenizer(tables.vocabulary);
  const open = async (name: string): Promise<(speaker: Speaker, context?: string) => Judge> => {
    const model = await TextModel.open(shippedFile(name), tokenizer, config.maxTextTokens + 2);
    return (speaker, context = '') => {
      const { speakers } = config;
      const contextIds = contextIdsOf(context, model, config);
      const conditioning = { type: speakers.indexOf(speaker), contextIds, contextType: speakers.length };
      return async (passage) => (await model.logits(passage, conditioning)).map(oddsOf);
    };
  };
  const [judgeOf, gateOf] = [await open('model.onnx'), await open('gate.onnx')];
  return { screen, memo, isImported: false, skipsPassages: true, judgeOf, gateOf };
}
