// Packs and signs a bundle. It carries the operator's files as they are, and the site's own engines convert them.
import { createHash, type KeyObject } from 'node:crypto';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { invalid } from '../../base/errors.js';
import { writeOutput } from '../../base/output-file.js';
import { fileMember, type Member, packMembers } from '../../base/packed-files.js';
import { describeIssues, nameSchema } from '../../base/validation.js';
import { isClutter, readHead } from '../gather.js';
import { bundleAllowance } from './allowance.js';
import {
  BUNDLE_FORMAT,
  type BundlePart,
  isBundle,
  MAX_BUNDLE_NAMES,
  MAX_HEADER_BYTES,
  type Manifest,
  writeHeader,
} from './format.js';

const PRIVATE_KEY = /^-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s/m;
const OPENING_BYTES = 512;

export interface BundleRecipe {
  readonly parts: readonly (BundlePart & { readonly path: string })[];
  /** Names of content that the site is to drop. */
  readonly remove: readonly string[];
  readonly createdAt: string;
}

export function checkRecipe({ parts, remove }: BundleRecipe): void {
  const names = [...parts.map(({ name }) => name), ...remove];
  if (names.length === 0) throw invalid('A bundle needs a path to carry, or a name to remove.');
  if (names.length > MAX_BUNDLE_NAMES) throw invalid(`A bundle has at most ${MAX_BUNDLE_NAMES} paths and removals.`);
  for (const [index, name] of names.entries()) {
    const { error } = nameSchema.safeParse(name);
    if (error) throw invalid(`"${name}" cannot name content: ${describeIssues(error)}.`);
    if (names.slice(0, index).some((other) => other.trim() === name.trim())) {
      throw invalid(`The name "${name}" occurs twice in the bundle. Rename a path, or put both in one folder.`);
    }
  }
}

/** The files that an import of `path` would read. */
async function* filesUnder(path: string, name: string, seen: Set<string>): AsyncGenerator<[string, string]> {
  const stats = await stat(path);
  if (stats.isFile()) yield [name, path];
  const real = stats.isDirectory() && (await realpath(path));
  if (!real || seen.has(real)) return;
  seen.add(real);
  for (const entry of (await readdir(path)).sort()) {
    if (!isClutter(entry)) yield* filesUnder(join(path, entry), `${name}/${entry}`, seen);
  }
}

async function* membersOf({ parts }: BundleRecipe): AsyncGenerator<Member> {
  const count = bundleAllowance();
  for (const [index, part] of parts.entries()) {
    let isEmpty = true;
    for await (const [name, path] of filesUnder(part.path, String(index), new Set())) {
      const opening = readHead(path, OPENING_BYTES);
      if (isBundle(opening)) throw invalid(`${path} is a bundle, and cannot be put into another.`);
      if (PRIVATE_KEY.test(opening.toString('latin1'))) {
        throw invalid(`${path} is a private key, which must not travel in a bundle. Move it elsewhere.`);
      }
      for await (const member of fileMember(name, path)) yield count(member);
      isEmpty = false;
    }
    if (isEmpty) throw invalid(`${part.path} holds no file.`);
  }
}

/** Returns the bundle's size. */
export function writeBundle(path: string, recipe: BundleRecipe, key: KeyObject, signal?: AbortSignal): Promise<number> {
  const manifestWith = (payload: Manifest['payload']): Manifest => ({
    format: BUNDLE_FORMAT,
    createdAt: recipe.createdAt,
    payload,
    parts: recipe.parts.map(({ path: _path, ...part }) => part),
    remove: [...recipe.remove],
  });
  return writeOutput(path, 0o644, async (draft) => {
    const room = writeHeader(manifestWith({ bytes: Number.MAX_SAFE_INTEGER, sha256: '0'.repeat(64) }), key).length;
    if (room > MAX_HEADER_BYTES) throw invalid('The names in the bundle are too long for its manifest.');
    await draft.writeFile(Buffer.alloc(room));
    const digest = createHash('sha256');
    let bytes = 0;
    const save = async (packed: AsyncIterable<Buffer>): Promise<void> => {
      for await (const chunk of packed) {
        digest.update(chunk);
        bytes += chunk.length;
        await draft.writeFile(chunk);
      }
    };
    await packMembers(membersOf(recipe), save, signal);
    await draft.write(writeHeader(manifestWith({ bytes, sha256: digest.digest('hex') }), key, room), 0, room, 0);
  });
}
