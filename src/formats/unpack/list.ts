// What an archive says of its entries, without unpacking them: folders and encrypted members too.
import { MAX_ENTRIES, type UnpackBudget } from '../archive/part.js';
import { INPUT_PATH, prepareSevenZip } from '../archive/seven-zip-process.js';
import { parseZip } from '../archive/zip.js';
import type { Content } from '../content.js';

const ARGUMENTS = ['l', '-slt', '-ba', '-bsp0', '-sccUTF-8', '-p-', INPUT_PATH];
const MAX_LISTING_BYTES = 64 * 1024 * 1024;

export interface ListedEntry {
  /** With forward slashes. */
  readonly name: string;
  readonly size: number;
  /** Zero when the format does not say. */
  readonly packedSize: number;
  readonly isFolder: boolean;
  readonly isEncrypted: boolean;
  readonly crc?: number;
}

export function listZip(content: Content): ListedEntry[] {
  return content.parse(parseZip).entries.map(({ name, size, data, isEncrypted, crc }) => ({
    name,
    size,
    packedSize: data.length,
    isFolder: name.endsWith('/'),
    isEncrypted,
    crc: crc >>> 0,
  }));
}

/** Lines of `Property = value`. */
function entryOf(block: string): ListedEntry | undefined {
  const properties = new Map(
    Array.from(block.matchAll(/^(\w[\w ]{0,30}) = (.*)$/gm), ([, key, value]) => [key, value]),
  );
  const name = properties.get('Path');
  const crc = properties.get('CRC');
  if (name === undefined) return undefined;
  return {
    name: name.replaceAll('\\', '/'),
    size: Number(properties.get('Size') ?? 0),
    packedSize: Number(properties.get('Packed Size') ?? 0),
    isFolder: properties.get('Folder') === '+' || properties.get('Attributes')?.startsWith('D') === true,
    isEncrypted: properties.get('Encrypted') === '+',
    crc: crc ? Number.parseInt(crc, 16) : undefined,
  };
}

/** As many as can be read. Damage is not reported, since unpacking the archive does that. */
export async function listWithSevenZip(
  { bytes }: Content,
  budget: Pick<UnpackBudget, 'timeIsUp'>,
): Promise<ListedEntry[]> {
  const chunks: Buffer[] = [];
  let length = 0;
  const onRead = (): void => {
    if (budget.timeIsUp || length > MAX_LISTING_BYTES) throw new Error('Stopped');
  };
  const onOutput = (chunk: Buffer): void => {
    onRead();
    chunks.push(Buffer.from(chunk));
    length += chunk.length;
  };
  const run = await prepareSevenZip(bytes, { onRead, onOutput, onLog: () => undefined });
  try {
    run([...ARGUMENTS]);
  } catch {
    // This is how its decoders refuse bad input.
  }
  const blocks = Buffer.concat(chunks).toString().split('\n\n', MAX_ENTRIES);
  return blocks.flatMap((block) => entryOf(block) ?? []);
}
