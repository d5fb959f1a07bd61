// Tries passwords on an encrypted archive.
import { type Part, REASONS, type UnpackBudget } from './part.js';
import { unpackWithSevenZip } from './seven-zip.js';

/** The passwords to try on one archive, and the time that trying them may take. */
export interface Keyring {
  /** Calls `opens` with each password, the likeliest first, until it is true. A `slow` format gets fewer guesses. */
  find(cost: 'quick' | 'slow', opens: (password: string) => Promise<boolean>): Promise<string | undefined>;
}

export interface ArchiveBudget extends UnpackBudget {
  readonly keyring?: Keyring;
}

export const isLocked = (part: Part): boolean => part.kind === 'gap' && part.reason === REASONS.encrypted;

/** How many members stay unread. A wrong password may show as any fault, of a member or of the whole archive. */
export function countLocked(parts: readonly Part[]): number {
  const gaps = parts.filter((part) => part.kind === 'gap' && part.reason !== REASONS['too-large']);
  const isShut = parts.every(({ kind }) => kind === 'gap') || gaps.some(({ name }) => name === undefined);
  return isShut ? Infinity : gaps.length;
}

/** As `unpackWithSevenZip`, under the first password that opens more than none does. */
export async function unpackUnlocking(bytes: Buffer, format: string, budget: ArchiveBudget): Promise<Part[]> {
  let parts = await unpackWithSevenZip(bytes, format, budget);
  if (!parts.some(isLocked)) return parts;
  const locked = countLocked(parts);
  await budget.keyring?.find('slow', async (password) => {
    const attempt = await unpackWithSevenZip(bytes, format, budget, password);
    const opens = countLocked(attempt) < locked && !budget.timeIsUp;
    if (opens) parts = attempt;
    return opens;
  });
  return parts;
}
