import { readFileSync } from 'node:fs';
import { nativePath } from '../../base/package.js';

/** Node's types leave WebAssembly out. */
declare const WebAssembly: {
  readonly Module: new (bytes: Uint8Array) => object;
  readonly Instance: new (module: object, imports: object) => { readonly exports: unknown };
};

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

const modules = new Map<string, object>();

/** A new instance of `native/NAME.wat`. */
export function instantiate<Exports>(name: string, imports: object = {}): Exports {
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(nativePath(`${name}.wasm`)));
  modules.set(name, module);
  return new WebAssembly.Instance(module, imports).exports as Exports;
}

const PAGE_BYTES = 65536;

/** Views of the old buffer become empty if it grows. */
export function growTo(memory: WasmMemory, bytes: number): void {
  const missing = bytes - memory.buffer.byteLength;
  if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
}

/** Memory never shrinks, so whoever needs more gets an instance that is not kept. */
const MAX_KEPT_BYTES = 2 * 1024 * 1024;

/** Makes a function that gives an instance with at least so much memory. It may be the same one as last time. */
export function kernelsOf<Exports extends { readonly memory: WasmMemory }>(
  name: string,
  imports?: object,
): (memoryBytes: number) => Exports {
  let kept: Exports | undefined;
  return (memoryBytes) => {
    kept ??= instantiate<Exports>(name, imports);
    const kernel = memoryBytes > MAX_KEPT_BYTES ? instantiate<Exports>(name, imports) : kept;
    growTo(kernel.memory, memoryBytes);
    return kernel;
  };
}
