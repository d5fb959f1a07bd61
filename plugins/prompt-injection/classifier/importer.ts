import { copyFile, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Importer, ImportReport, SourceFile } from 'sallyport/plugin';
import { MANIFEST_FILE, MANIFEST_VERSION, type Manifest, openImportedModel } from './imported-model.js';
import { readJsonObject } from './text-model.js';

const MAX_TOKENS = 512;
const MIN_TOKENS = 8;
/** RoBERTa's positions start at 2. */
const RESERVED_POSITIONS = 2;

const MODEL_CONFIG = /"(?:id2label|model_type|architectures)"\s{0,8}:/;
const MODEL_FILE = /\.onnx$/i;
const WEIGHTS_FILE = /\.onnx[._]data(?:_\d{1,3})?$/i;
const COMPANION_FILE =
  /^(?:(?:\w{1,20}_)?config\.json|tokenizer\.json|special_tokens_map\.json|added_tokens\.json|vocab\.(?:txt|json)|merges\.txt|[\w.]{1,30}\.(?:model|safetensors)|pytorch_model\.bin)$/;
const BENIGN_LABEL =
  /^(?:safe|benign|legit(?:imate)?|clean|normal|harmless|ok|negative|trusted|content|request|action|(?:label_)?0|no[nt]?(?:[ _-].{1,30})?)$/i;

const baseName = (file: SourceFile): string => posix.basename(file.name);

/** Exports keep the model, and sometimes its tokenizer too, in an onnx/ folder below the rest. */
function modelFolder(file: SourceFile): string {
  const folder = posix.dirname(file.name);
  return posix.basename(folder) === 'onnx' ? posix.dirname(folder) : folder;
}

function isConfig(file: SourceFile): boolean {
  return baseName(file) === 'config.json' && MODEL_CONFIG.test(file.head().toString());
}

function claim(files: readonly SourceFile[], forced: boolean): SourceFile[] {
  const folders = new Set(
    files.filter((file) => isConfig(file) || baseName(file) === 'tokenizer.json').map(modelFolder),
  );
  return files.filter((file) => {
    const isPart = [MODEL_FILE, WEIGHTS_FILE, COMPANION_FILE].some((pattern) => pattern.test(baseName(file)));
    return isPart && (forced || folders.has(modelFolder(file)));
  });
}

/** model.onnx where there is one: its quantised variants may need another processor, or lose accuracy. */
function chooseModel(files: readonly SourceFile[]): SourceFile {
  const models = files.filter((file) => MODEL_FILE.test(file.name));
  if (new Set(models.map(modelFolder)).size > 1)
    throw new Error('There are several classifiers here; import one folder');
  const model = models.find((file) => baseName(file) === 'model.onnx') ?? models[0];
  if (!model) throw new Error('The classifier has no .onnx file; export it to ONNX first');
  return model;
}

function companion(files: readonly SourceFile[], model: SourceFile, name: string): SourceFile {
  const named = files.filter((file) => baseName(file) === name && modelFolder(file) === modelFolder(model));
  const file = named.find((each) => posix.dirname(each.name) === posix.dirname(model.name)) ?? named[0];
  if (!file) throw new Error(`The classifier has no ${name} beside ${model.name}`);
  return file;
}

function manifestOf(config: Record<string, unknown>, modelFile: string): Manifest {
  const labels = Object.entries(config.id2label ?? { 0: 'LABEL_0', 1: 'LABEL_1' });
  const benign = labels.filter(([, label]) => BENIGN_LABEL.test(String(label))).map(([index]) => Number(index));
  if (labels.length !== 1 && (benign.length === 0 || benign.length === labels.length)) {
    const names = labels.map(([, label]) => label).join(', ');
    throw new Error(
      `Cannot tell which labels mean an attack (${names}); name only the harmless one SAFE in config.json`,
    );
  }
  const positions = Number(config.max_position_embeddings) || Infinity;
  const maxTokens = Math.max(MIN_TOKENS, Math.min(MAX_TOKENS, positions - RESERVED_POSITIONS));
  return { version: MANIFEST_VERSION, modelFile, maxTokens, benignOutputs: benign, outputCount: labels.length };
}

/** A model that cannot judge a sentence must be refused now, and not fail every scan later. */
async function tryOut(directory: string): Promise<void> {
  try {
    const model = await openImportedModel(directory);
    await model.judge('The meeting starts at ten.').finally(() => model.release());
  } catch (cause) {
    throw new Error(`The classifier does not run: ${(cause as Error).message}`, { cause });
  }
}

async function convert(files: readonly SourceFile[], directory: string): Promise<ImportReport> {
  const model = chooseModel(files);
  const config = await readJsonObject(companion(files, model, 'config.json').path, 'config.json');
  const manifest = manifestOf(config, baseName(model));
  const weights = files.filter((file) => WEIGHTS_FILE.test(file.name) && file.name.startsWith(model.name));
  for (const file of [model, companion(files, model, 'tokenizer.json'), ...weights]) {
    await copyFile(file.path, join(directory, baseName(file)));
  }
  await writeFile(join(directory, MANIFEST_FILE), JSON.stringify(manifest));
  await tryOut(directory);
  return { entries: 1 };
}

export const classifierImporter: Importer = {
  kind: 'injection-classifier',
  description: 'A Hugging Face text classifier in ONNX form, which takes the place of the shipped one',
  claim,
  convert,
};
