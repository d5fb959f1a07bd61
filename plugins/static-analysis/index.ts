import { type Content, type ElfFile, type Parser, type PeFile, parseElf, parsePe } from 'sallyport/formats';
import { defineEngine, type Finding, type Item, type ScanContext } from 'sallyport/plugin';
import { unpackUpx } from '#formats';
import { ELF_RULES } from './elf-rules.js';
import { nameElfPacker, namePePacker } from './packers.js';
import { elfSignsOfPacking, peSignsOfPacking } from './packing-signs.js';
import { PE_RULES } from './pe-rules.js';
import type { Rule } from './rule.js';
import { summariseElf, summarisePe } from './summary.js';

/** Some linkers leave out the padding of the last section. */
const MAX_MISSING_PADDING_BYTES = 512;

interface Format<File> {
  readonly parse: Parser<File | undefined>;
  readonly rules: readonly Rule<File>[];
  isCutShort(file: File, content: Content): boolean;
  namePacker(file: File, content: Content): string | undefined;
  signsOfPacking(file: File): string[] | undefined;
  summarise(file: File, content: Content): Finding;
}

const PE: Format<PeFile> = {
  parse: parsePe,
  rules: PE_RULES,
  isCutShort: ({ sections, defects }, { bytes }) =>
    defects.has('section-header-missing') ||
    sections.some(
      ({ sizeOfRawData, fileEnd }) => sizeOfRawData > 0 && fileEnd >= bytes.length + MAX_MISSING_PADDING_BYTES,
    ),
  namePacker: namePePacker,
  signsOfPacking: peSignsOfPacking,
  summarise: summarisePe,
};

const ELF: Format<ElfFile> = {
  parse: parseElf,
  rules: ELF_RULES,
  // A file of debugging symbols keeps the segment table of a program whose code it does not hold.
  isCutShort: ({ defects, segments, sections }) =>
    defects.has('segment-table-unreadable') ||
    (sections.length === 0 && (segments.length === 0 || defects.has('segment-ends-outside-file'))),
  namePacker: nameElfPacker,
  signsOfPacking: elfSignsOfPacking,
  summarise: summariseElf,
};

function packedFinding(packer: string | undefined, signs: string[] | undefined, unpacked: boolean): Finding {
  // An unpacked image has lost its headers, and may be a decoy, so the finding keeps its weight.
  const consequence = unpacked ? 'was examined only in part' : 'was not examined';
  return {
    rule: 'packed',
    category: 'capability',
    severity: 'high',
    basis: 'heuristic',
    evidence: 'packed',
    description: `The program is packed with ${packer ?? 'an unknown packer'}, so its real code ${consequence}`,
    details: { packer, signs },
  };
}

async function analyse<File>(format: Format<File>, item: Item, context: ScanContext): Promise<void> {
  const file = item.parse(format.parse);
  if (!file) {
    context.incomplete("the program's headers are corrupt or cut short");
    return;
  }
  if (format.isCutShort(file, item)) context.incomplete('the program is corrupt or cut short');
  if (item.depth === 0) context.report(format.summarise(file, item));

  const packer = format.namePacker(file, item);
  const signs = format.signsOfPacking(file);
  const packed = packer !== undefined || signs !== undefined;
  const image = packed ? item.parse(unpackUpx) : undefined;
  if (packed) context.report(packedFinding(packer, signs, image !== undefined));
  if (image) await context.child({ name: 'unpacked-image', content: image });
  for (const { id, reason, severity, evidence, applies } of format.rules) {
    if (!applies(file, item)) continue;
    context.report({
      rule: id,
      category: 'capability',
      severity,
      basis: 'heuristic',
      description: reason,
      // In a packed program the oddities are the packer's work, and count once.
      evidence: evidence ?? (packed ? 'packed' : undefined),
    });
  }
}

export default defineEngine({
  contract: 1,
  name: 'static-analysis',
  version: '1.0.0',
  description: 'Finds packing, anomalies and signatures in the structure of PE and ELF files',
  technique: 'static',
  // No loader runs a program that lacks its signature.
  accepts: ({ type, proposedBy }) => (type.id === 'pe' || type.id === 'elf') && proposedBy === 'bytes',
  scan: (item, context) => (item.type.id === 'pe' ? analyse(PE, item, context) : analyse(ELF, item, context)),
});
