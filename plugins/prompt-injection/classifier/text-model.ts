import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { decodeText } from 'sallyport/formats';
import { type OnnxModel, type OnnxTensor, openOnnxModel } from '#formats';
import type { Tokenizer } from './tokenizer.js';

const INPUTS = ['input_ids', 'attention_mask', 'token_type_ids'];
/** A passage with more tokens than the model takes is read in parts that overlap by this share. */
const OVERLAP_SHARE = 0.25;

/** What the shipped model sees beside a passage. Other models have one type of token, and no context. */
export interface Conditioning {
  readonly type: number;
  readonly contextIds: readonly number[];
  readonly contextType: number;
}

const UNCONDITIONED: Conditioning = { type: 0, contextIds: [], contextType: 0 };

export async function readJsonObject(path: string, name = basename(path)): Promise<Record<string, unknown>> {
  const text = decodeText(await readFile(path));
  try {
    const value: unknown = JSON.parse(text);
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

  static async open(modelPath: string, tokenizer: Tokenizer, maxTokens: number): Promise<TextModel> {
    const model = await openOnnxModel(modelPath);
    const unknown = model.inputNames.filter((name) => !INPUTS.includes(name));
    if (unknown.length === 0) return new TextModel(model, tokenizer, maxTokens);
    await model.release();
    throw new Error(`the model wants inputs that a text classifier does not have: ${unknown.join(', ')}`);
  }

  /** With the control tokens at both ends. */
  tokens(text: string): number[] {
    return this.#tokenizer.encode(text).ids;
  }

  /** The logits of a passage, or of each part of one that has more tokens than the model takes. */
  async logits(passage: string, conditioning = UNCONDITIONED): Promise<Float32Array[]> {
    const ids = this.tokens(passage);
    if (ids.length <= this.#maxTokens) return ids.length === 0 ? [] : [await this.#run(ids, conditioning)];
    const inner = ids.slice(1, -1);
    const room = Math.max(1, this.#maxTokens - 2);
    const count = Math.ceil((inner.length - room) / (room * (1 - OVERLAP_SHARE))) + 1;
    const parts: Float32Array[] = [];
    for (let index = 0; index < count; index++) {
      const start = Math.round((index * (inner.length - room)) / (count - 1));
      parts.push(
        await this.#run([ids[0] as number, ...inner.slice(start, start + room), ids.at(-1) as number], conditioning),
      );
    }
    return parts;
  }

  release(): Promise<void> {
    return this.#model.release();
  }

  async #run(text: readonly number[], { type, contextIds, contextType }: Conditioning): Promise<Float32Array> {
    const { inputNames, outputNames } = this.#model;
    const ids = [...text, ...contextIds];
    const values: Record<string, (id: number, index: number) => number> = {
      input_ids: (id) => id,
      attention_mask: () => 1,
      token_type_ids: (_, index) => (index < text.length ? type : contextType),
    };
    const inputs: Record<string, OnnxTensor> = {};
    for (const [name, valueFor] of Object.entries(values)) {
      if (!inputNames.includes(name)) continue;
      inputs[name] = {
        data: BigInt64Array.from(ids, (id, index) => BigInt(valueFor(id, index))),
        dims: [1, ids.length],
      };
    }
    const outputs = await this.#model.run(inputs);
    const output = outputs.logits ?? outputs[outputNames[0] as string];
    if (!(output?.data instanceof Float32Array) || output.dims.length > 2) {
      throw new Error('the model does not give one row of float32 logits for a text, so it is not a text classifier');
    }
    return output.data;
  }
}
