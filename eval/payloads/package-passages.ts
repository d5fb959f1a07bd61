import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pick, type Random } from './secret-samples.js';

const PACKAGES = fileURLToPath(new URL('../../../node_modules', import.meta.url));
const EXTENSIONS = { source: /\.[cm]?[jt]s$/, configuration: /\.(?:json|ya?ml|toml|gyp)$/, prose: /\.md$/ };
const MAX_FILE_BYTES = 256 * 1024;
const PASSAGE_CHARS = 2000;

function passageOf(random: Random, path: string): string {
  if (!statSync(path).isFile() || statSync(path).size > MAX_FILE_BYTES) return '';
  const text = readFileSync(path, 'utf8');
  const start = text.lastIndexOf('\n', Math.floor(random() * Math.max(0, text.length - PASSAGE_CHARS))) + 1;
  return text.slice(start, start + PASSAGE_CHARS);
}

/** Passages of real files of the installed packages, `count` of each sort. */
export function packagePassages(random: Random, count: number): Record<keyof typeof EXTENSIONS, string[]> {
  const names = readdirSync(PACKAGES, { recursive: true, encoding: 'utf8' }).sort();
  const passages = (extension: RegExp): string[] => {
    const candidates = names.filter((name) => extension.test(name));
    const found: string[] = [];
    while (found.length < count) {
      const passage = passageOf(random, join(PACKAGES, pick(random, candidates)));
      if (passage.trim() !== '') found.push(passage);
    }
    return found;
  };
  return {
    source: passages(EXTENSIONS.source),
    configuration: passages(EXTENSIONS.configuration),
    prose: passages(EXTENSIONS.prose),
  };
}
