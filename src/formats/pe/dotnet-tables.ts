// The "#~" stream of ECMA-335: a header, a row count for each table that is present, then the tables back to back.
// A column is 2 or 4 bytes wide, depending on the size of what it points into.

/** A fixed width, an index into a heap, or an index into one of several tables with a tag in its low bits. */
type Column = 2 | 4 | 'string' | 'guid' | 'blob' | { readonly tagBits: number; readonly tables: readonly number[] };

export const TABLE = { typeRef: 1, typeDef: 2, memberRef: 10, moduleRef: 26, implMap: 28 } as const;

const rowOf = (table: number): Column => ({ tagBits: 0, tables: [table] });
const TYPE: Column = { tagBits: 2, tables: [2, 1, 27] };
const METHOD: Column = { tagBits: 1, tables: [6, 10] };
const ATTRIBUTE_OWNER: Column = {
  tagBits: 5,
  tables: [6, 4, 1, 2, 8, 9, 10, 0, 14, 23, 20, 17, 26, 27, 32, 35, 38, 39, 40, 42, 44, 43],
};

/** The tables up to the last one that is read, by number. */
const SCHEMA: readonly (readonly Column[])[] = [
  [2, 'string', 'guid', 'guid', 'guid'], // Module
  [{ tagBits: 2, tables: [0, 26, 35, 1] }, 'string', 'string'], // TypeRef
  [4, 'string', 'string', TYPE, rowOf(4), rowOf(6)], // TypeDef
  [rowOf(4)], // FieldPtr
  [2, 'string', 'blob'], // Field
  [rowOf(6)], // MethodPtr
  [4, 2, 2, 'string', 'blob', rowOf(8)], // MethodDef
  [rowOf(8)], // ParamPtr
  [2, 2, 'string'], // Param
  [rowOf(2), TYPE], // InterfaceImpl
  [{ tagBits: 3, tables: [2, 1, 26, 6, 27] }, 'string', 'blob'], // MemberRef
  [2, { tagBits: 2, tables: [4, 8, 23] }, 'blob'], // Constant
  [ATTRIBUTE_OWNER, { tagBits: 3, tables: [6, 10] }, 'blob'], // CustomAttribute
  [{ tagBits: 1, tables: [4, 8] }, 'blob'], // FieldMarshal
  [2, { tagBits: 2, tables: [2, 6, 32] }, 'blob'], // DeclSecurity
  [2, 4, rowOf(2)], // ClassLayout
  [4, rowOf(4)], // FieldLayout
  ['blob'], // StandAloneSig
  [rowOf(2), rowOf(20)], // EventMap
  [rowOf(20)], // EventPtr
  [2, 'string', TYPE], // Event
  [rowOf(2), rowOf(23)], // PropertyMap
  [rowOf(23)], // PropertyPtr
  [2, 'string', 'blob'], // Property
  [2, rowOf(6), { tagBits: 1, tables: [20, 23] }], // MethodSemantics
  [rowOf(2), METHOD, METHOD], // MethodImpl
  ['string'], // ModuleRef
  ['blob'], // TypeSpec
  [2, { tagBits: 1, tables: [4, 6] }, 'string', rowOf(26)], // ImplMap
];

const HEADER_BYTES = 24;
const WIDE_HEAP_FLAGS = { string: 1, guid: 2, blob: 4 };
const EXTRA_DATA_FLAG = 0x40;
const MAX_ROWS_READ = 100_000;

export interface MetadataTables {
  /** The rows of a table, each a list of its columns' values. */
  rows(table: number): number[][];
}

/** Undefined when the stream is too short for the tables that it announces. */
export function readTables(stream: Buffer): MetadataTables | undefined {
  if (stream.length < HEADER_BYTES) return undefined;
  const flags = stream.readUInt8(6);
  const rowCounts: number[] = [];
  let at = HEADER_BYTES;
  for (let table = 0; table < 64; table++) {
    const present = (stream.readUInt8(8 + (table >> 3)) & (1 << (table & 7))) !== 0;
    if (present && at + 4 > stream.length) return undefined;
    rowCounts.push(present ? stream.readUInt32LE(at) : 0);
    if (present) at += 4;
  }
  if (flags & EXTRA_DATA_FLAG) at += 4;

  function widthOf(column: Column): number {
    if (typeof column === 'number') return column;
    if (typeof column === 'string') return flags & WIDE_HEAP_FLAGS[column] ? 4 : 2;
    return column.tables.some((table) => (rowCounts[table] as number) >= 2 ** (16 - column.tagBits)) ? 4 : 2;
  }

  const layouts = SCHEMA.map((columns, table) => {
    const layout = { start: at, widths: columns.map(widthOf), count: rowCounts[table] as number };
    at += layout.count * layout.widths.reduce((sum, width) => sum + width);
    return layout;
  });
  if (at > stream.length) return undefined;

  return {
    rows(table): number[][] {
      const { start, widths, count } = layouts[table] as (typeof layouts)[number];
      let end = start;
      const readCell = (width: number): number => {
        end += width;
        return stream.readUIntLE(end - width, width);
      };
      return Array.from({ length: Math.min(count, MAX_ROWS_READ) }, () => widths.map(readCell));
    },
  };
}
