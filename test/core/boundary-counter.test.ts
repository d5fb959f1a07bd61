import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BoundaryCounter } from '../../src/server/boundary-counter.js';

it('counts the same delimiters wherever the chunks end', () => {
  const body = fc.array(fc.constantFrom('\r\n--ab', '--ab', '\r\n', '--a', 'b', 'x')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(body, fc.integer({ min: 1, max: 20 }), (text, size) => {
      const counter = new BoundaryCounter('ab');
      for (let at = 0; at < text.length; at += size) counter.add(Buffer.from(text.slice(at, at + size)));
      expect(counter.count).toBe(`\r\n${text}`.split('\r\n--ab').length - 1);
    }),
  );
});
