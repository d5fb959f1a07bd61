import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createContext, Script } from 'node:vm';
import type { ZXingReaderModule } from 'zxing-wasm/reader';
import type { GreyImage } from '#formats';
import { mayHoldCode } from './finder-patterns.js';

type Library = typeof import('zxing-wasm/reader');

const MAX_CODES = 16;
/** A code that is stored with one pixel a cell and no margin is enlarged and given one. */
const SMALL_SIDE = 200;
const ENLARGEMENT = 3;
const MARGIN = 12;

/** An A4 page takes a twentieth of this. One that is covered in the corners of codes would take a minute. */
const MAX_SEARCH_MS = 5000;

let library: Promise<Library> | undefined;

/** Only `vm` can interrupt synchronous WebAssembly. */
function limitTime(reader: ZXingReaderModule): void {
  const search = reader.readBarcodesFromImage;
  const [script, scope] = [new Script('search()'), createContext()];
  reader.readBarcodesFromImage = (...parameters): ReturnType<typeof search> => {
    scope.search = (): ReturnType<typeof search> => search(...parameters);
    try {
      return script.runInContext(scope, { timeout: MAX_SEARCH_MS });
    } catch (error) {
      // Its memory may now be in any state, so it is not called again.
      reader._free = (): void => undefined;
      library = undefined;
      throw error;
    }
  };
}

/** The package would fetch its WebAssembly from a CDN. These overrides replace that, so it has no address left. */
async function load(): Promise<Library> {
  const zxing = await import('zxing-wasm/reader');
  const wasm = readFileSync(createRequire(import.meta.url).resolve('zxing-wasm/reader/zxing_reader.wasm'));
  zxing.purgeZXingModule();
  const overrides = { wasmBinary: new Uint8Array(wasm).buffer };
  limitTime(await zxing.prepareZXingModule({ overrides, fireImmediately: true }));
  return zxing;
}

const isSmall = ({ width, height }: GreyImage): boolean => Math.max(width, height) < SMALL_SIDE;

/** A code starts with a dark cell, so a margin of the other shade suits an inverted one too. */
const marginOf = ({ pixels }: GreyImage): number => ((pixels[0] as number) < 128 ? 255 : 0);

function enlarged(image: GreyImage): GreyImage {
  const { width, height, pixels } = image;
  const [across, down] = [width * ENLARGEMENT + 2 * MARGIN, height * ENLARGEMENT + 2 * MARGIN];
  const result = new Uint8Array(across * down).fill(marginOf(image));
  for (let y = 0; y < height; y++) {
    const row = (y * ENLARGEMENT + MARGIN) * across + MARGIN;
    for (let x = 0; x < width * ENLARGEMENT; x++)
      result[row + x] = pixels[y * width + ((x / ENLARGEMENT) | 0)] as number;
    for (let copy = 1; copy < ENLARGEMENT; copy++)
      result.copyWithin(row + copy * across, row, row + width * ENLARGEMENT);
  }
  return { width: across, height: down, pixels: result };
}

function asGreymapFile(image: GreyImage): Buffer {
  const { width, height, pixels } = isSmall(image) ? enlarged(image) : image;
  return Buffer.concat([Buffer.from(`P5 ${width} ${height} 255\n`), pixels]);
}

/** The texts of the QR codes in a picture, or undefined if it could not be decoded. */
export async function readQrCodes(picture: GreyImage | Buffer): Promise<string[] | 'too-slow' | undefined> {
  if (!Buffer.isBuffer(picture) && isSmall(picture) && !mayHoldCode(picture, marginOf(picture))) return [];
  library ??= load();
  const loading = library;
  const { readBarcodes } = await loading;
  // Another scan may have broken this reader meanwhile.
  if (library !== loading) return readQrCodes(picture);
  try {
    const file = Buffer.isBuffer(picture) ? picture : asGreymapFile(picture);
    const options = { maxNumberOfSymbols: MAX_CODES, textMode: 'Plain', tryRotate: false } as const;
    const results = await readBarcodes(file, { formats: ['QRCodeModel2'], ...options });
    return results.some(({ error }) => error) ? undefined : results.map(({ text }) => text);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return 'too-slow';
    throw error;
  }
}
