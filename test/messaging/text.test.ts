import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Refusal } from '../../src/base/errors.js';
import { compact, elementsOf, membersOf, objectOf } from '../../src/base/json-text.js';
import { describeClip } from '../../src/messaging/files/clip-format.js';
import { messageIdOf, parseMessageId } from '../../src/messaging/message-id.js';
import { parseTimestamp } from '../../src/messaging/timestamps.js';
import { burst, frame } from '../support/clips.js';

const awkward = fc.string({ unit: fc.constantFrom(...'"\\,:[]{} \na') });
const value = fc.oneof(fc.jsonValue(), awkward, fc.dictionary(awkward, fc.array(awkward)));

it('takes JSON text apart as JSON.parse would', () => {
  fc.assert(
    fc.property(
      fc.array(value),
      fc.dictionary(awkward, value),
      fc.constantFrom('', '\t', '\r\n '),
      (list, object, space) => {
        expect(elementsOf(compact(` ${JSON.stringify(list, null, space)}\n`))).toEqual(
          list.map((item) => JSON.stringify(item)),
        );
        expect(objectOf(membersOf(compact(JSON.stringify(object, null, space))))).toBe(JSON.stringify(object));
      },
    ),
  );
  expect(membersOf('{"data":1,"d\\u0061ta":2}').get('data')).toBe('2');
});

it('comes to an end on text that is cut short', () => {
  fc.assert(
    fc.property(value, fc.nat(), (item, length) => {
      const text = JSON.stringify([item]).slice(0, length % 50);
      expect(elementsOf(compact(text)).join().length).toBeLessThanOrEqual(text.length);
    }),
  );
});

it('reads a message id back', () => {
  fc.assert(
    fc.property(fc.nat({ max: 2 ** 47 }), fc.nat({ max: 2 ** 47 }), (seq, receivedAt) => {
      expect(parseMessageId(messageIdOf(seq, receivedAt))).toEqual({ seq, receivedAt });
    }),
  );
});

it.each([
  ['2030-01-31T12:00:00.123456789Z', '2030-01-31T12:00:00.123456789Z'],
  ['2030-01-31 12:00:00,5', '2030-01-31T12:00:00.5Z'],
  ['2030-01-31t12:00-0330', '2030-01-31T12:00:00-03:30'],
  ['2030-01-31T12:00:00+02', '2030-01-31T12:00:00+02:00'],
  ['2016-12-31T23:59:60z', '2016-12-31T23:59:60Z'],
  ['0001-01-01T00:00:00Z', '0001-01-01T00:00:00Z'],
  ['2030-02-29T00:00:00Z', undefined],
  ['2030-01-31T25:00:00Z', undefined],
  ['1700000000', undefined],
])('reads the time %s', (given, text) => {
  expect(parseTimestamp(given)?.text).toBe(text);
});

it('describes or refuses a damaged clip, and does nothing else', async () => {
  const clip = burst([frame(0), frame(9)]);
  await fc.assert(
    fc.asyncProperty(fc.nat(200), fc.nat(255), fc.nat(30), async (fromEnd, byte, cut) => {
      const bytes = Buffer.from(clip).fill(byte, clip.length - fromEnd - 1, clip.length - fromEnd);
      const outcome = await describeClip({ bytes: bytes.subarray(0, clip.length - (cut > 20 ? cut : 0)) }).catch(
        (error) => error,
      );
      expect(outcome instanceof Refusal ? outcome.status === 400 : outcome.frames <= 2).toBe(true);
    }),
  );
});
