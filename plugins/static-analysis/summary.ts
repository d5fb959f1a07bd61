// The facts of a program, for whoever reviews it. A name is shown only if it is a usual one: the others are the file's
// own text, which findings may not hold.
import type { Content, ElfFile, PeFile } from 'sallyport/formats';
import type { Finding, Json } from 'sallyport/plugin';
import { measureBytes } from '#formats';

const MAX_PARTS_LISTED = 32;
const USUAL_SECTION = /^\.(text|[ersipx]?data|bss|rsrc|reloc|tls|CRT|didat|gfids|symtab)$/;

const MACHINE_NAMES: Readonly<Record<string, Readonly<Record<number, string>>>> = {
  PE: { 332: 'x86', 452: 'Arm', 34404: 'x86-64', 43620: 'Arm64' },
  ELF: {
    2: 'SPARC',
    3: 'x86',
    4: 'm68k',
    8: 'MIPS',
    20: 'PowerPC',
    21: 'PowerPC64',
    22: 's390',
    40: 'Arm',
    42: 'SuperH',
    43: 'SPARC64',
    62: 'x86-64',
    183: 'Arm64',
    243: 'RISC-V',
    258: 'LoongArch',
  },
};

interface Facts {
  readonly format: 'PE' | 'ELF';
  readonly machine: number;
  readonly is64Bit: boolean;
  readonly signed: boolean;
  readonly overlayOffset: number;
  readonly more: Readonly<Record<string, Json>>;
}

function summarise(content: Content, { format, is64Bit, signed, overlayOffset, ...facts }: Facts): Finding {
  const machine = MACHINE_NAMES[format]?.[facts.machine] ?? `machine ${facts.machine}`;
  const bits = is64Bit ? 64 : 32;
  const entropy = content.parse(measureBytes).entropy(0, content.bytes.length);
  const overlayBytes = content.bytes.length - overlayOffset;
  return {
    rule: 'program-facts',
    category: 'capability',
    severity: 'info',
    basis: 'definite',
    description: `${bits}-bit ${format} file for ${machine}, ${signed ? 'signed (the signer is not verified)' : 'unsigned'}`,
    details: { format, machine, bits, signed, entropy, overlayBytes, ...facts.more },
  };
}

export function summarisePe(pe: PeFile, content: Content): Finding {
  return summarise(content, {
    format: 'PE',
    machine: pe.headers.machine,
    is64Bit: pe.headers.is64Bit,
    signed: pe.authenticode?.digestMatches === true,
    overlayOffset: pe.overlayOffset,
    more: {
      dotNet: pe.dotNet !== undefined,
      libraries: pe.imports.length,
      imports: pe.imports.reduce((sum, { functions }) => sum + functions.length, 0),
      exports: pe.exports.length,
      sections: pe.sections
        .slice(0, MAX_PARTS_LISTED)
        .map(({ name, sizeOfRawData, entropy, writable, executable }) => ({
          name: USUAL_SECTION.test(name) ? name : undefined,
          size: sizeOfRawData,
          entropy,
          writable,
          executable,
        })),
      defects: [...pe.defects],
    },
  });
}

export function summariseElf(elf: ElfFile, content: Content): Finding {
  return summarise(content, {
    format: 'ELF',
    machine: elf.machine,
    is64Bit: elf.is64Bit,
    signed: elf.signed,
    overlayOffset: elf.overlayOffset,
    more: {
      kind: elf.kind,
      byteOrder: elf.bigEndian ? 'big' : 'little',
      libraries: elf.libraries.length,
      imports: elf.imports.length,
      executableStack: elf.executableStack,
      sectionCount: elf.sections.length,
      segments: elf.segments
        .slice(0, MAX_PARTS_LISTED)
        .map(({ fileSize, entropy, writable, executable }) => ({ size: fileSize, entropy, writable, executable })),
      defects: [...elf.defects],
    },
  });
}
