import type { PeFile } from 'sallyport/formats';
import type { PeDefect } from '#formats';
import { DENSE_ENTROPY, isOpaque } from './entropy.js';
import { CODE, DATA, type Rule } from './rule.js';

const OBFUSCATOR_MARK =
  /(^|\.)(ConfusedBy|Dotfuscator|BabelObfuscator|ObfuscatedByGoliath|Yano|ZYXDNGuarder|NineRays\.Obfuscator\.Evaluation|SmartAssembly\.Attributes\.PoweredBy)(Attribute)?$/;

/** Defects that no linker produces. */
const MALFORMATIONS: readonly PeDefect[] = [
  'unknown-magic',
  'too-many-directories',
  'too-many-sections',
  'odd-file-alignment',
  'section-misaligned',
  'section-unusable',
  'import-directory-unreadable',
  'import-name-unreadable',
  'too-many-import-errors',
  'resources-too-deep',
  'resource-directory-too-long',
];

export const PE_RULES: readonly Rule<PeFile>[] = [
  {
    id: 'writable-code',
    reason: 'A section is both writable and executable, so the program can change its own code',
    severity: 'low',
    applies: (pe) => pe.defects.has('section-writable-code'),
    examples: [{ parts: [{ ...CODE, access: 'rwx' }] }, { parts: [CODE, DATA] }],
  },
  {
    id: 'dense-code',
    reason: 'A code section has the high entropy of compressed or encrypted data',
    severity: 'low',
    applies: (pe) => pe.sections.some(({ executable, entropy }) => executable && entropy >= DENSE_ENTROPY),
    examples: [{ parts: [{ ...CODE, fill: 'random' }] }, { parts: [CODE, { ...DATA, fill: 'random' }] }],
  },
  {
    id: 'entry-outside-code',
    reason: 'The entry point lies outside the code sections',
    severity: 'low',
    applies: (pe) => pe.headers.addressOfEntryPoint !== 0 && !pe.entrySection?.executable,
    examples: [
      { parts: [CODE, DATA], entry: 1 },
      { parts: [DATA, CODE], entry: 1 },
    ],
  },
  {
    id: 'malformed-headers',
    reason: 'The headers break the format in a way that misleads analysis tools',
    severity: 'low',
    applies: (pe) => MALFORMATIONS.some((defect) => pe.defects.has(defect)),
    examples: [{ patch: { 152: [0, 0] } }, {}],
  },
  {
    id: 'opaque-overlay',
    reason: 'Compressed or encrypted data is appended to the program',
    severity: 'low',
    applies: (pe, content) => isOpaque(content, pe.overlayOffset, content.bytes.length - (pe.authenticode?.size ?? 0)),
    examples: [{ overlay: 'random' }, { overlay: 'plain' }],
  },
  {
    id: 'broken-signature',
    reason: 'The Authenticode signature is damaged, or the file has changed since it was signed',
    severity: 'medium',
    applies: ({ authenticode }) => authenticode?.digestMatches === false,
    examples: [{ signature: 'stale' }, { signature: 'matching' }],
  },
  {
    id: 'obfuscated-assembly',
    reason: 'The .NET metadata is unreadable, or bears the mark of an obfuscator',
    severity: 'medium',
    evidence: 'obfuscation',
    applies: ({ dotNet }) =>
      dotNet !== undefined && (!dotNet.readable || dotNet.types.some((type) => OBFUSCATOR_MARK.test(type))),
    examples: [{ dotNetTypes: ['ConfusedByAttribute'] }, { dotNetTypes: ['Program'] }],
  },
];
