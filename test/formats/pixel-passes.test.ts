import fc from 'fast-check';
import { it } from 'vitest';
import { greysOfColours, undoPngFilters } from '../../src/formats/picture/pixel-passes.js';

/** Short, or long enough for several windows. A third of the bytes name a filter. */
const noise = fc.tuple(fc.oneof(fc.nat(300), fc.nat(200_000)), fc.integer()).map(([length, seed]) => {
  let state = seed;
  return Buffer.alloc(length).map(() => {
    state = (Math.imul(state, 1103515245) + 12345) | 0;
    return (state >>> 8) % 3 ? state >>> 24 : (state >>> 24) % 5;
  });
});

function unfilteredPlainly(input, rowBytes, pixelBytes, fixedMethod) {
  const output = [];
  for (let from = 0; from < input.length; ) {
    const method = fixedMethod ?? input[from++];
    for (let x = 0; x < rowBytes && from < input.length; x++) {
      const back = (distance) => output[output.length - distance] ?? 0;
      const above = back(rowBytes);
      const [left, corner] = x < pixelBytes ? [0, 0] : [back(pixelBytes), back(rowBytes + pixelBytes)];
      const errorOf = (guess) => Math.abs(left + above - corner - guess);
      const nearest = [left, above, corner].reduce((best, guess) => (errorOf(guess) < errorOf(best) ? guess : best));
      output.push((input[from++] + ([0, left, above, (left + above) >> 1, nearest][method] ?? 0)) & 255);
    }
  }
  return Buffer.from(output);
}

it("undoes PNG's filters for rows and pixels of any size", () => {
  const sizes = (usual) =>
    fc.oneof({ arbitrary: fc.integer({ min: 1, max: usual }), weight: 5 }, fc.constantFrom(70_000, 2 ** 40));
  fc.assert(
    fc.property(noise, sizes(60), sizes(12), fc.constantFrom(undefined, undefined, 1), (...given) =>
      undoPngFilters(...given).equals(unfilteredPlainly(...given)),
    ),
  );
});

it('turns colours into greys on white paper', () => {
  fc.assert(
    fc.property(noise, fc.constantFrom(3, 4), (samples, channels) => {
      const greys = Buffer.alloc(Math.floor(samples.length / channels));
      greysOfColours(samples, channels, greys);
      return greys.every((grey, at) => {
        const [red, green, blue, opacity = 255] = samples.subarray(at * channels, (at + 1) * channels);
        return grey === 255 - (((255 - ((red + 2 * green + blue) >> 2)) * (opacity + 1)) >> 8);
      });
    }),
    { numRuns: 30 },
  );
});
