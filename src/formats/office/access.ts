// An Access database lists its tables, forms and macros in a catalogue. Its VBA project lies in one of two system tables.
import { detectType } from '../file-type/readings.js';
import { inflateBounded } from '../inflate.js';
import { COLUMN_TYPE, type JetColumn, JetFile, type JetTable } from '../jet/jet-file.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import { type OleStorage, readCompoundFile } from '../ole/compound-file.js';
import { readOle1Object } from './embedded-object.js';
import { OfficeFacts } from './office-document.js';
import { isVbaStorage, VbaReader } from './vba.js';

const CATALOGUE_PAGE = 2;
const OBJECT_TYPE = { table: 1, macro: 0x8002, module: 0x8007 };
const OLE_FIELD = 0x1c15;
/** A flag and a size, and the zlib header. */
const ATTACHMENT_HEADER_BYTES = 8;
const ZLIB_HEADER_BYTES = 2;
const FILE_FAMILIES = new Set(['executable', 'archive', 'document', 'mail', 'script']);

const columnOf = (table: JetTable, name: string): JetColumn | undefined =>
  table.columns.find((column) => column.name.toLowerCase() === name);
const numberOf = (value: Buffer): number => new ByteCursor(value).uint32();

/** Since Access 2002, a row for each stream. */
function readStorageRows(file: JetFile, table: JetTable): OleStorage[] {
  const [name, parent, content] = ['name', 'parentid', 'lv'].map((column) => columnOf(table, column));
  const storages = new Map<number, OleStorage>();
  for (const row of table.rows()) {
    const [streamName, bytes] = [file.text(row(name)), row(content)];
    if (bytes.length === 0) continue;
    const storage = storages.get(numberOf(row(parent))) ?? { path: '', streams: new Map() };
    storages.set(numberOf(row(parent)), storage);
    const key = streamName.toLowerCase();
    const stream = { name: streamName, size: bytes.length, read: () => bytes };
    storage.streams.set(storage.streams.has(key) ? `${key}#${storage.streams.size}` : key, stream);
  }
  return [...storages.values()];
}

/** In Access 2000, a compound file that is cut into rows, after one row of bookkeeping. */
function readCompoundRows(table: JetTable): readonly OleStorage[] {
  const [id, data] = ['id', 'data'].map((column) => columnOf(table, column));
  const pieces = Array.from(table.rows(), (row) => ({ id: numberOf(row(id)), data: row(data) }));
  const ordered = pieces.filter((piece) => piece.id > 0).sort((a, b) => a.id - b.id);
  return readCompoundFile(Buffer.concat(ordered.map((piece) => piece.data))).storages;
}

function unpackAttachment(stored: Buffer, maxBytes: number): ReturnType<typeof inflateBounded> {
  const body = stored.subarray(ATTACHMENT_HEADER_BYTES);
  const content = stored[0] === 0 ? body : inflateBounded(body.subarray(ZLIB_HEADER_BYTES), maxBytes);
  // Another header, which starts with its length, names the extension.
  return typeof content === 'string' ? content : content.subarray(numberOf(content));
}

/** Attachments, OLE objects, and files that a program stored as they are. */
function readStoredFiles(file: JetFile, table: JetTable, facts: OfficeFacts): void {
  const columns = table.columns.filter(({ type }) => type === COLUMN_TYPE.object);
  if (columns.length === 0) return;
  const [fileName, fileData] = ['filename', 'filedata'].map((column) => columnOf(table, column));
  const isAttachments = fileName && columnOf(table, 'fileflags');
  for (const row of table.rows()) {
    for (const column of columns) {
      const value = row(column);
      if (value.length === 0) continue;
      const name = `object-${facts.embedded.length + 1}`;
      const header = new ByteCursor(value);
      if (isAttachments && column === fileData) {
        const read = (maxBytes: number): ReturnType<typeof inflateBounded> => unpackAttachment(value, maxBytes);
        facts.embedded.push({ name: file.text(row(fileName)) || name, isPackage: true, read });
      } else if (header.uint16() === OLE_FIELD) readOle1Object(value.subarray(header.uint16()), name, facts);
      else if (FILE_FAMILIES.has(detectType(value).family)) facts.embed(name, value);
    }
  }
}

export function readAccess(bytes: Buffer): OfficeFacts {
  const facts = new OfficeFacts();
  const file = new JetFile(bytes);
  const catalogue = file.table(CATALOGUE_PAGE);
  const [id, name, type] = ['id', 'name', 'type'].map((column) => catalogue && columnOf(catalogue, column));
  const tableNames = new Map<number, string>();
  let hasModule = false;
  for (const row of catalogue?.rows() ?? []) {
    const [kind, objectName] = [numberOf(row(type)), file.text(row(name)).toLowerCase()];
    if (kind === OBJECT_TYPE.table) tableNames.set(numberOf(row(id)) & 0xffffff, objectName);
    if (kind === OBJECT_TYPE.macro && objectName.trim() === 'autoexec') facts.traits.add('auto-exec-macro');
    hasModule ||= kind === OBJECT_TYPE.module;
  }
  if (tableNames.size === 0) {
    facts.problems.add('the database is encrypted or corrupt: its catalogue cannot be read');
    return facts;
  }

  const vba = new VbaReader(facts);
  for (const page of file.tablePages) {
    const table = file.table(page);
    if (!table) continue;
    const tableName = tableNames.get(page);
    let storages: readonly OleStorage[] = [];
    if (tableName === 'msysaccessstorage') storages = readStorageRows(file, table);
    else if (tableName === 'msysaccessobjects') storages = readCompoundRows(table);
    else readStoredFiles(file, table, facts);
    for (const storage of storages.filter(isVbaStorage)) vba.read(storage);
  }
  facts.embed('(data outside the pages)', file.rest, { origin: 'appended' });
  if (hasModule && facts.modules.length === 0) facts.problems.add("the database's VBA modules could not be read");
  if (file.isOverread) facts.problems.add('the database is corrupt: its rows overlap');
  return facts;
}
