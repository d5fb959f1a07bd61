// Assembles our own WebAssembly, from native/NAME.wat to dist/native/NAME.wasm.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import loadWabt from 'wabt';
import { ROOT } from './project.js';

export async function buildWasm() {
  const wabt = await loadWabt();
  mkdirSync(join(ROOT, 'dist/native'), { recursive: true });
  for (const name of readdirSync(join(ROOT, 'native')).filter((file) => file.endsWith('.wat'))) {
    const module = wabt.parseWat(name, readFileSync(join(ROOT, 'native', name), 'utf8'));
    module.validate();
    const { buffer } = module.toBinary({ write_debug_names: true });
    writeFileSync(join(ROOT, 'dist/native', name.replace(/wat$/, 'wasm')), buffer);
  }
}
