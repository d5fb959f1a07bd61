import { expect, it } from 'vitest';
import { z } from 'zod';
import { newScanId } from '../../src/scans/scan-id.js';

it('makes distinct random UUIDs, of which those of one second start alike', () => {
  const seconds = Array.from({ length: 20 }, (_, second) => [0, 500, 999].map((ms) => newScanId(second * 1000 + ms)));
  const startsOf = (ids: string[]) => new Set(ids.map((id) => id.slice(0, 4))).size;
  expect(new Set(z.array(z.uuidv4()).parse(seconds.flat())).size).toBe(60);
  expect(seconds.map(startsOf)).toEqual(Array(20).fill(1));
  expect(startsOf(seconds.flat())).toBeGreaterThan(15);
});
