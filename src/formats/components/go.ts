import compare from 'semver/functions/compare.js';
import valid from 'semver/functions/valid.js';
import { matchPairs, type Pair } from './component.js';

/** Go builds with the highest version of a module that anything asks for. */
function highestVersions(pairs: readonly Pair[]): [string, string][] {
  const highest = new Map<string, string>();
  for (const [name, version] of pairs) {
    if (typeof name !== 'string' || typeof version !== 'string' || !valid(version)) continue;
    if (compare(version, highest.get(name) ?? version) >= 0) highest.set(name, version);
  }
  return [...highest];
}

export function readGoMod(text: string): Pair[] {
  const required: Pair[] = [];
  const excluded = new Set<string>();
  const replacements = new Map<string, Pair>();
  let block = '';
  for (const line of text.replace(/\/\/.*|"/g, '').split('\n')) {
    const words = line.replace('(', ' (').trim().split(/\s+/);
    if (words[0] === ')') block = '';
    const directive = block || words.shift();
    if (words[0] === '(') block = directive ?? '';
    else if (directive === 'require') required.push([words[0], words[1]]);
    else if (directive === 'exclude') excluded.add(words.join(' '));
    else if (directive === 'replace') {
      const arrow = words.indexOf('=>');
      replacements.set(words.slice(0, arrow).join(' '), [words[arrow + 1], words[arrow + 2]]);
    }
  }
  return highestVersions(required.filter((pair) => !excluded.has(pair.join(' ')))).map(
    (pair) => replacements.get(pair.join(' ')) ?? replacements.get(pair[0]) ?? pair,
  );
}

/** It keeps the versions that were once used. One with only a `/go.mod` line was considered, and its code not fetched. */
export function readGoSum(text: string): Pair[] {
  const fetched = new Set(matchPairs(text, /^(\S+) (v[^\s/]+) h1:/gm).map((pair) => pair.join(' ')));
  const listed = matchPairs(text, /^(\S+) (v[^\s/]+)(?:\/go\.mod)? h1:/gm);
  return highestVersions(listed).filter((pair) => fetched.has(pair.join(' ')));
}
