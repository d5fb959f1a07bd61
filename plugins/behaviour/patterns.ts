// Capabilities that are ordinary alone, but seldom together.
import type { Category, Severity } from 'sallyport/plugin';
import type { Capability } from './rule.js';

/** Browsers, runtimes and security suites are able to do nearly everything, so breadth says nothing of them. */
const MAX_FOCUSED_PROGRAM_BYTES = 8 * 1024 * 1024;
const MANY_TACTICS = 5;

export interface Pattern {
  readonly id: string;
  readonly reason: string;
  readonly attack: readonly string[];
  readonly category: Category;
  readonly severity: Severity;
  applies(found: readonly Capability[], size: number): boolean;
  /** Lists of capabilities. The first is flagged, and the second is not. */
  readonly examples: readonly [readonly string[], readonly string[]];
}

const has = (found: readonly Capability[], ...ids: string[]): boolean => found.some(({ id }) => ids.includes(id));

function isImplant(found: readonly Capability[], size: number): boolean {
  const tactics = new Set(found.filter(({ severity }) => severity !== 'info').map(({ tactic }) => tactic));
  const settlesIn = tactics.has('injection') && tactics.has('persistence');
  const spies = tactics.has('credential-theft') || tactics.has('surveillance');
  return size <= MAX_FOCUSED_PROGRAM_BYTES && ((settlesIn && spies) || tactics.size >= MANY_TACTICS);
}

export const PATTERNS: readonly Pattern[] = [
  {
    id: 'ransomware-pattern',
    reason: 'The program holds a ransom note, and is able to encrypt files or to prevent their recovery',
    attack: ['T1486', 'T1490'],
    category: 'malware',
    severity: 'high',
    applies: (found) =>
      has(found, 'ransom-note') && has(found, 'file-encryption', 'snapshot-deletion', 'recovery-disabling'),
    examples: [
      ['ransom-note', 'file-encryption'],
      ['file-encryption', 'snapshot-deletion'],
    ],
  },
  {
    id: 'sabotage-pattern',
    reason: 'The program is able to delete backups and to switch off recovery',
    attack: ['T1490'],
    category: 'capability',
    severity: 'high',
    applies: (found) => has(found, 'snapshot-deletion') && has(found, 'recovery-disabling'),
    examples: [
      ['snapshot-deletion', 'recovery-disabling'],
      ['snapshot-deletion', 'scheduled-task'],
    ],
  },
  {
    id: 'stealer-pattern',
    reason: "The program is able to read browsers' passwords, and also hunts for wallets or reports to a chat service",
    attack: ['T1555.003', 'T1567.004'],
    category: 'capability',
    severity: 'high',
    applies: (found) => has(found, 'browser-passwords') && has(found, 'wallet-harvesting', 'chat-upload'),
    examples: [
      ['browser-passwords', 'chat-upload'],
      ['browser-passwords', 'credential-store-reading'],
    ],
  },
  {
    id: 'implant-pattern',
    reason: 'The program combines several of the tactics of an implant',
    attack: ['T1055', 'T1547'],
    category: 'capability',
    severity: 'high',
    applies: isImplant,
    examples: [
      ['remote-thread-injection', 'run-key', 'keylogging'],
      ['remote-thread-injection', 'thread-hijacking', 'launch-hijacking', 'debugger-detection'],
    ],
  },
];
