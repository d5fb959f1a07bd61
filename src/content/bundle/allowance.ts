import { invalid } from '../../base/errors.js';
import type { Member } from '../../base/packed-files.js';
import { MB } from '../../base/units.js';
import { MAX_IMPORT_FILES, MAX_IMPORT_UNPACKED_MB } from '../gather.js';

/** Counts one bundle's members as they pass, on both sides of the gap, and throws before the one that is too many. */
export function bundleAllowance(): (member: Member) => Member {
  let files = 0;
  let bytes = 0;
  return (member) => {
    files++;
    bytes += member.size;
    if (files <= MAX_IMPORT_FILES && bytes <= MAX_IMPORT_UNPACKED_MB * MB) return member;
    throw invalid(`A bundle holds at most ${MAX_IMPORT_FILES} files and ${MAX_IMPORT_UNPACKED_MB} MB`);
  };
}
