// Extended and logical signatures, imported and scanned by the real commands, with clamscan as the reference.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, it } from 'vitest';
import { runCommand } from '../../bench/appliance.js';
import { windowsPrograms } from '../../bench/scan/corpus.js';
import { builtInSources } from '../../src/engines/sources.js';
import { fields, tar, zip } from '../support/archives.js';
import { Grammar, hex, type Piece, wide } from '../support/clamav-grammar.js';
import { eml } from '../support/mails.js';
import { compoundFile } from '../support/office.js';
import { buildElf, buildPe } from '../support/programs.js';
import { temporaryFolder } from '../support/temporary.js';

if (!process.env.SALLYPORT_TEST_DATA) throw new Error('Set SALLYPORT_TEST_DATA to the folder that holds data/clamav.');
const REAL_SETS = join(process.env.SALLYPORT_TEST_DATA, 'data/clamav');
const SEED = Number(process.env.SALLYPORT_FUZZ_SEED ?? 1);
const ENGINES = ['clamav', 'archives', 'mail'];
/** Starts a file that is of no type, and has no normalised form. */
const BINARY = '\0\x81\0\0\x01\0\x02\x03';
const OUTPUT = { encoding: 'utf8', maxBuffer: 1 << 28 } as const;

const bytesOf = (text: string) => Buffer.from(text, 'latin1');
const logical = (rest: string, block = 'Target:0') => `;Engine:81-255,${block};${rest}`;

/** A signature that starts with its separator is given a name. Returns those that found something. */
function expectAgreement(signatures: string[], samples: (string | Buffer)[]) {
  const lines = new Map(
    signatures.map((line, at) => (/^[:;]/.test(line) ? [`S${at}`, `S${at}${line}`] : [line.split(';')[0]!, line])),
  );
  const fileOf = (isLogical: boolean) =>
    bytesOf(
      `${[...lines.values()].filter((line) => /^[^:]*;/.test(line) === isLogical).join('\n')}\nNone${isLogical ? logical('0;') : ':0:*:'}${hex('in no sample')}\n`.trimStart(),
    );
  const database = temporaryFolder({ 'a.ndb': fileOf(false), 'a.ldb': fileOf(true) });
  const files = samples.map((sample) => (typeof sample === 'string' ? bytesOf(sample) : sample));
  const folder = temporaryFolder({ ...files });

  const reference = spawnSync('clamscan', ['--allmatch', '-d', database, folder], OUTPUT);
  expect(reference.status, reference.stderr).toBe(1);
  const theirs = new Set(
    [...reference.stdout.matchAll(/(\d+): (.*)\.UNOFFICIAL FOUND$/gm)].map(([, file, rule]) => `${file} ${rule}`),
  );

  const dataDir = temporaryFolder();
  expect(runCommand('import', '--data-dir', dataDir, database)).not.toMatch(/not understood|unsupported/i);
  const others = builtInSources().flatMap(({ label }) => (ENGINES.includes(label) ? [] : label));
  const command = [
    'dist/src/cli/main.js',
    'scan',
    '--json',
    '--data-dir',
    dataDir,
    '--threads',
    '1',
    '--disabled-engines',
    others.join(),
    folder,
  ];
  const results = spawnSync(process.execPath, command, OUTPUT)
    .stdout.trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(results).toHaveLength(files.length);
  const ours = new Set<string>(
    results.flatMap(({ name, findings }) =>
      findings.filter(({ engine }) => engine === 'clamav').map(({ rule }) => `${basename(name)} ${rule}`),
    ),
  );

  const lacking = (from: Set<string>, other: Set<string>) =>
    [...from]
      .filter((pair) => !other.has(pair))
      .map((pair) => {
        const [file, rule] = pair.split(' ');
        return `${lines.get(rule!)} in ${file}: ${JSON.stringify(files[Number(file)]!.toString('latin1', 0, 600))}`;
      });
  expect({ missed: lacking(theirs, ours), extra: lacking(ours, theirs) }).toEqual({ missed: [], extra: [] });
  return [...new Set([...theirs].map((pair) => lines.get(pair.split(' ')[1]!)!))];
}

it('agrees on patterns, modifiers and offsets', () => {
  const grammar = new Grammar(SEED);
  const signatures: string[] = [];
  const samples = grammar.some(300, 300, () => {
    const [first, ...others] = grammar.some(4, 4, (index) => {
      const modifiers = grammar.modifiers();
      const pattern = grammar.pattern(modifiers);
      const offset = index > 0 ? '*' : grammar.pick(['*', '8', '9', '6,3', '9,20', 'EOF-300,280']);
      const count = grammar.pick(['', '', '', '=1', '>1']);
      signatures.push(
        modifiers || count ? logical(`0${count};${offset}:${pattern.text}`) : `:0:${offset}:${pattern.text}`,
      );
      return pattern;
    });
    const pieces = () => [first!, ...others, grammar.pick(others)].map((it) => grammar.nearMiss(it.sample()));
    return grammar.some(3, 3, () => BINARY + pieces().join(grammar.filling(0, 2)));
  });
  expect(expectAgreement(signatures, samples.flat()).length).toBeGreaterThan(0.4 * signatures.length);
});

it('agrees on logical expressions', () => {
  const grammar = new Grammar(SEED);
  const words = ['first of them', 'two', 'the third, which is longer', '4th'];
  const subsignatures = words.map(hex).join(';');
  const samples: string[] = [];
  // A result lists only so many findings, so each sample has a key that selects some of the signatures.
  const signatures = grammar.some(12, 12, (group) => {
    const key = `<key ${group}>`;
    samples.push(
      ...grammar.some(12, 12, () => BINARY + key + grammar.some(0, 7, () => grammar.pick(words)).join('\0')),
    );
    return grammar.some(30, 30, () => logical(`4&${grammar.expression(4)};${subsignatures};${hex(key)}`));
  });
  const bare = grammar.some(8, 8, () => logical(`${grammar.expression(4)};${subsignatures}`));
  expect(expectAgreement([...signatures.flat(), ...bare], samples).length).toBeGreaterThan(200);
});

it('agrees on regular expressions and byte comparisons', () => {
  const grammar = new Grammar(SEED);
  const signatures: string[] = [];
  const samples = grammar.some(150, 150, (group) => {
    const key = `<${String(group).padStart(6, '-')}>`;
    const number = grammar.byteCompare(key.length);
    signatures.push(logical(`0&1;${hex(key)};0${number.text}`));
    const regexes = grammar.some(6, 6, (index): Piece => {
      const regex = grammar.regex();
      const offset = index > 0 ? '' : grammar.pick(['', '24:', '20,4:', '24,12:', 'EOF-30,20:']);
      const flags = [...'gerismxEU'].filter(() => grammar.chance(0.2)).join('');
      const expression = grammar.pick(['1', '0&1', '0&1', '0&1=1', '1>1', '0&1=0']);
      signatures.push(
        logical(`${expression};${hex(key)};${offset}${grammar.pick(['0', '0=1', '0>0'])}/${regex.text}/${flags}`),
      );
      return regex;
    });
    const texts = () => [...regexes, grammar.pick(regexes)].map((it) => grammar.nearMiss(it.sample()));
    return grammar.some(
      4,
      4,
      () => BINARY + key + number.sample().padEnd(8, '.') + texts().join(grammar.pick(['', ' ', '\n'])),
    );
  });
  expect(expectAgreement(signatures, samples.flat()).length).toBeGreaterThan(0.3 * signatures.length);
});

/** With one section, and an entry point 16 bytes into it. */
function machO(is64Bit: boolean, code: Buffer) {
  const words = (...values: number[]) => fields(...values.map((value): [4, number] => [4, value]));
  const addresses = (...values: number[]) =>
    fields(...values.map((value): [4 | 8, number] => [is64Bit ? 8 : 4, value]));
  const section = Buffer.concat([Buffer.alloc(32), addresses(0x1200, code.length), words(512, 4)], is64Bit ? 80 : 68);
  const segment = [
    words(is64Bit ? 0x19 : 1, (is64Bit ? 72 : 56) + section.length),
    Buffer.alloc(16),
    addresses(0x1000, 4096, 0, 4096),
    words(7, 5, 1, 0),
    section,
  ];
  const thread = is64Bit
    ? words(0x80000028, 24, 528, 0, 0, 0)
    : words(5, 80, 1, 16, ...Array(10).fill(0), 0x1210, 0, 0, 0, 0, 0);
  const commands = Buffer.concat([...segment, thread]);
  const header = words(
    is64Bit ? 0xfeedfacf : 0xfeedface,
    is64Bit ? 0x1000007 : 7,
    3,
    2,
    2,
    commands.length,
    0,
    ...(is64Bit ? [0] : []),
  );
  return Buffer.concat([Buffer.concat([header, commands], 512), code]);
}

function versionedProgram() {
  const padded = (bytes: Buffer) => Buffer.concat([bytes], (bytes.length + 3) & -4);
  const text = (value: string) => bytesOf(wide(`${value}\0`));
  const node = (key: string, valueLength: number, ...content: Buffer[]) => {
    const head = padded(Buffer.concat([fields([2, 0], [2, valueLength], [2, 1]), text(key)]));
    const bytes = Buffer.concat([head, ...content.map(padded)]);
    bytes.writeUInt16LE(bytes.length);
    return bytes;
  };
  const strings = Object.entries({ CompanyName: 'Example', FileVersion: '1.2', Comments: 'ProductName' }).map(
    ([key, value]) => node(key, value.length + 1, text(value)),
  );
  const resource = node(
    'VS_VERSION_INFO',
    52,
    Buffer.concat([fields([4, 0xfeef04bd], [4, 0x10000])], 52),
    node('StringFileInfo', 0, node('040904b0', 0, ...strings)),
    node('VarFileInfo', 0, node('Translation', 4, fields([4, 0x4b00409]))),
  );
  const program = buildPe({ resource });
  // From raw data to version information.
  program[program.indexOf(fields([4, 10], [4, 0x80000018]))] = 16;
  return program;
}

it('agrees on offsets in programs, and on the target block', () => {
  const grammar = new Grammar(SEED);
  const code = () => bytesOf(grammar.word(1500, 1500));
  const parts = () => ['rx', 'rw'].map((access, at) => ({ name: `.s${at}`, access, fill: code() }));
  const real = windowsPrograms()
    .map((path) => readFileSync(path))
    .filter((it) => it.length < 100_000 && !it.includes('CLAM'));
  const programs: [target: number, bytes: Buffer][] = [
    ...[false, true].flatMap((is64Bit): [number, Buffer][] => [
      [1, buildPe({ is64Bit, parts: parts(), entry: Number(is64Bit) })],
      [6, buildElf({ is64Bit, bigEndian: !is64Bit, parts: parts() })],
      [9, machO(is64Bit, code())],
    ]),
    [6, readFileSync('/usr/bin/true')],
    ...real.slice(0, 6).map((bytes): [number, Buffer] => [1, bytes]),
  ];
  // Which bytes lie at an offset is for the two scanners to say, so every likely place gets a signature.
  const signatures = programs.flatMap(([target, bytes]) => {
    const starts = grammar
      .some(12, 12, () => grammar.pick([512, 64, 16]) * grammar.between(0, 24))
      .filter((at) => at + 12 < bytes.length);
    const patterns = [bytes.indexOf('KERNEL32'), bytes.indexOf('/ld-linux'), 512, 528, 1024, 4096, ...starts]
      .map((at) => bytes.subarray(at, at + 12))
      .filter((it) => new Set(it).size > 4);
    const offsets = [
      'EP+0',
      'EP-16',
      'EP+16,600',
      'S0+0',
      'S1+0,512',
      'S2+0,64',
      'SL+0,1000',
      'SE0',
      'SE1',
      'SE14',
      'S99+0',
    ];
    return patterns.flatMap((pattern) => offsets.map((offset) => `:${target}:${offset}:${pattern.toString('hex')}`));
  });
  const blocks = [
    'NumberOfSections:1-1',
    'NumberOfSections:3-5',
    'NumberOfSections:6-99',
    'EntryPoint:0-528',
    'EntryPoint:529-1024',
    'EntryPoint:1025-99999',
    'FileSize:0-5000',
  ];
  const containers = ['ANY', 'ZIP', 'MAIL', 'POSIX_TAR'].map((type) => `Container:CL_TYPE_${type}`);
  const chains = ['ZIP', 'MAIL>CL_TYPE_ZIP', 'ZIP>CL_TYPE_MAIL', 'ANY>CL_TYPE_ZIP', 'MAIL'].map(
    (it) => `Intermediates:CL_TYPE_${it}`,
  );
  for (const target of [1, 6, 9]) {
    for (const block of [...blocks, ...containers, ...chains])
      signatures.push(logical('0;000000', `Target:${target},${block}`));
  }
  for (const key of ['CompanyName', 'FileVersion', 'ProductName', 'Translation', 'StringFileInfo', 'ompanyName']) {
    signatures.push(`:1:VI:${hex(wide(key))}`, logical(`0;VI:${hex(key)}::w`, 'Target:1'));
  }
  signatures.push(
    ...['1:215', '216', '217', '1:216'].map((levels) => `:9:*:faedfe:${levels}`),
    logical(`0;0:${hex('retype')}`, 'Target:0,HandlerType:CL_TYPE_PDF'),
    `:10:*:${hex('as a PDF')}`,
  );
  const program = programs[0]![1];
  const nested = [zip({ a: program }), tar({ a: program }), eml('a', program), eml('a.zip', zip({ a: program }))];
  const samples = [
    ...programs.map(([, bytes]) => bytes),
    versionedProgram(),
    ...nested,
    `retype${BINARY}as a PDF`,
    `${BINARY}as a PDF`,
  ];
  const found = expectAgreement(signatures, samples).join('\n');
  const kinds = [':1:VI:', ':1:EP+', ':6:EP+', ':1:SL+', ':6:SE', ':9:S0+', 'Intermediates', 'EntryPoint', ':10:'];
  expect(kinds.filter((kind) => !found.includes(kind))).toEqual([]);
});

/** Bytes that a subsignature of the real sets matches. */
function witnessOf(subsignature: string, grammar: Grammar) {
  if (subsignature.includes('/')) return `\0\0\0Command12 ${'0a'.repeat(84)}`;
  const [pattern = '', modifiers = ''] = subsignature.split('::');
  const isWide = modifiers.includes('w') && (!modifiers.includes('a') || grammar.chance(0.5));
  const tokens = pattern
    .replace(/^.*:/, '')
    .replace(/\(([^|)]*)[^)]*\)/g, '$1')
    .match(/\{.*?\}|\*|../g)!;
  const bytes = tokens.map((token) => {
    if (/^[{*]/.test(token)) return '.'.repeat(Number(/^\{(\d+)/.exec(token)?.[1] ?? 1));
    return String.fromCharCode(Number.parseInt(token.replaceAll('?', '1'), 16)) + (isWide ? '\0' : '');
  });
  return bytes.join('');
}

it('agrees on samples made from the real sets', () => {
  const grammar = new Grammar(SEED);
  const signatures = readdirSync(REAL_SETS)
    .filter((name) => name.endsWith('.ldb'))
    .flatMap((name) => readFileSync(join(REAL_SETS, name), 'latin1').split(/\r?\n/))
    .filter((line) => /^\w/.test(line))
    .map((line, at) => `${at}.${line}`);
  const hosts: Record<string, ((body: string) => string | Buffer)[]> = {
    0: [(body) => body + BINARY, (body) => `{\\rtf1 ${body}}`, (body) => `<html><p>${body}</p></html>`],
    1: [(body) => buildPe({ parts: [{ name: '.text', access: 'rx', fill: bytesOf(body) }] })],
    2: [(body) => compoundFile({ Data: bytesOf(body) })],
    3: [(body) => `<html><body>${body}</body></html>`],
    6: [(body) => buildElf({ parts: [{ access: 'rx', fill: bytesOf(body) }] })],
    7: [(body) => `A text\n${body}\n`],
    9: [(body) => machO(true, bytesOf(body))],
  };
  const samples = signatures.flatMap((line) => {
    const [, block = '', , ...subsignatures] = line.split(';');
    const ownHosts = hosts[/Target:(\d+)/.exec(block)![1]!] ?? hosts[0]!;
    return [1, 0.85, 0.5].map((share, at) => {
      const body = subsignatures
        .filter(() => grammar.chance(share))
        .map((it) => witnessOf(it, grammar))
        .join('\n');
      const file = Buffer.from(ownHosts[at % ownHosts.length]!(`${body}\n`) as string, 'latin1');
      return grammar.pick([() => file, () => file, () => zip({ a: file }), () => eml('a.bin', file)])();
    });
  });
  expect(expectAgreement(signatures, samples).length).toBeGreaterThan(0.9 * signatures.length);
});
