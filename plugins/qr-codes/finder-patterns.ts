// Rules out most icons, which are many, at a fraction of the reader's cost. A code has a finder pattern in three corners. From the middle of
// one, the shade turns three times in each direction: lighter, darker and lighter, or the reverse. Any difference of
// shade counts here, so the test holds whatever threshold the reader draws.
import type { GreyImage } from '#formats';

const DARK_MIDDLE = 1;
const LIGHT_MIDDLE = 2;
/** A pattern's edge is 3.5 cells from its middle, and a code has 21 or more. This leaves room for a slanted view. */
const MAX_RADIUS_SHARE = 1 / 3;
/** The middles are 14 cells apart or more, and span 10 in both directions when the code stands on a corner. */
const MIN_SPAN = 8;

/** Of each pixel on a line, keeps the kinds of middle that the pixels before it allow. */
function sweep(
  image: GreyImage,
  margin: number,
  middles: Uint8Array,
  start: number,
  step: number,
  count: number,
): void {
  const { pixels } = image;
  const radius = Math.floor(Math.max(image.width, image.height) * MAX_RADIUS_SHARE);
  // Where the nearest one, two and three turns end, looking back. The end of the margin may stand for a last turn.
  let [lighter, darker] = [0, 0];
  let [lighterDarker, darkerLighter, aroundDark, aroundLight] = [-radius - 1, -radius - 1, -radius - 1, -radius - 1];
  let previous = margin;
  for (let place = 0, at = start; place < count; place++, at += step) {
    const shade = pixels[at] as number;
    if (previous > shade) {
      aroundDark = darkerLighter;
      lighterDarker = darker;
      lighter = place;
    } else if (previous < shade) {
      aroundLight = lighterDarker;
      darkerLighter = lighter;
      darker = place;
    }
    previous = shade;
    (middles[at] as number) &=
      (place - aroundDark <= radius ? DARK_MIDDLE : 0) | (place - aroundLight <= radius ? LIGHT_MIDDLE : 0);
  }
}

function areSpread(middles: Uint8Array, width: number, kind: number): boolean {
  let [left, right, top, bottom] = [width, 0, middles.length, 0];
  for (let at = 0; at < middles.length; at++) {
    if (((middles[at] as number) & kind) === 0) continue;
    left = Math.min(left, at % width);
    right = Math.max(right, at % width);
    bottom = Math.floor(at / width);
    top = Math.min(top, bottom);
  }
  return Math.min(right - left, bottom - top) >= MIN_SPAN;
}

/** `margin` is the shade around the picture. */
export function mayHoldCode(image: GreyImage, margin: number): boolean {
  const { width, height } = image;
  const middles = new Uint8Array(width * height).fill(DARK_MIDDLE | LIGHT_MIDDLE);
  for (let y = 0; y < height; y++) {
    sweep(image, margin, middles, y * width, 1, width);
    sweep(image, margin, middles, (y + 1) * width - 1, -1, width);
  }
  for (let x = 0; x < width; x++) {
    sweep(image, margin, middles, x, width, height);
    sweep(image, margin, middles, (height - 1) * width + x, -width, height);
  }
  return areSpread(middles, width, DARK_MIDDLE) || areSpread(middles, width, LIGHT_MIDDLE);
}
