import { detectType } from '../file-type/readings.js';
import { isBareWorkbook } from '../file-type/signatures.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import { type OleStorage, type OleStream, readCompoundFile } from '../ole/compound-file.js';
import { decryptPackage } from './default-password.js';
import { readEquation, readMoniker, readNativeData } from './embedded-object.js';
import { readExcel } from './excel.js';
import { OfficeFacts } from './office-document.js';
import { PROPERTY_PREFIX, readOutlookProperties } from './outlook.js';
import { readPowerPoint } from './powerpoint.js';
import { isVbaStorage, VbaReader } from './vba.js';
import { readWord } from './word.js';

type StreamReader = (bytes: Buffer, storage: OleStorage, facts: OfficeFacts) => void;

const markEncrypted: StreamReader = (_bytes, _storage, facts) => facts.traits.add('encrypted');

/** Trying the password takes a tenth of a second, so it is done once a file. */
const readEncryptedPackage: StreamReader = (bytes, { path, streams }, facts) => {
  const info = path === '' ? streams.get('encryptioninfo')?.read() : undefined;
  const plain = info && decryptPackage(info, bytes);
  if (plain) facts.embed('(decrypted)', plain);
  else facts.traits.add('encrypted');
};

const READERS = new Map<string, StreamReader>([
  ['worddocument', readWord],
  ['workbook', (bytes, _storage, facts) => readExcel(bytes, facts)],
  ['book', (bytes, _storage, facts) => readExcel(bytes, facts)],
  ['powerpoint document', readPowerPoint],
  ['encryptedpackage', readEncryptedPackage],
  ['\tdrmcontent', markEncrypted],
  ['\x01ole', (bytes, _storage, facts) => readMoniker(bytes, facts)],
  ['equation native', (bytes, _storage, facts) => readEquation(bytes, facts)],
  ['\x05summaryinformation', (bytes, _storage, facts) => facts.textSources.push(() => readSummary(bytes))],
]);

/** Streams that are a format's own bookkeeping. They are handed on only when they turn out to hold a file. */
const BOOKKEEPING =
  /^(?:\p{Cc}|[01]table$|current user$|project(?:wm|lk)?$|encryptioninfo$|__(?:substg|properties)|\u4840)/u;
/** An installer's table of strings, which holds its scripts and command lines. */
const INSTALLER_STRINGS = '!_StringData';
const INSTALLER_ALPHABET = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._';
const FILE_FAMILIES = new Set(['executable', 'archive', 'document', 'mail']);
const TEXT_PROPERTY = 0x1e;
/** Title, subject, author, keywords and comments. */
const LAST_PROSE_PROPERTY = 6;
const MAX_SUMMARY_PROPERTIES = 32;

function readSummary(stream: Buffer): string {
  const section = stream.subarray(new ByteCursor(stream, 44).uint32());
  const index = new ByteCursor(section, 4);
  const texts: string[] = [];
  for (let left = Math.min(index.uint32(), MAX_SUMMARY_PROPERTIES); left > 0; left--) {
    const id = index.uint32();
    const value = new ByteCursor(section, index.uint32());
    if (id <= LAST_PROSE_PROPERTY && value.uint32() === TEXT_PROPERTY) texts[id] = value.skip(4).terminated();
  }
  return texts.filter(Boolean).join('\n');
}

/** Installers pack two characters of a name into one, and mark tables with another. Control characters are dropped. */
function readableName(name: string): string {
  return name.replace(/\p{Cc}/gu, '').replace(/[\u3800-\u4840]/g, (packed) => {
    const code = packed.charCodeAt(0);
    if (code >= 0x4800) return INSTALLER_ALPHABET[code - 0x4800] ?? '!';
    return `${INSTALLER_ALPHABET[(code - 0x3800) & 63]}${INSTALLER_ALPHABET[(code - 0x3800) >> 6]}`;
  });
}

function readStream(key: string, stream: OleStream, storage: OleStorage, facts: OfficeFacts): void {
  const bytes = stream.read();
  const name = storage.path + readableName(stream.name);
  if (key === '\x01ole10native') {
    readNativeData(bytes.subarray(4), name, facts);
    return;
  }
  if (key === `${PROPERTY_PREFIX}37010102`) return;
  READERS.get(key)?.(bytes, storage, facts);
  if (/^(?:work)?book$/.test(key) && isBareWorkbook(bytes)) return;
  const isOwnPart = READERS.has(key) || (BOOKKEEPING.test(key) && name !== INSTALLER_STRINGS);
  const mayHoldFile = !key.startsWith('__') || key.endsWith('0102');
  if (!isOwnPart || (mayHoldFile && FILE_FAMILIES.has(detectType(bytes).family))) facts.embed(name, bytes);
}

/** Reads every storage by what it holds, so that a document embedded in another is read like the outer one. */
export function readCompoundDocument(bytes: Buffer): OfficeFacts {
  const { storages, problems } = readCompoundFile(bytes);
  const facts = new OfficeFacts(problems);
  const vba = new VbaReader(facts);
  for (const storage of storages) {
    const understood = isVbaStorage(storage) ? vba.read(storage) : undefined;
    if ([...storage.streams.keys()].some((key) => key.startsWith(PROPERTY_PREFIX)))
      readOutlookProperties(storage, facts);
    for (const [key, stream] of storage.streams) {
      if (!understood?.has(stream)) readStream(key, stream, storage, facts);
    }
  }
  return facts;
}
