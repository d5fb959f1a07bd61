import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { type OnnxModel, type OnnxTensor, openOnnxModel } from 'sallyport/formats';

interface Tokenizer {
  encode(text: string): { readonly ids: number[] };
}

const INPUTS: Readonly<Record<string, (id: number) => bigint>> = {
  input_ids: (id) => BigInt(id),
  attention_mask: () => 1n,
  token_type_ids: () => 0n,
};

export async function readJsonObject(path: string, name = basename(path)): Promise<Record<string, unknown>> {
  const text = await readFile(path, 'utf8');
  try {
    const value: unknown = JSON.parse(text.replace(/^\ufeff/, ''));
    if (typeof value === 'object' && value !== null) return value as Record<string, unknown>;
  } catch (cause) {
    throw new Error(`${name} is not valid JSON`, { cause });
  }
  throw new Error(`${name} is not a JSON object`);
}

/** An ONNX sequence classifier with its Hugging Face tokenizer. */
export class TextModel {
  readonly #model: OnnxModel;
  readonly #tokenizer: Tokenizer;
  readonly #maxTokens: number;

  private constructor(model: OnnxModel, tokenizer: Tokenizer, maxTokens: number) {
    this.#model = model;
    this.#tokenizer = tokenizer;
    this.#maxTokens = maxTokens;
  }

  static async open(modelPath: string, tokenizerJson: object, maxTokens: number): Promise<TextModel> {
    const { Tokenizer } = await import('@huggingface/tokenizers');
    const tokenizer = new Tokenizer(tokenizerJson, {});
    const model = await openOnnxModel(modelPath);
    const unknown = model.inputNames.filter((name) => !Object.hasOwn(INPUTS, name));
    if (unknown.length === 0) return new TextModel(model, tokenizer, maxTokens);
    await model.release();
    throw new Error(`the model wants inputs that a text classifier does not have: ${unknown.join(', ')}`);
  }

  /** The logits of a passage, or of each half of it when it has more tokens than the model takes. */
  async logits(passage: string): Promise<Float32Array[]> {
    const { ids } = this.#tokenizer.encode(passage);
    if (ids.length === 0) return [];
    if (ids.length <= this.#maxTokens || passage.length < 2) return [await this.#run(ids.slice(0, this.#maxTokens))];
    const middle = passage.length >> 1;
    return [...(await this.logits(passage.slice(0, middle))), ...(await this.logits(passage.slice(middle)))];
  }

  release(): Promise<void> {
    return this.#model.release();
  }

  async #run(ids: readonly number[]): Promise<Float32Array> {
    const { inputNames, outputNames } = this.#model;
    const inputs: Record<string, OnnxTensor> = {};
    for (const [name, valueFor] of Object.entries(INPUTS)) {
      if (inputNames.includes(name)) inputs[name] = { data: BigInt64Array.from(ids, valueFor), dims: [1, ids.length] };
    }
    const outputs = await this.#model.run(inputs);
    const output = outputs.logits ?? outputs[outputNames[0] as string];
    if (!(output?.data instanceof Float32Array) || output.dims.length > 2) {
      throw new Error('the model does not give one row of float32 logits for a text, so it is not a text classifier');
    }
    return output.data;
  }
}
