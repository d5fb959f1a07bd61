import type { ElfFile } from 'sallyport/formats';
import { DENSE_ENTROPY, isOpaque } from './entropy.js';
import { CODE, DATA, type Rule } from './rule.js';

/** On PA-RISC, 64-bit PowerPC and Itanium the entry point may be a descriptor among the data. */
const DESCRIPTOR_MACHINES: readonly number[] = [15, 21, 50];

const isLoadable = ({ kind }: ElfFile): boolean => kind === 'executable' || kind === 'shared';

export const ELF_RULES: readonly Rule<ElfFile>[] = [
  {
    id: 'writable-code',
    reason: 'A segment is both writable and executable, so the program can change its own code',
    severity: 'low',
    applies: (elf) => isLoadable(elf) && elf.segments.some(({ writable, executable }) => writable && executable),
    examples: [{ parts: [{ ...CODE, access: 'rwx' }] }, { parts: [CODE, DATA] }],
  },
  {
    id: 'dense-code',
    reason: 'A code segment has the high entropy of compressed or encrypted data',
    severity: 'low',
    applies: (elf) => elf.segments.some(({ executable, entropy }) => executable && entropy >= DENSE_ENTROPY),
    examples: [{ parts: [{ ...CODE, fill: 'random' }] }, { parts: [CODE, { ...DATA, fill: 'random' }] }],
  },
  {
    id: 'entry-outside-code',
    reason: 'The entry point lies outside the code segments',
    severity: 'low',
    applies: (elf) =>
      isLoadable(elf) &&
      elf.entryPoint !== 0 &&
      !elf.entrySegment?.executable &&
      !DESCRIPTOR_MACHINES.includes(elf.machine),
    examples: [
      { parts: [CODE, DATA], entry: 1 },
      { parts: [DATA, CODE], entry: 1 },
    ],
  },
  {
    id: 'no-section-table',
    reason: 'The section table is missing or damaged, which hinders analysis tools',
    severity: 'low',
    applies: (elf) => isLoadable(elf) && (elf.sections.length === 0 || elf.defects.has('section-ends-outside-file')),
    examples: [{ patch: { 40: [0, 0, 0, 0] } }, {}],
  },
  {
    id: 'malformed-headers',
    reason: 'The header states a false word size or byte order, which misleads analysis tools',
    severity: 'medium',
    applies: (elf) => elf.defects.has('false-identification'),
    examples: [{ patch: { 5: [2] } }, {}],
  },
  {
    id: 'odd-interpreter',
    reason: 'The program is started by a loader in a folder that any user can write to',
    severity: 'medium',
    applies: ({ interpreter = '' }) => /^\/(tmp|var\/tmp|dev\/shm)\//.test(interpreter),
    examples: [{ interpreter: '/dev/shm/ld.so' }, { interpreter: '/lib/ld-musl-x86_64.so.1' }],
  },
  {
    id: 'opaque-overlay',
    reason: 'Compressed or encrypted data is appended to the program',
    severity: 'low',
    applies: (elf, content) => isOpaque(content, elf.overlayOffset, content.bytes.length),
    examples: [{ overlay: 'random' }, { overlay: 'plain' }],
  },
];
