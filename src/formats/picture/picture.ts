import { greysOfColours } from './pixel-passes.js';

/** One byte a pixel, row by row. */
export interface GreyImage {
  readonly width: number;
  readonly height: number;
  readonly pixels: Uint8Array;
}

/** A picture whose size is known before any work is spent on it. */
export interface Picture {
  readonly width: number;
  readonly height: number;
  /** Its pixels, or a JPEG, GIF or BMP file of that size. Undefined when it is damaged or its codec is not known. */
  read(): GreyImage | Buffer | undefined;
}

/** How the pixels of a PNG file or a PDF's image are stored. Each row starts at a byte. */
export interface SampleLayout {
  readonly bits: number;
  readonly channels: number;
  /** Whether the last channel is opacity. */
  readonly hasAlpha?: boolean;
  /** The grey that each value of a single channel stands for. */
  readonly palette?: Uint8Array;
}

export const rowBytesOf = (width: number, { bits, channels }: SampleLayout): number =>
  Math.ceil((width * bits * channels) / 8);

/** As it looks on white paper. */
export const overWhite = (grey: number, alpha: number): number => 255 - (((255 - grey) * (alpha + 1)) >> 8);

export function greyOfSamples(samples: Uint8Array, width: number, height: number, layout: SampleLayout): GreyImage {
  const { bits, channels, hasAlpha, palette } = layout;
  const rowBytes = rowBytesOf(width, layout);
  const pixels = new Uint8Array(width * height);
  if (bits === 8 && channels === (hasAlpha ? 4 : 3) && samples.length >= rowBytes * height) {
    greysOfColours(samples, channels, pixels);
    return { width, height, pixels };
  }
  const [step, top] = [bits >> 3, (1 << bits) - 1];
  const isColour = channels >= 3;
  for (let y = 0, out = 0; y < height && y * rowBytes < samples.length; y++) {
    for (let x = 0, at = y * rowBytes; x < width; x++, at += step * channels) {
      let grey: number;
      if (step === 0) {
        const bit = x * bits * channels;
        const value = ((samples[at + (bit >> 3)] as number) >> (8 - bits - (bit & 7))) & top;
        grey = palette ? (palette[value] as number) : (value * 255) / top;
      } else if (isColour) {
        grey = ((samples[at] as number) + 2 * (samples[at + step] as number) + (samples[at + 2 * step] as number)) >> 2;
        // The fourth of four inks is black.
        if (channels === 4 && !hasAlpha) grey = 255 - Math.min(255, grey + (samples[at + 3 * step] as number));
      } else grey = palette ? (palette[samples[at] as number] as number) : (samples[at] as number);
      pixels[out++] = hasAlpha ? overWhite(grey, samples[at + step * (channels - 1)] as number) : grey;
    }
  }
  return { width, height, pixels };
}
