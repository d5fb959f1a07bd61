// Runs 7-Zip's WebAssembly build on files in memory. It contains unRAR code, which may not be used to develop
// a RAR-compatible archiver. Each run starts from the memory of a new instance, so nothing of one file reaches the next.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { SevenZipModule, SevenZipModuleFactory } from '7z-wasm';
import { isAllZero } from './part.js';

/** The decoder's own memory: dictionaries and tables. 7-Zip's largest preset takes 256 MB. */
const MAX_HEAP_BYTES = 512 * 1024 * 1024;
/** An instance that has grown past this is cheaper to replace than to wipe. */
const MAX_REUSED_HEAP_BYTES = 40 * 1024 * 1024;
const PAGE_BYTES = 64 * 1024;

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
  readonly exports: {
    readonly memory: { readonly buffer: ArrayBuffer };
    emscripten_stack_get_current(): number;
    _emscripten_stack_restore(pointer: number): void;
  };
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

function instantiate(module: object, imports: Imports, owner: Decoder['owner']): Instance {
  const { fd_read: read, emscripten_resize_heap: resize } = imports.env;
  imports.env.fd_read = (...values) => {
    owner.listener?.onRead();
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
      if (descriptor === 1) owner.listener?.onOutput(bytes);
      else owner.listener?.onLog(bytes);
      written += bytes.length;
    }
    heap.writeUInt32LE(written, writtenAt);
    return 0;
  };
  const instance = new WebAssembly.Instance(module, imports);
  return instance;
}

interface InitialState {
  readonly stackPointer: number;
  /** The pages that are not all zeros, by their address. */
  readonly pages: ReadonlyMap<number, Buffer>;
}

function stateOf({ exports }: Instance): InitialState {
  const memory = Buffer.from(exports.memory.buffer);
  const pages = new Map<number, Buffer>();
  for (let at = 0; at < memory.length; at += PAGE_BYTES) {
    const page = memory.subarray(at, at + PAGE_BYTES);
    if (!isAllZero(page)) pages.set(at, Buffer.from(page));
  }
  return { stackPointer: exports.emscripten_stack_get_current(), pages };
}

function restore({ exports }: Instance, { stackPointer, pages }: InitialState): void {
  const memory = Buffer.from(exports.memory.buffer).fill(0);
  for (const [at, page] of pages) page.copy(memory, at);
  exports._emscripten_stack_restore(stackPointer);
}

interface Decoder {
  readonly program: SevenZipModule;
  readonly instance: Instance;
  /** Whom the instance reports to. */
  readonly owner: { listener?: SevenZipListener };
}

/** A new instance costs several times what a small file does, so the last one is kept until it is garbage collected. */
let spare: WeakRef<Decoder> | undefined;
/** The same for every instance. */
let initialState: InitialState | undefined;

async function newDecoder(): Promise<Decoder> {
  const { create, module } = loadLibrary();
  const owner: Decoder['owner'] = {};
  let instance!: Instance;
  const program = await create({
    thisProgram: '7zz',
    stdin: () => null,
    printErr: () => undefined,
    instantiateWasm: (imports: Imports, done: (instance: Instance) => void) => {
      instance = instantiate(module, imports, owner);
      done(instance);
    },
  } as object);
  initialState ??= stateOf(instance);
  return { program, instance, owner };
}

function takeSpare(): Decoder | undefined {
  const decoder = spare?.deref();
  spare = undefined;
  if (decoder) restore(decoder.instance, initialState as InitialState);
  return decoder;
}

/** Resolves to a function that runs 7-Zip once and returns its exit status. That throws when the decoder gives up. */
export async function prepareSevenZip(input: Buffer, listener: SevenZipListener): Promise<(args: string[]) => number> {
  const decoder = takeSpare() ?? (await newDecoder());
  const { program, instance, owner } = decoder;
  owner.listener = listener;
  const file = program.FS.open(INPUT_PATH, 'w');
  // The last argument lends the bytes instead of copying them.
  program.FS.write(file, input, 0, input.length, 0, true);
  program.FS.close(file);

  return (args) => {
    // The library takes 7-Zip's exit status for that of this process.
    const { exitCode } = process;
    try {
      const status = program.callMain(args) as unknown as number;
      // A run that failed may have left files open.
      if (status === 0 && instance.exports.memory.buffer.byteLength <= MAX_REUSED_HEAP_BYTES) {
        program.FS.unlink(INPUT_PATH);
        owner.listener = undefined;
        spare = new WeakRef(decoder);
      }
      return status;
    } finally {
      process.exitCode = exitCode;
    }
  };
}
