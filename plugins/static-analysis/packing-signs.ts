// What packed programs have in common, whatever their packer and however their sections are named.
import type { ElfFile, PeFile } from 'sallyport/formats';
import type { PeSection } from '#formats';
import { DENSE_ENTROPY } from './entropy.js';

const MIN_SIGNS = 3;
const FEW_IMPORTS = 10;
const PAGE_BYTES = 4096;
const RESOURCE_DIRECTORY = 2;

interface Sign<File> {
  readonly id: string;
  /** Ordinary programs show the other signs now and then, so one of these has to be among them. */
  readonly decisive?: true;
  shows(file: File): boolean;
}

const isDense = ({ entropy }: { entropy: number }): boolean => entropy >= DENSE_ENTROPY;

function importsLittle({ imports, dotNet }: PeFile): boolean {
  const functions = imports.flatMap((library) => library.functions);
  // A packer keeps one import from each library, so that the system still loads them all.
  const oneEach = functions.includes('GetProcAddress') && functions.length <= FEW_IMPORTS + imports.length;
  return !dotNet && (functions.length <= FEW_IMPORTS || oneEach);
}

function isMostlyDense({ sections, headers }: PeFile): boolean {
  const resources = headers.directories[RESOURCE_DIRECTORY]?.address;
  const others = sections.filter(({ virtualAddress }) => virtualAddress !== resources);
  const size = (list: PeSection[]): number => list.reduce((sum, { sizeOfRawData }) => sum + sizeOfRawData, 0);
  return size(others.filter(isDense)) > size(others) / 2;
}

function hasOddNames({ sections }: PeFile): boolean {
  const names = sections.map(({ name }) => name);
  return new Set(names).size < names.length || names.some((name) => !/^[!-~]+$/.test(name));
}

/** Room for code that is not in the file. Incremental linking leaves such room too, under a name of its own. */
const isEmptyCode = ({ executable, sizeOfRawData, virtualSize, name }: PeSection): boolean =>
  executable && sizeOfRawData === 0 && virtualSize >= PAGE_BYTES && name !== '.textbss';

const PE_SIGNS: readonly Sign<PeFile>[] = [
  {
    id: 'dense-code',
    decisive: true,
    shows: (pe) => pe.sections.some((one) => (one.executable || one === pe.entrySection) && isDense(one)),
  },
  { id: 'empty-code-section', decisive: true, shows: (pe) => pe.sections.some(isEmptyCode) },
  { id: 'writable-entry', decisive: true, shows: (pe) => pe.entrySection?.writable === true },
  {
    id: 'writable-first-section',
    shows: ({ sections: [first], entrySection }) => first !== entrySection && first?.writable === true,
  },
  {
    id: 'late-entry',
    shows: ({ sections, entrySection }) =>
      entrySection !== undefined && sections.indexOf(entrySection) >= Math.max(2, sections.length - 2),
  },
  { id: 'mostly-dense', shows: isMostlyDense },
  { id: 'few-imports', shows: importsLittle },
  { id: 'odd-section-names', shows: hasOddNames },
];

const ELF_SIGNS: readonly Sign<ElfFile>[] = [
  { id: 'dense-code', decisive: true, shows: (elf) => elf.segments.some((one) => one.executable && isDense(one)) },
  {
    id: 'empty-code-segment',
    decisive: true,
    shows: (elf) =>
      elf.sections.length === 0 &&
      elf.segments.some((one) => one.executable && one.writable && one.memorySize > one.fileSize * 2 + PAGE_BYTES),
  },
  { id: 'writable-entry', shows: (elf) => elf.entrySegment?.writable === true },
  { id: 'no-sections', shows: (elf) => elf.sections.length === 0 },
  { id: 'no-imports', shows: (elf) => elf.imports.length === 0 },
];

function signsIfEnough<File>(signs: readonly Sign<File>[], file: File): string[] | undefined {
  const shown = signs.filter((sign) => sign.shows(file));
  return shown.length >= MIN_SIGNS && shown.some(({ decisive }) => decisive) ? shown.map(({ id }) => id) : undefined;
}

/** The signs shown, or undefined when they are too few to call the program packed. */
export function peSignsOfPacking(pe: PeFile): string[] | undefined {
  return signsIfEnough(PE_SIGNS, pe);
}

export function elfSignsOfPacking(elf: ElfFile): string[] | undefined {
  return signsIfEnough(ELF_SIGNS, elf);
}
