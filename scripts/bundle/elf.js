// What a bundle's binaries need of the machine that runs them.
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readSync } from 'node:fs';
import { basename } from 'node:path';

/** glibc's own libraries and GCC's two, which even a minimal distribution has. */
const BASE_LIBRARY = /^(ld-linux-x86-64|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so\./;

function isElf(path) {
  const magic = Buffer.alloc(4);
  const descriptor = openSync(path, 'r');
  readSync(descriptor, magic);
  closeSync(descriptor);
  return magic.toString('latin1') === '\x7fELF';
}

const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const highest = (versions) => versions.toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);

/**
 * The oldest glibc that runs these files, and the oldest libstdc++ unless one is among them.
 * Throws if one needs a further library that is not among them.
 */
export function systemNeeds(files) {
  const binaries = files.filter(isElf);
  const shipped = new Set(binaries.map((path) => basename(path)));
  const listings = binaries.map((path) => {
    const listing = execFileSync('objdump', ['--private-headers', path], { encoding: 'utf8' });
    const foreign = captures(listing, /NEEDED\s+(\S+)/g).filter(
      (name) => !BASE_LIBRARY.test(name) && !shipped.has(name),
    );
    if (foreign.length === 0) return listing;
    throw new Error(`${basename(path)} needs ${foreign.join(', ')}, which another machine may lack.`);
  });
  const versionsOf = (library) => captures(listings.join('\n'), new RegExp(`\\b${library}_([\\d.]+)`, 'g'));
  const glibcxx = shipped.has('libstdc++.so.6') ? undefined : highest(versionsOf('GLIBCXX'));
  return { glibc: highest(versionsOf('GLIBC')), glibcxx };
}
