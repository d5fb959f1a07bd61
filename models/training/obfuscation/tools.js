// The parts of training that need Node: `node tools.js TOOL CACHE` maps each JSON line of its input to one of output.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { runInThisContext } from 'node:vm';

const [tool, cache] = process.argv.slice(2);
const load = createRequire(join(cache, 'tools', 'package.json'));
const TERSER_TIMEOUT_MS = 3000;
const pick = (seed, choices) => choices[seed % choices.length];

const TOOLS = {
  async features(code) {
    const { extractFeatures } = await import('../../../dist/plugins/obfuscation-model/features.js');
    return [...extractFeatures(code)];
  },
  terser(code, seed) {
    // terser never finishes on some files, and only a script run through `vm` can be given a time limit.
    const { minify_sync } = load('terser');
    globalThis.minify = () => minify_sync(code, { compress: false, toplevel: seed % 2 === 0 }).code;
    return runInThisContext('minify()', { timeout: TERSER_TIMEOUT_MS });
  },
  'javascript-obfuscator': (code, seed) =>
    load('javascript-obfuscator')
      .obfuscate(code, {
        seed: seed + 1,
        compact: seed % 4 > 0,
        renameGlobals: seed % 2 === 0,
        identifierNamesGenerator: pick(seed, ['hexadecimal', 'hexadecimal', 'hexadecimal', 'hexadecimal', 'mangled']),
        stringArrayEncoding: pick(seed, [[], ['base64'], ['rc4']]),
        controlFlowFlattening: seed % 7 < 2,
        numbersToExpressions: seed % 11 < 3,
        splitStrings: seed % 13 < 4,
        unicodeEscapeSequence: seed % 17 < 3,
      })
      .getObfuscatedCode(),
  'js-confuser': async (code, seed) =>
    (await load('js-confuser').obfuscate(code, { target: 'node', preset: pick(seed, ['low', 'medium']) })).code,
  jscrewit: (code) => load('jscrewit').encode(code.slice(0, 200)),
  gnirts: (code) => `eval(${load('gnirts').getCode(code)})`,
  'bash-obfuscate': (code, seed) => load('bash-obfuscate')(code, 2 + (seed % 6), seed % 2 === 0),
};

// Some tools print notices, which must not reach the output.
console.log = () => {};
let seed = 0;
for await (const line of createInterface({ input: process.stdin })) {
  let result = null;
  try {
    result = await TOOLS[tool](JSON.parse(line), seed++);
  } catch {
    // A tool may refuse syntax that it does not know; that sample is left out.
  }
  process.stdout.write(`${JSON.stringify(result ?? null)}\n`);
}
