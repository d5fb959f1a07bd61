// Generated .ndb and .ldb signatures. Each has a part that no ordinary file holds, and comes with bytes that match it.
// The shares are estimates of the official database's, which could not be measured.
import type { Material, Source } from './material.js';

const NDB_TARGETS = { 1: 62, 0: 16, 3: 9, 7: 5, 2: 3, 4: 2, 6: 2, 10: 1 };
const LDB_TARGETS = { 1: 84, 0: 5, 6: 3, 2: 3, 3: 2, 7: 2, 4: 0.5, 10: 0.5 };
const PE_OFFSETS = { '*': 80, 'EP+0': 12, 'S0+16': 3, 'EOF-512,256': 3, '1024,4096': 2 };
const OTHER_OFFSETS = { '*': 94, 'EOF-512,256': 3, '1024,4096': 3 };

export type Target = `${keyof typeof NDB_TARGETS}`;

export interface Generated {
  readonly line: string;
  readonly target: Target;
  readonly offset: string;
  /** Matches when it lies at the offset, in a file of the target type. */
  readonly witness: Buffer;
}

interface Pattern {
  readonly hex: string;
  readonly witness: Buffer;
}

const isNormalised = (target: Target): boolean => target === '3' || target === '7';
const isBinary = (target: Target): boolean => ['0', '1', '2', '6'].includes(target);
const plain = (witness: Buffer): Pattern => ({ hex: witness.toString('hex'), witness });

function sourceOf(material: Material, target: Target): Source {
  if (target === '0') return material.pick(['pe', 'elf', 'text'] as const);
  return target === '6' ? 'elf' : isBinary(target) ? 'pe' : 'text';
}

function piece(material: Material, target: Target, isRare: boolean, codeShare: number): Buffer {
  const source = sourceOf(material, target);
  if (source !== 'text' && material.chance(codeShare)) {
    return isRare ? material.rareCode(source) : material.code(source, material.between(8, 24));
  }
  const text = isRare ? material.rareString(source) : material.string(source);
  return Buffer.from(isNormalised(target) ? text.toLowerCase() : text, 'latin1');
}

/** Ordinary bytes and rare ones, joined by a wildcard, a jump or an alternative. */
function joined(material: Material, target: Target, codeShare: number): Pattern {
  const pieces = [false, true].map((isRare) => piece(material, target, isRare, codeShare));
  if (material.chance(0.3)) pieces.reverse();
  const [first, second] = pieces as [Buffer, Buffer];
  const gap = material.weighted({
    '????????': 30,
    '??': 15,
    '7?': 5,
    '{4}': 10,
    '{-64}': 15,
    '{2-200}': 8,
    '*': 12,
    '(78|79)': 5,
  });
  const filling = ['??', '7?', '(78|79)'].includes(gap) ? 'x' : 'xxxx';
  const witness = Buffer.concat([first, Buffer.from(filling), second]);
  return { hex: first.toString('hex') + gap + second.toString('hex'), witness };
}

export function ndbSignature(material: Material, name: string): Generated {
  const target = material.weighted<Target>(NDB_TARGETS);
  const offset = material.weighted<string>(target === '1' ? PE_OFFSETS : OTHER_OFFSETS);
  const { hex, witness } = material.chance(0.35)
    ? joined(material, target, 0.8)
    : plain(piece(material, target, true, 0.8));
  return { line: `${name}:${target}:${offset}:${hex}`, target, offset, witness };
}

function subsignature(material: Material, target: Target, isRare: boolean): Pattern {
  if (isRare && material.chance(0.08)) return joined(material, target, 0.5);
  if (!isBinary(target) || material.chance(0.75)) return plain(piece(material, target, isRare, 0.25));
  const { hex, witness } = plain(piece(material, target, isRare, 0));
  const modifiers = material.weighted({ w: 60, i: 20, wa: 10, iwa: 10 });
  const isWide = modifiers.includes('w');
  return {
    hex: `${hex}::${modifiers}`,
    witness: isWide ? Buffer.from(witness.toString('latin1'), 'utf16le') : witness,
  };
}

export function ldbSignature(material: Material, name: string): Generated {
  const target = material.weighted<Target>(LDB_TARGETS);
  const count = Number(material.weighted({ 2: 8, 3: 15, 4: 10, 5: 55, 6: 6, 8: 4, 12: 2 }));
  const rareAt = material.between(0, count - 1);
  const parts = Array.from({ length: count }, (_, at) =>
    subsignature(material, target, at === rareAt || material.chance(0.55)),
  );
  const fields = parts.map(({ hex }) => hex);
  const numbers = [...parts.keys()];
  const others = numbers.filter((at) => at !== rareAt);
  const form = count < 3 ? 'all' : material.weighted({ all: 84, any: 8, count: 6, pcre: 2 });
  const expression = {
    all: numbers.join('&'),
    any: `${rareAt}&(${others.join('|')})`,
    count: `${rareAt}&((${others.join('|')})>1)`,
    pcre: `${numbers.join('&')}&${count}`,
  }[form];
  if (form === 'pcre') fields.push(`${numbers.join('&')}/key[a-z]{2,8}=\\d+/i`);
  const witness = Buffer.concat([
    ...parts.flatMap((part) => [part.witness, Buffer.from(' ')]),
    Buffer.from('keyname=1'),
  ]);
  return {
    line: `${name};Engine:81-255,Target:${target};${expression};${fields.join(';')}`,
    target,
    offset: '*',
    witness,
  };
}
