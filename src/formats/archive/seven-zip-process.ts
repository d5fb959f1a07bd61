// Runs 7-Zip's WebAssembly build once, on files in memory. It contains unRAR code, which may not be used to develop
// a RAR-compatible archiver. Each run has its own instance, so that nothing of one file reaches the next.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { SevenZipModuleFactory } from '7z-wasm';

/** The decoder's own memory: dictionaries and tables. 7-Zip's largest preset takes 256 MB. */
const MAX_HEAP_BYTES = 512 * 1024 * 1024;

export const INPUT_PATH = '/input';

/** The bytes are valid only during the call. Any of these may throw, which ends the run. */
export interface SevenZipListener {
  onOutput(bytes: Buffer): void;
  onLog(bytes: Buffer): void;
  onRead(): void;
}

type SystemCall = (...values: number[]) => number;
type Imports = { env: Record<'fd_read' | 'fd_write' | 'emscripten_resize_heap', SystemCall> };

interface Instance {
  readonly exports: { readonly memory: { readonly buffer: ArrayBuffer } };
}

/** Node's types leave WebAssembly out. */
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: Imports) => Instance;
};

let library: { readonly create: SevenZipModuleFactory; readonly module: object } | undefined;

function loadLibrary(): NonNullable<typeof library> {
  const require = createRequire(import.meta.url);
  library ??= {
    create: require('7z-wasm'),
    module: new WebAssembly.Module(readFileSync(require.resolve('7z-wasm/7zz.wasm'))),
  };
  return library;
}

function instantiate(module: object, imports: Imports, listener: SevenZipListener): Instance {
  const { fd_read: read, emscripten_resize_heap: resize } = imports.env;
  imports.env.fd_read = (...values) => {
    listener.onRead();
    return read(...values);
  };
  imports.env.emscripten_resize_heap = (bytes) => (bytes >>> 0 > MAX_HEAP_BYTES ? 0 : resize(bytes));
  // The library would hand output over one byte at a time.
  imports.env.fd_write = (descriptor, vectors, count, writtenAt) => {
    const heap = Buffer.from(instance.exports.memory.buffer);
    let written = 0;
    for (let at = vectors; at < vectors + 8 * count; at += 8) {
      const start = heap.readUInt32LE(at);
      const bytes = heap.subarray(start, start + heap.readUInt32LE(at + 4));
      if (descriptor === 1) listener.onOutput(bytes);
      else listener.onLog(bytes);
      written += bytes.length;
    }
    heap.writeUInt32LE(written, writtenAt);
    return 0;
  };
  const instance = new WebAssembly.Instance(module, imports);
  return instance;
}

/** Resolves to a function that runs 7-Zip and returns its exit status. That throws when the decoder gives up. */
export async function prepareSevenZip(input: Buffer, listener: SevenZipListener): Promise<(args: string[]) => number> {
  const { create, module } = loadLibrary();
  const options = {
    thisProgram: '7zz',
    stdin: () => null,
    printErr: () => undefined,
    instantiateWasm: (imports: Imports, done: (instance: Instance) => void) =>
      done(instantiate(module, imports, listener)),
  };
  const program = await create(options as object);
  const file = program.FS.open(INPUT_PATH, 'w');
  // The last argument lends the bytes instead of copying them.
  program.FS.write(file, input, 0, input.length, 0, true);
  program.FS.close(file);

  return (args) => {
    // The library takes 7-Zip's exit status for that of this process.
    const { exitCode } = process;
    try {
      return program.callMain(args) as unknown as number;
    } finally {
      process.exitCode = exitCode;
    }
  };
}
