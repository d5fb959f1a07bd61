import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { nativePath } from '../../base/package.js';

export interface OnnxTensor {
  readonly data: Float32Array | Int32Array | BigInt64Array;
  readonly dims: readonly number[];
}

interface Names {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
}

export interface OnnxModel extends Names {
  /** Takes and returns tensors by the names that the model gives them. */
  run(inputs: Readonly<Record<string, OnnxTensor>>): Promise<Record<string, OnnxTensor>>;
  /** The same, without a promise. */
  runSync(inputs: Readonly<Record<string, OnnxTensor>>): Record<string, OnnxTensor>;
  release(): Promise<void>;
}

/** native/onnx.c */
interface Addon {
  open(library: string, key: string, source: string | Uint8Array): Names;
  run(session: Names, inputs: Readonly<Record<string, OnnxTensor>>): Record<string, OnnxTensor>;
  release(session: Names): void;
}

const require = createRequire(import.meta.url);

function libraryPath(): string {
  const name = process.platform === 'darwin' ? 'libonnxruntime.1.dylib' : 'libonnxruntime.so.1';
  const root = dirname(require.resolve('onnxruntime-node/package.json'));
  return join(root, 'bin/napi-v6', process.platform, process.arch, name);
}

function keyOf(source: string | Uint8Array): string {
  if (typeof source !== 'string') return hash('sha256', source);
  const { ino, size, ctimeMs } = statSync(source);
  return [source, ino, size, ctimeMs].join();
}

/** Opens an ONNX model, given as a path or as bytes. All threads that open the same model share one copy of it. */
export async function openOnnxModel(source: string | Uint8Array): Promise<OnnxModel> {
  // The library holds a telemetry uploader. A worker thread's environment is a private copy that native code cannot
  // see, so whoever starts threads sets this for the whole process too.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const addon = require(nativePath('onnx.node')) as Addon;
  const session = addon.open(libraryPath(), keyOf(source), source);
  const runSync: OnnxModel['runSync'] = (inputs) => {
    const missing = session.inputNames.find((name) => !inputs[name]);
    if (missing !== undefined) throw new Error(`The model's input ${missing} is missing`);
    return addon.run(session, inputs);
  };
  return {
    inputNames: session.inputNames,
    outputNames: session.outputNames,
    run: async (inputs) => runSync(inputs),
    runSync,
    release: async () => addon.release(session),
  };
}
