import type { Content, ElfFile, PeFile } from 'sallyport/formats';

interface Packer {
  readonly name: string;
  readonly sections?: RegExp;
  /** Matches the hex of the first bytes at the entry point. */
  readonly entryCode?: RegExp;
}

const ENTRY_BYTES = 32;
/** How far from either end of an ELF file UPX leaves its mark. */
const UPX_MARK_BYTES = 1024;

/** The outermost of two layers is listed first. */
const PACKERS: readonly Packer[] = [
  { name: "y0da's Crypter", sections: /^\.?y[CP]$/ },
  { name: 'UPX', sections: /^\.?UPX[0-2!]$/, entryCode: /^60be.{8}8dbe.{8}(57|c787)/ },
  { name: 'ASPack', sections: /^\.aspack$/i, entryCode: /^60e803000000e9eb045d4555c3/ },
  { name: 'FSG', entryCode: /^(8725.{8}619455a4b680ff13|be.{8}ad93ad97ad5696b280|bb.{8}bf.{8}be.{8}53e80a000000)/ },
  { name: 'MEW', sections: /^MEW(\0|$)/ },
  { name: 'PESpin', sections: /^\.taz$/, entryCode: /^eb016860e8000000008b1c2483c312/ },
  { name: 'Petite', sections: /^\.?petite$/ },
  { name: 'Upack', sections: /^\.(Upack|ByDwing)$/, entryCode: /^be.{8}ad50ff7634eb/ },
  { name: 'WWPack32', sections: /^\.WWP(32|ACK)$/ },
  { name: 'MPRESS', sections: /^\.MPRESS[12]$/ },
  { name: 'NsPack', sections: /^\.?nsp[0-2]$/ },
  {
    name: 'PECompact',
    sections: /^(PEC2(TO|MO)?|pec[1-6])$/,
    entryCode: /^b8.{8}5064ff3500000000648925.{8}33c089085045/,
  },
  { name: 'RLPack', sections: /^\.RLPack$/ },
  { name: 'kkrunchy', sections: /^kkrunchy$/ },
  { name: 'NeoLite', sections: /^\.neolite?$/ },
  { name: 'Themida', sections: /^\.?(themida|winlice)/i },
  { name: 'VMProtect', sections: /^\.vmp[0-2]$/ },
  { name: 'Enigma', sections: /^\.enigma[12]$/ },
];

export function namePePacker({ sections, entryOffset }: PeFile, { bytes }: Content): string | undefined {
  const code = entryOffset ? bytes.toString('hex', entryOffset, entryOffset + ENTRY_BYTES) : '';
  return PACKERS.find(
    (packer) => packer.entryCode?.test(code) || sections.some(({ name }) => packer.sections?.test(name)),
  )?.name;
}

export function nameElfPacker({ sections }: ElfFile, { bytes }: Content): string | undefined {
  const marked = bytes.subarray(0, UPX_MARK_BYTES).includes('UPX!');
  // An ordinary program that mentions the mark keeps it far from its headers, and keeps its sections.
  return marked || (sections.length === 0 && bytes.subarray(-UPX_MARK_BYTES).includes('UPX!')) ? 'UPX' : undefined;
}
