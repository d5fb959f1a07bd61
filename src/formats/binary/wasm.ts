import { readFileSync } from 'node:fs';
import { nativePath } from '../../base/package.js';

/** Node's types leave WebAssembly out. */
declare const WebAssembly: {
  readonly Module: new (bytes: Uint8Array) => object;
  readonly Instance: new (module: object, imports: object) => { readonly exports: unknown };
};

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
  /** By pages of 64 KB. Views of the old buffer become empty. */
  grow(pages: number): number;
}

const modules = new Map<string, object>();

/** A new instance of `native/NAME.wat`. */
export function instantiate<Exports>(name: string, imports: object = {}): Exports {
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(nativePath(`${name}.wasm`)));
  modules.set(name, module);
  return new WebAssembly.Instance(module, imports).exports as Exports;
}
