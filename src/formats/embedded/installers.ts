// Programs that carry their files in a format of their own.
import { inflateZlib } from '../archive/inflate-member.js';
import { decodeName, untilNul } from '../archive/member-name.js';
import { gap, type Part, partsOf, type UnpackBudget } from '../archive/part.js';
import { unpackWithSevenZip } from '../archive/seven-zip.js';
import { hasMagic } from '../file-type/signatures.js';
import { AUTOIT_CARVERS } from './autoit.js';
import type { Carved, Carver } from './carver.js';
import { carvePlainInstallShield, INSTALLSHIELD_CARVER } from './installshield.js';

const NSIS_HEADER_BYTES = 28;
const NSIS_ALIGNMENT_BYTES = 512;
const NSIS_MAX_FLAGS = 0xff;

async function* nsisFiles(archive: Buffer, budget: UnpackBudget): AsyncGenerator<Part> {
  yield* await unpackWithSevenZip(archive, 'nsis', budget);
}

/** NSIS: [flags, magic, size of the script, size of everything] at a multiple of 512 bytes. */
const NSIS_CARVER: Carver = {
  magic: '\xef\xbe\xad\xdeNullsoftInst',
  carve(bytes, magicAt, budget): Carved | undefined {
    const start = magicAt - 4;
    if (start < 0 || start + NSIS_HEADER_BYTES > bytes.length || bytes.readUInt32LE(start) > NSIS_MAX_FLAGS)
      return undefined;
    const end = start + bytes.readUInt32LE(start + 24);
    const isPlaced = start % NSIS_ALIGNMENT_BYTES === 0 || end === bytes.length;
    if (!isPlaced || end <= start + NSIS_HEADER_BYTES) return undefined;
    return { format: 'nsis', start, end, parts: nsisFiles(bytes.subarray(start, end), budget) };
  },
};

const PYINSTALLER_COOKIE_BYTES = 88;
const PYINSTALLER_ENTRY_BYTES = 18;

/** Each entry is [its length, offset, stored size, size, is compressed, kind, name]. */
function* pyInstallerFiles(archive: Buffer, table: Buffer, budget: UnpackBudget): Generator<Part> {
  for (let at = 0; at + PYINSTALLER_ENTRY_BYTES <= table.length; at += table.readUInt32BE(at)) {
    const entry = table.subarray(at, at + table.readUInt32BE(at));
    if (entry.length < PYINSTALLER_ENTRY_BYTES) {
      yield gap('damaged');
      return;
    }
    const name = decodeName(untilNul(entry.subarray(PYINSTALLER_ENTRY_BYTES))).replaceAll('\\', '/');
    const data = archive.subarray(entry.readUInt32BE(4), entry.readUInt32BE(4) + entry.readUInt32BE(8));
    if (data.length > 0) yield* partsOf(name, entry[16] ? inflateZlib(data, budget.maxChildBytes) : { bytes: data });
  }
}

/** PyInstaller ends its archive with [magic, size of the archive, offset and size of its table, ...]. */
const PYINSTALLER_CARVER: Carver = {
  magic: 'MEI\x0c\x0b\x0a\x0b\x0e',
  carve(bytes, at, budget): Carved | undefined {
    const end = at + PYINSTALLER_COOKIE_BYTES;
    if (end > bytes.length) return undefined;
    const start = end - bytes.readUInt32BE(at + 8);
    const tableStart = start + bytes.readUInt32BE(at + 12);
    if (start < 0 || tableStart >= at || tableStart + bytes.readUInt32BE(at + 16) !== at) return undefined;
    const parts = pyInstallerFiles(bytes.subarray(start, tableStart), bytes.subarray(tableStart, at), budget);
    return { format: 'pyinstaller', start, end, parts };
  },
};

export const INSTALLER_CARVERS: readonly Carver[] = [
  NSIS_CARVER,
  PYINSTALLER_CARVER,
  INSTALLSHIELD_CARVER,
  ...AUTOIT_CARVERS,
];

const UNOPENED_INSTALLERS = [
  ['zlb\x1a', 'Inno Setup'],
  ['idska32\x1a', 'Inno Setup'],
  ['Inno Setup Setup Data', 'Inno Setup'],
  ['ISSetupStream\0', 'InstallShield stream'],
] as const;

/** An installer's data that starts just where its program ends. */
export function carveInstallerAt(bytes: Buffer, start: number, budget: UnpackBudget): Carved | undefined {
  const unopened = UNOPENED_INSTALLERS.find(([magic]) => hasMagic(bytes, magic, start));
  if (!unopened) return carvePlainInstallShield(bytes, start, budget);
  const reason = `the files of an ${unopened[1]} installer cannot be unpacked`;
  return { format: 'installer', start, end: start, parts: [{ kind: 'gap', reason }] };
}
