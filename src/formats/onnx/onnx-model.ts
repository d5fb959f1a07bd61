import { createRequire } from 'node:module';
import type * as Runtime from 'onnxruntime-node';

export interface OnnxTensor {
  readonly data: Float32Array | Int32Array | BigInt64Array;
  readonly dims: readonly number[];
}

export interface OnnxModel {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  /** Takes and returns tensors by the names that the model gives them. */
  run(inputs: Readonly<Record<string, OnnxTensor>>): Promise<Record<string, OnnxTensor>>;
  release(): Promise<void>;
}

const SESSION_OPTIONS: Runtime.InferenceSession.SessionOptions = {
  // The pool already has a thread for each core.
  intraOpNumThreads: 1,
  interOpNumThreads: 1,
  executionMode: 'sequential',
  logSeverityLevel: 3,
};

function loadRuntime(): typeof Runtime {
  // The library holds a telemetry uploader. A worker thread's environment is a private copy that native code cannot
  // see, so whoever starts threads sets this for the whole process too.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const runtime = createRequire(import.meta.url)('onnxruntime-node') as typeof Runtime;
  // Or it warns at every start that a confined process may not look for GPUs.
  runtime.env.logLevel = 'error';
  return runtime;
}

function toRuntimeTensor(runtime: typeof Runtime, { data, dims }: OnnxTensor): Runtime.Tensor {
  if (data instanceof Float32Array) return new runtime.Tensor('float32', data, dims);
  if (data instanceof Int32Array) return new runtime.Tensor('int32', data, dims);
  return new runtime.Tensor('int64', data, dims);
}

/** Opens an ONNX model, given as a path or as bytes. The runtime is loaded on the first call. */
export async function openOnnxModel(source: string | Uint8Array): Promise<OnnxModel> {
  const runtime = loadRuntime();
  const session =
    typeof source === 'string'
      ? await runtime.InferenceSession.create(source, SESSION_OPTIONS)
      : await runtime.InferenceSession.create(source, SESSION_OPTIONS);
  return {
    inputNames: session.inputNames,
    outputNames: session.outputNames,
    async run(inputs): Promise<Record<string, OnnxTensor>> {
      const feeds = Object.entries(inputs).map(([name, tensor]) => [name, toRuntimeTensor(runtime, tensor)]);
      return (await session.run(Object.fromEntries(feeds))) as Record<string, OnnxTensor>;
    },
    release: () => session.release(),
  };
}
