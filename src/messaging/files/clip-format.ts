// A clip is a GIF, or a zip of JPEG frames in name order. Nothing here decodes a picture.
import { open } from 'node:fs/promises';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { invalid, Refusal } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import type { Spooled } from '../../store/spool.js';

export const MAX_FRAMES = 3000;
const MAX_ZIP_ENTRIES = 3 * MAX_FRAMES;
const MAX_FRAME_BYTES = 20 * MB;
const GIF_SIGNATURE_BYTES = 6;

type Source = Spooled['source'];
export type ClipType = 'jpeg_burst' | 'gif';

/** A JPEG that is not hidden, as the copies that macOS adds are. */
const FRAME_NAME = /(?:^|[/\\])[^./\\][^/\\]*\.jpe?g$/i;

export function openZip(source: Source): Promise<ZipFile> {
  // Names are only sorted, never written to disk, so none is refused.
  const options = { lazyEntries: true, autoClose: false, decodeStrings: false };
  return 'path' in source
    ? yauzl.openPromise(source.path, options)
    : yauzl.fromBufferPromise(Buffer.from(source.bytes), options);
}

/** Numbers in names count as numbers, so that frame 2 comes before frame 10. */
export async function framesIn(zip: ZipFile): Promise<Entry[]> {
  const tooMany = (): Refusal => invalid(`A clip has at most ${MAX_FRAMES} frames.`);
  if (zip.entryCount > MAX_ZIP_ENTRIES) throw tooMany();
  const frames: { name: string; entry: Entry }[] = [];
  for await (const entry of zip.eachEntry()) {
    const name = String(entry.fileName).slice(-255);
    if (!FRAME_NAME.test(name)) continue;
    if (entry.uncompressedSize > MAX_FRAME_BYTES) throw invalid(`A frame is at most ${MAX_FRAME_BYTES / MB} MB.`);
    if (frames.push({ name, entry }) > MAX_FRAMES) throw tooMany();
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  return frames.sort((a, b) => compare(a.name, b.name)).map(({ entry }) => entry);
}

async function signatureOf(source: Source): Promise<string> {
  if ('bytes' in source) return String.fromCharCode(...source.bytes.subarray(0, GIF_SIGNATURE_BYTES));
  const file = await open(source.path);
  const { buffer } = await file.read(Buffer.alloc(GIF_SIGNATURE_BYTES)).finally(() => file.close());
  return buffer.toString('latin1');
}

/** Throws a 400 for what is no clip. */
export async function describeClip(source: Source): Promise<{ type: ClipType; frames: number | null }> {
  if (/^GIF8[79]a$/.test(await signatureOf(source))) return { type: 'gif', frames: null };
  let zip: ZipFile | undefined;
  try {
    zip = await openZip(source);
    const frames = (await framesIn(zip)).length;
    if (frames === 0) throw invalid('The zip holds no frames, which are files named *.jpg or *.jpeg.');
    return { type: 'jpeg_burst', frames };
  } catch (error) {
    throw error instanceof Refusal ? error : invalid('A clip must be a GIF, or a zip of JPEG frames.');
  } finally {
    zip?.close();
  }
}
