// A Windows shortcut: a 76-byte header whose flags say which parts follow. Those are the target as a list of shell
// items, the target as a path, five counted strings, and blocks of extra data that end with a size below 4.
import type { Content } from '../content.js';
import { ByteCursor } from '../ole/byte-cursor.js';

export interface Shortcut {
  /** The program or file that it opens. Empty for a target that is no file, such as a control panel page. */
  readonly target: string;
  /** The target as seen from the shortcut's folder, which Windows tries when `target` is not there. May be empty. */
  readonly relativePath: string;
  readonly arguments: string;
  readonly iconLocation: string;
  /** Whether the target's window starts minimised and without the focus. */
  readonly startsOutOfSight: boolean;
  /** Whatever follows the shortcut's own data. */
  readonly appended: Buffer;
  readonly truncated: boolean;
}

const HEADER_BYTES = 76;
const FLAG = { items: 1, path: 2, name: 4, relativePath: 8, folder: 16, arguments: 32, icon: 64, unicode: 128 };
const MINIMISED_WITHOUT_FOCUS = 7;
const ENVIRONMENT_BLOCK = 0xa0000001;
const ICON_BLOCK = 0xa0000007;
/** Windows reads no more than this of every string but the arguments, whatever the count says. */
const MAX_PATH_CHARACTERS = 260;
const LONG_NAME_SIGNATURE = Buffer.from('0400efbe', 'hex');
/** Where the long name lies after that signature, by the version before it. */
const LONG_NAME_OFFSETS: Record<number, number> = { 3: 16, 7: 34, 8: 38, 9: 42 };

function nameOfItem(item: Buffer): string {
  const kind = (item[0] ?? 0) & 0x70;
  if (kind === 0x20) return new ByteCursor(item, 1).terminated().replace(/\\$/, '');
  if (kind !== 0x30) return '';
  const signature = item.indexOf(LONG_NAME_SIGNATURE, 12);
  const offset = signature < 0 ? undefined : LONG_NAME_OFFSETS[item.readUInt16LE(signature - 2)];
  if (offset) return new ByteCursor(item, signature + offset).terminated(true);
  return new ByteCursor(item, 12).terminated(((item[0] as number) & 4) !== 0);
}

function pathOfItems(list: Buffer): string {
  const cursor = new ByteCursor(list);
  const names: string[] = [];
  for (let size = cursor.uint16(); size > 2; size = cursor.uint16()) names.push(nameOfItem(cursor.take(size - 2)));
  return names.filter(Boolean).join('\\');
}

function pathOfLinkInfo(info: Buffer): string {
  const field = (at: number): number => new ByteCursor(info, at).uint32();
  const stringAt = (offset: number): string => new ByteCursor(info, offset).terminated();
  const suffix = field(24) > 0 ? stringAt(field(24)) : '';
  if (field(8) & 1) return stringAt(field(16)) + suffix;
  return field(8) & 2 ? `${stringAt(field(20) + field(field(20) + 8))}\\${suffix}` : '';
}

/** These blocks hold a path twice: in 260 narrow characters, then in wide ones. */
function pathOfBlock(block: Buffer | undefined): string {
  if (!block) return '';
  return new ByteCursor(block, MAX_PATH_CHARACTERS).terminated(true) || new ByteCursor(block).terminated();
}

export function parseShortcut({ bytes }: Content): Shortcut {
  const flags = new ByteCursor(bytes, 20).uint32();
  const cursor = new ByteCursor(bytes, HEADER_BYTES);
  const itemPath = flags & FLAG.items ? pathOfItems(cursor.take(cursor.uint16())) : '';
  const infoPath =
    flags & FLAG.path ? pathOfLinkInfo(cursor.take(new ByteCursor(bytes, cursor.position).uint32())) : '';
  const counted = (flag: number, limit = MAX_PATH_CHARACTERS): string =>
    flags & flag ? cursor.characters(Math.min(cursor.uint16(), limit), (flags & FLAG.unicode) !== 0) : '';
  counted(FLAG.name);
  const relativePath = counted(FLAG.relativePath);
  counted(FLAG.folder);
  const commandArguments = counted(FLAG.arguments, Number.POSITIVE_INFINITY);
  const icon = counted(FLAG.icon);
  const truncated = cursor.overran;

  const blocks = new Map<number, Buffer>();
  for (let size = cursor.uint32(); size >= 8; size = cursor.uint32()) {
    if (size - 4 > cursor.remaining) {
      cursor.skip(-4);
      break;
    }
    blocks.set(cursor.uint32(), cursor.take(size - 8));
  }
  return {
    target: pathOfBlock(blocks.get(ENVIRONMENT_BLOCK)) || itemPath || infoPath || relativePath,
    relativePath,
    arguments: commandArguments,
    iconLocation: icon || pathOfBlock(blocks.get(ICON_BLOCK)),
    startsOutOfSight: new ByteCursor(bytes, 60).uint32() === MINIMISED_WITHOUT_FOCUS,
    appended: cursor.take(cursor.remaining),
    truncated,
  };
}
