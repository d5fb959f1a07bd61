// A .NET assembly's header points to its metadata: "BSJB" | versions | runtime name | a list of named streams.
import { readCString } from '../binary/c-string.js';
import { type MetadataTables, readTables, TABLE } from './dotnet-tables.js';
import { DIRECTORY } from './headers.js';
import type { PeImage } from './image.js';

const METADATA_SIGNATURE = 0x424a5342;
const MAX_STREAMS = 32;
const MAX_NAME_CHARACTERS = 256;
const TYPE_REF_TAG = 1;

export interface DotNetAssembly {
  /** False when the metadata is damaged or hidden. The lists are then empty. */
  readonly readable: boolean;
  /** The types that it defines, with their namespaces. */
  readonly types: readonly string[];
  /** What it uses of other assemblies, as `System.Net.WebClient::DownloadFile`. */
  readonly members: readonly string[];
  /** The native functions that it declares. */
  readonly nativeCalls: readonly { readonly library: string; readonly name: string }[];
}

const UNREADABLE: DotNetAssembly = { readable: false, types: [], members: [], nativeCalls: [] };

function readStreams(metadata: Buffer): Map<string, Buffer> {
  const streams = new Map<string, Buffer>();
  if (metadata.length < 16 || metadata.readUInt32LE(0) !== METADATA_SIGNATURE) return streams;
  let at = 20 + metadata.readUInt32LE(12);
  const count = at <= metadata.length ? Math.min(metadata.readUInt16LE(at - 2), MAX_STREAMS) : 0;
  for (let index = 0; index < count && at + 8 < metadata.length; index++) {
    const start = metadata.readUInt32LE(at);
    const name = readCString(metadata, at + 8, 32);
    // Obfuscators add decoys under the same names after the real streams.
    if (!streams.has(name)) streams.set(name, metadata.subarray(start, start + metadata.readUInt32LE(at + 4)));
    at += 8 + ((name.length + 4) & ~3);
  }
  return streams;
}

function describe(tables: MetadataTables, strings: Buffer): DotNetAssembly {
  const text = (offset = 0): string => readCString(strings, offset, MAX_NAME_CHARACTERS);
  const typeName = ([, name, namespace]: number[]): string =>
    namespace ? `${text(namespace)}.${text(name)}` : text(name);
  const usedTypes = tables.rows(TABLE.typeRef).map(typeName);
  const libraries = tables.rows(TABLE.moduleRef).map(([name]) => text(name));
  return {
    readable: true,
    types: tables.rows(TABLE.typeDef).map(typeName),
    members: tables
      .rows(TABLE.memberRef)
      .filter(([parent = 0]) => (parent & 7) === TYPE_REF_TAG)
      .map(([parent = 0, name]) => `${usedTypes[(parent >>> 3) - 1] ?? ''}::${text(name)}`),
    nativeCalls: tables
      .rows(TABLE.implMap)
      .map(([, , name, library = 0]) => ({ library: libraries[library - 1] ?? '', name: text(name) })),
  };
}

/** Undefined for a native program. */
export function readDotNet(image: PeImage): DotNetAssembly | undefined {
  const directory = image.directory(DIRECTORY.dotNet);
  if (!directory) return undefined;
  const header = image.read(directory.address, 16);
  const metadata = header?.length === 16 && image.read(header.readUInt32LE(8), header.readUInt32LE(12));
  if (!metadata) return UNREADABLE;
  const streams = readStreams(metadata);
  const tableStream = streams.get('#~') ?? streams.get('#-');
  const tables = tableStream && readTables(tableStream);
  const strings = streams.get('#Strings');
  return tables && strings ? describe(tables, strings) : UNREADABLE;
}
