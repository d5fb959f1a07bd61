import { accessSync, constants, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { FOLDERS } from '../drop-folder/layout.js';
import { describeProblem } from '../drop-folder/problems.js';
import { type Finding, failed, problemsOr, type Site, skipped, warning } from './finding.js';

const FIX = "Mount the share, and let the server's user write to it: see docs/drop-folder.md.";

function problemWith(path: string): Finding | undefined {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats)
      return warning(`${path} does not exist, and is made at the start.`, 'If it is a share, mount it first.');
    if (!stats.isDirectory()) return failed(`${path} is not a folder, and links are not followed.`, FIX);
    accessSync(path, constants.R_OK | constants.W_OK | constants.X_OK);
    return undefined;
  } catch (error) {
    return failed(`${path} cannot be used: ${describeProblem(error)}.`, FIX);
  }
}

export function checkDropFolder({ settings: { dropFolder }, server }: Site): Finding[] {
  if (server?.dropFolder) {
    const { fault, stuck, waiting } = server.dropFolder;
    const problems = [
      fault !== undefined && failed(`The drop folder does not work: ${fault}.`, FIX),
      stuck > 0 && warning(`Files that are stuck in the drop folder: ${stuck}.`, 'Its reports and alerts say why.'),
    ];
    return problemsOr(problems, `It is being watched. Files waiting: ${waiting}.`);
  }
  if (server || !dropFolder) return [skipped('There is no drop folder.')];
  return problemsOr(
    FOLDERS.map((name) => problemWith(join(dropFolder, name))),
    `${dropFolder} can be used.`,
  );
}
