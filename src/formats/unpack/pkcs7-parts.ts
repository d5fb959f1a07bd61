import { unpackedName } from '../archive/member-name.js';
import { gap, type Part, partsOf, strayData } from '../archive/part.js';
import { locatePkcs7, readOctetString } from '../archive/pkcs7.js';
import type { Content } from '../content.js';

/** What an opaque signature wraps. The signature is not verified: a valid one would not make the content harmless. */
export function* pkcs7Parts({ bytes, name }: Content): Generator<Part> {
  const start = locatePkcs7(bytes);
  if (typeof start !== 'number') {
    yield gap(start ?? 'damaged');
    return;
  }
  const { content, end, problem } = readOctetString(bytes, start);
  yield* partsOf(unpackedName(name), { bytes: content, problem });
  yield* strayData('(signature)', bytes.subarray(end));
}
