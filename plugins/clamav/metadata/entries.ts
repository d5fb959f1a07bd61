// The entries that .cdb signatures are matched against, as clamscan names and numbers them in each type of container.
import type { Item, ScanContext } from 'sallyport/plugin';
import { type ListedEntry, listWithSevenZip, listZip } from '#formats';
import { containerTypeOf } from '../targets/index.js';
import type { Entry } from './signature.js';

const MAX_ZIP_NAME_BYTES = 255;

type Budget = Pick<ScanContext, 'timeIsUp'>;

interface Listing {
  /** The position of the first entry. Undefined where clamscan gives every entry 0. */
  readonly first?: number;
  /** Whether folders are left out, and take no position. */
  readonly filesOnly?: boolean;
  readonly packedSize?: 'none' | 'size';
  readonly rename?: (name: string) => string;
}

const TAR: Listing = { first: 1, filesOnly: true, packedSize: 'size' };
const CPIO: Listing = { first: 1, packedSize: 'size' };
const LISTINGS: Readonly<Record<string, Listing>> = {
  CL_TYPE_ZIP: { first: 1, rename: (name) => name.slice(0, MAX_ZIP_NAME_BYTES) },
  CL_TYPE_7Z: { first: 0, packedSize: 'none' },
  CL_TYPE_RAR: { first: 1 },
  CL_TYPE_ARJ: { first: 1 },
  CL_TYPE_LHA_LZH: { first: 0 },
  CL_TYPE_MSCAB: { first: 0, packedSize: 'none', rename: (name) => name.replaceAll('/', '\\') },
  CL_TYPE_MSCHM: { first: 0, filesOnly: true, packedSize: 'none', rename: (name) => `/${name}` },
  CL_TYPE_ISO9660: { rename: (name) => name.slice(name.lastIndexOf('/') + 1) },
  CL_TYPE_POSIX_TAR: TAR,
  CL_TYPE_OLD_TAR: TAR,
  CL_TYPE_CPIO_OLD: CPIO,
  CL_TYPE_CPIO_ODC: CPIO,
  CL_TYPE_CPIO_NEWC: CPIO,
  CL_TYPE_CPIO_CRC: CPIO,
};

export interface Container {
  readonly types: readonly string[];
  readonly size: number;
  entries(budget: Budget): Promise<Entry[]>;
}

const asBytes = (name: string): string => Buffer.from(name).toString('latin1');

function entriesOf(listed: readonly ListedEntry[], { first, filesOnly, packedSize, rename }: Listing): Entry[] {
  return listed
    .filter(({ isFolder }) => !(filesOnly && isFolder))
    .map((entry, index) => ({
      ...entry,
      name: rename?.(asBytes(entry.name)) ?? asBytes(entry.name),
      packedSize: packedSize ? { none: 0, size: entry.size }[packedSize] : entry.packedSize,
      position: first === undefined ? 0 : first + index,
    }));
}

/** An archive lists its entries, so that a signature also finds those that cannot be unpacked. */
function archiveAt(item: Item): Container | undefined {
  const type = containerTypeOf(item);
  const isZip = type === 'CL_TYPE_ZIP' || type.startsWith('CL_TYPE_OOXML');
  const listing = LISTINGS[isZip ? 'CL_TYPE_ZIP' : type];
  if (!listing) return undefined;
  return {
    types: isZip ? [type, 'CL_TYPE_ZIP'] : [type],
    size: item.bytes.length,
    entries: async (budget) => entriesOf(isZip ? listZip(item) : await listWithSevenZip(item, budget), listing),
  };
}

/** A mail's parts are all unpacked, so each is matched when its turn comes. */
function mailAround({ parent, role, origin, name, bytes }: Item): Container | undefined {
  if (!parent || role !== 'member' || containerTypeOf(parent) !== 'CL_TYPE_MAIL') return undefined;
  if (origin === 'body' && name === 'subject') return undefined;
  const { length } = bytes;
  // A body has no name in the mail, and the one that the mail engine gives it has an extension.
  const plainName = origin === 'body' ? 'textportion' : asBytes(name).replace(/[^a-z\d.]/gi, '_');
  const entry = { name: plainName, size: length, packedSize: length, isEncrypted: false, position: 0 };
  return { types: ['CL_TYPE_MAIL'], size: parent.bytes.length, entries: async () => [entry] };
}

export const containersAt = (item: Item): Container[] => [archiveAt(item) ?? [], mailAround(item) ?? []].flat();
