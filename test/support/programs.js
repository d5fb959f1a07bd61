// Builds inert PE and ELF files: real headers and tables around filler that is not code.
// Plain JavaScript, so that plugins' cases can import it too.
import { createCipheriv, createHash } from 'node:crypto';

const PAGE = 4096;
const PART_BYTES = 8192;
const ORDINARY_PARTS = [
  { name: '.text', access: 'rx' },
  { name: '.data', access: 'rw' },
];
const ORDINARY_IMPORTS = Array.from({ length: 24 }, (_, index) => `OrdinaryFunction${index}`);

const padTo = (bytes, unit) => Buffer.concat([bytes], Math.ceil(bytes.length / unit) * unit);
const cString = (text) => Buffer.from(`${text}\0`, 'latin1');
const u16 = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);

function filler(fill = 'plain') {
  if (Buffer.isBuffer(fill)) return fill;
  if (fill === 'none') return Buffer.alloc(0);
  if (fill === 'plain') return Buffer.alloc(PART_BYTES, Buffer.of(1, 2, 3, 4, 5, 6, 7, 8));
  return createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(PART_BYTES));
}

function finish(bytes, { overlay, patch = {} }) {
  for (const [offset, values] of Object.entries(patch)) bytes.set(values, Number(offset));
  return overlay ? Buffer.concat([bytes, filler(overlay)]) : bytes;
}

/** Collects pieces, and says at which address each lies. */
class Heap {
  bytes = Buffer.alloc(0);

  constructor(base = 0) {
    this.base = base;
  }

  add(...pieces) {
    const address = this.base + this.bytes.length;
    this.bytes = padTo(Buffer.concat([this.bytes, ...pieces]), 8);
    return address;
  }
}

function addImports(heap, libraries, is64Bit) {
  const word = (low, top) => (is64Bit ? u32(low, top) : u32(low + top));
  const descriptors = Object.entries(libraries).map(([library, functions]) => {
    const words = functions.map((entry) =>
      typeof entry === 'number' ? word(entry, 0x80000000) : word(heap.add(u16(0), cString(entry)), 0),
    );
    return u32(heap.add(...words, word(0, 0)), 0, 0, heap.add(cString(library)), heap.add(...words, word(0, 0)));
  });
  return [heap.add(...descriptors, Buffer.alloc(20)), (descriptors.length + 1) * 20];
}

function addExports(heap, names) {
  const functions = heap.add(u32(...names.map(() => PAGE)));
  const addresses = heap.add(u32(...names.map((name) => heap.add(cString(name)))));
  const indexes = heap.add(u16(...names.keys()));
  return [heap.add(u32(0, 0, 0, 0, 1, names.length, names.length, functions, addresses, indexes)), 40];
}

/** One resource of raw data (type 10), three directories deep. */
function addResource(heap, data) {
  const directory = (id, pointer) => u32(0, 0, 0, 0x10000, id, pointer);
  const leaf = u32(heap.add(data), data.length, 0, 0);
  return [heap.add(directory(10, 0x80000018), directory(1, 0x80000030), directory(0, 72), leaf), 88];
}

function addDotNet(heap, { dotNetTypes = [], dotNetMembers = [], nativeCalls = [] }) {
  const names = new Heap();
  names.add(cString(''));
  const name = (text) => names.add(cString(text));
  const members = dotNetMembers.map((member) => member.split('::'));
  const tables = [
    [1, members.map(([type]) => u16(0, name(type), name('System')))],
    [2, dotNetTypes.map((type) => u16(0, 0, name(type), 0, 0, 1, 1))],
    [10, members.map(([, member], row) => u16(((row + 1) << 3) | 1, name(member), 0))],
    [26, [u16(name('kernel32.dll'))]],
    [28, nativeCalls.map((call) => u16(0, 0, name(call), 1))],
  ];
  const present = tables.reduce((mask, [table]) => mask | (1 << table), 0);
  const counts = tables.map(([, rows]) => rows.length);
  const stream = Buffer.concat([u32(0, 2, present, 0, 0, 0, ...counts), ...tables.flatMap(([, rows]) => rows)]);
  const root = Buffer.concat([Buffer.from('BSJB'), u32(0x10001, 0, 4), cString('v4\0'), u16(0, 2)]);
  const start = root.length + 32;
  const list = [u32(start, stream.length), cString('#~\0'), u32(start + stream.length, names.bytes.length)];
  const metadata = Buffer.concat([root, ...list, cString('#Strings\0\0\0'), stream, names.bytes]);
  return [heap.add(u32(72, 0x50002, heap.add(metadata), metadata.length), Buffer.alloc(56)), 72];
}

function der(tag, ...parts) {
  const body = Buffer.concat(parts);
  return Buffer.concat([Buffer.of(tag, 0x82, body.length >> 8, body.length & 0xff), body]);
}
const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(6, Buffer.from(hex, 'hex'));
const attribute = (hex, value) => sequence(oid(hex), der(0x31, value));

/** The shape of a signature, with a root and a leaf certificate, countersigned at the start of 2024. No key signs it. */
function signatureOver(digest) {
  const name = (text) => sequence(der(0x0c, Buffer.from(text)));
  const certificate = (issuer, subject) => sequence(sequence(sequence(), name(issuer), sequence(), name(subject)));
  const time = attribute('2a864886f70d010905', der(0x17, Buffer.from('240101000000Z')));
  const signer = sequence(der(0xa0), der(0xa1, attribute('2a864886f70d010906', sequence(der(0xa0, time)))));
  const digestInfo = sequence(sequence(oid('608648016503040201')), der(4, digest));
  const content = sequence(oid('2b060104018237020104'), der(0xa0, sequence(sequence(), digestInfo)));
  const certificates = der(0xa0, certificate('root', 'root'), certificate('root', 'leaf'));
  const signedData = sequence(der(2, Buffer.of(1)), der(0x31), content, certificates, der(0x31, signer));
  return padTo(sequence(oid('2a864886f70d010702'), der(0xa0, signedData)), 8);
}

function sign(bytes, checksum, entry, stale) {
  const covered = [bytes.subarray(0, checksum), bytes.subarray(checksum + 4, entry), bytes.subarray(entry + 8)];
  const signature = signatureOver(createHash('sha256').update(Buffer.concat(covered)).digest());
  bytes.set(u32(bytes.length, signature.length + 8), entry);
  if (stale) bytes[1024] ^= 1;
  return Buffer.concat([bytes, u32(signature.length + 8), u16(0x200, 2), signature]);
}

const PE_ACCESS = { r: 0x40000000, w: 0x80000000, x: 0x20000020 };

/** `imports` is a list of functions, or lists by library. The tables and strings lie in a last section, `.rdata`. */
export function buildPe(sketch = {}) {
  const { parts = ORDINARY_PARTS, entry = 0, imports = ORDINARY_IMPORTS, is64Bit = false } = sketch;
  const addressOf = (index) => PAGE + index * (sketch.partSpacing ?? PART_BYTES);
  const heap = new Heap(addressOf(parts.length));
  heap.add(Buffer.alloc(8), ...(sketch.strings ?? []).map(cString));
  heap.add(...(sketch.wideStrings ?? []).map((text) => Buffer.from(`${text}\0`, 'utf16le')));
  const directories = Array.from({ length: 16 }, () => [0, 0]);
  directories[1] = addImports(heap, Array.isArray(imports) ? { 'KERNEL32.dll': imports } : imports, is64Bit);
  if (sketch.exports) directories[0] = addExports(heap, sketch.exports);
  if (sketch.resource) directories[2] = addResource(heap, sketch.resource);
  directories[5] = [heap.add(u32(PAGE, 12), u16(0x3000, 0x3004)), 12];
  if (is64Bit) directories[3] = [heap.add(u32(PAGE, PAGE + 16, heap.add(u32(1)))), 12];
  if (sketch.dotNetTypes || sketch.dotNetMembers || sketch.nativeCalls) directories[14] = addDotNet(heap, sketch);

  const body = new Heap(1024);
  const sections = [...parts, { name: '.rdata', access: 'r', fill: heap.bytes }].map((part, index) => {
    const data = padTo(filler(part.fill), 512);
    const flags = [...part.access].reduce((sum, letter) => sum + PE_ACCESS[letter], 0);
    const size = Math.max(addressOf(1) - PAGE, data.length);
    const name = Buffer.concat([Buffer.from(part.name ?? '')], 8);
    return Buffer.concat([name, u32(size, addressOf(index), data.length, body.add(data), 0, 0, 0, flags)]);
  });
  const optional = Buffer.concat([
    u16(is64Bit ? 0x20b : 0x10b, 14),
    u32(PART_BYTES, 0, 0, addressOf(entry), PAGE, ...(is64Bit ? [0x400000, 0] : [0, 0x400000]), PAGE, 512),
    u32(6, 0, 6, 0, addressOf(parts.length + 1) + heap.bytes.length, 1024, 0, 3),
    Buffer.alloc(is64Bit ? 32 : 16),
    u32(0, 16, ...directories.flat()),
  ]);
  const dos = Buffer.concat([Buffer.from('MZ'), Buffer.alloc(58), u32(128)], 128);
  const coff = [cString('PE\0'), u16(is64Bit ? 0x8664 : 0x14c, sections.length), u32(1_700_000_000, 0, 0)];
  const headers = Buffer.concat([dos, ...coff, u16(optional.length, 0x102), optional, ...sections], 1024);
  const bytes = finish(Buffer.concat([headers, body.bytes]), sketch);
  return sketch.signature ? sign(bytes, 152 + 64, 152 + optional.length - 96, sketch.signature === 'stale') : bytes;
}

const ELF_ACCESS = { r: 4, w: 2, x: 1 };

/** Addresses equal offsets. The tables and strings lie in a last segment. */
export function buildElf(sketch = {}) {
  const { parts = ORDINARY_PARTS, entry = 0, imports = ORDINARY_IMPORTS, is64Bit = true, bigEndian = false } = sketch;
  const pack = (size, values) => {
    const fields = values.map((value) => Buffer.concat([u32(value)], size));
    return Buffer.concat(bigEndian ? fields.map((field) => field.reverse()) : fields);
  };
  const halves = (...values) => pack(2, values);
  const ints = (...values) => pack(4, values);
  const words = (...values) => pack(is64Bit ? 8 : 4, values);
  const segment = (type, flags, at, size, memorySize = size) =>
    Buffer.concat(
      is64Bit
        ? [ints(type, flags), words(at, at, at, size, memorySize, 8)]
        : [ints(type), words(at, at, at, size, memorySize, flags, 8)],
    );

  const body = new Heap(1024);
  const starts = [];
  const segments = parts.map(({ access, fill }) => {
    const data = filler(fill);
    starts.push(body.add(data));
    const flags = [...access].reduce((sum, letter) => sum + ELF_ACCESS[letter], 0);
    return segment(1, flags, starts.at(-1), data.length, data.length || PART_BYTES);
  });
  const names = new Heap();
  names.add(cString(''));
  const symbolBytes = is64Bit ? 24 : 16;
  const symbols = imports.map((name) => Buffer.concat([ints(names.add(cString(name)))], symbolBytes));
  const library = names.add(cString('libc.so.6'));
  const sectionName = names.add(cString('.dynstr'));
  const symbolsAt = body.add(Buffer.alloc(symbolBytes), ...symbols);
  const namesAt = body.add(names.bytes);
  const dynamic = words(1, library, 5, namesAt, 6, symbolsAt, 10, names.bytes.length, 0, 0);
  const interpreter = cString(sketch.interpreter ?? '/lib/ld-linux.so.2');
  segments.push(segment(2, 4, body.add(dynamic), dynamic.length));
  segments.push(segment(3, 4, body.add(interpreter), interpreter.length));
  segments.push(segment(1, 4, symbolsAt, body.add(...(sketch.strings ?? []).map(cString)) - symbolsAt));
  const section = Buffer.concat([
    ints(sectionName, 3),
    words(0, 0, namesAt, names.bytes.length),
    ints(0, 0),
    words(1, 0),
  ]);
  const sectionsAt = body.add(Buffer.alloc(section.length), section);

  const headerBytes = is64Bit ? 64 : 52;
  const header = [
    Buffer.concat([Buffer.from('\x7fELF'), Buffer.of(is64Bit ? 2 : 1, bigEndian ? 2 : 1, 1)], 16),
    halves(2, bigEndian ? 8 : 62),
    ints(1),
    words(starts[entry], headerBytes, sectionsAt),
    ints(0),
    halves(headerBytes, segments[0].length, segments.length, section.length, 2, 1),
  ];
  return finish(Buffer.concat([Buffer.concat([...header, ...segments], 1024), body.bytes]), sketch);
}
