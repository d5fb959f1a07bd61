// Builds Access 2000 and later databases: a catalogue and tables of one data page each, with variable columns only.
import { rc4 } from '../../src/formats/binary/ciphers.js';
import { fields } from './archives.js';

type Row = Record<string, string | number | Buffer>;

const PAGE = 4096;
const page = (...parts: Buffer[]) => Buffer.concat(parts, PAGE);
const wide = (text: string) => Buffer.from(text, 'utf16le');
const shorts = (values: number[]) => Buffer.from(Uint16Array.from(values).buffer);

function dataPage(owner: number, rows: Buffer[]) {
  let start = PAGE;
  const starts = rows.map((row) => (start -= row.length));
  const result = page(fields([2, 0x101], [2, 0], [4, owner], [4, 0], [2, rows.length]), shorts(starts));
  for (const [index, row] of rows.entries()) row.copy(result, starts[index]);
  return result;
}

/** A buffer is a long value. It is chained over two rows of the table's third page. */
function table(number: number, rows: Row[]) {
  const names = Object.keys(rows[0]);
  const definition = Buffer.alloc(63);
  definition[0] = 2;
  definition[45] = names.length;
  const typeOf = (name: string) => (Buffer.isBuffer(rows[0][name]) ? 0x0b : 0x0a);
  const columns = names.map((name, at) => Buffer.concat([fields([1, typeOf(name)], [4, 0], [2, at], [2, at])], 25));
  const pieces: Buffer[] = [];
  const next = () => fields([4, (number + 2) * 256 + pieces.length]);
  function encode(value: Row[string]) {
    if (!Buffer.isBuffer(value)) return typeof value === 'string' ? wide(value) : fields([4, value]);
    const header = Buffer.concat([fields([4, value.length]), next()], 12);
    pieces.push(Buffer.concat([fields([4, next().readUInt32LE() + 1]), value.subarray(0, 9)]));
    pieces.push(Buffer.concat([fields([4, 0]), value.subarray(9)]));
    return header;
  }
  const stored = rows.map((row) => {
    const values = names.map((name) => encode(row[name]));
    const offsets = [2];
    for (const value of values) offsets.unshift(offsets[0] + value.length);
    return Buffer.concat([shorts([names.length]), ...values, shorts([...offsets, names.length]), Buffer.of(0xff)]);
  });
  const labels = names.flatMap((name) => [shorts([name.length * 2]), wide(name)]);
  return [page(definition, ...columns, ...labels), dataPage(number, stored), dataPage(0x4c41564c, pieces)];
}

export function database({ tables = {} as Record<string, Row[]>, macros = [] as string[], key = 0 } = {}) {
  const catalogue = [
    { Id: 2, Name: 'MSysObjects', Type: 1 },
    ...Object.keys(tables).map((name, index) => ({ Id: 5 + index * 3, Name: name, Type: 1 })),
    ...macros.map((name) => ({ Id: 0x8000_0001, Name: name, Type: 0x8002 })),
  ];
  const masked = rc4(Buffer.from('c7da396b', 'hex'), Buffer.concat([Buffer.alloc(0x26), fields([4, key])]));
  const pages = [
    Buffer.alloc(PAGE),
    ...[catalogue, ...Object.values(tables)].flatMap((rows, index) => table(2 + index * 3, rows)),
  ];
  return Buffer.concat([
    page(Buffer.from('\0\x01\0\0Standard Jet DB\0\x01\0\0\0'), masked),
    ...pages.map((bytes, index) => (key ? rc4(fields([4, key ^ (index + 1)]), bytes) : bytes)),
  ]);
}
