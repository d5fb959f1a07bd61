// What a sender can do to a file without changing what it holds: rename it, or wrap it under any name.
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect } from 'vitest';
import { FILE_TYPES } from '#formats';
import type { InProcessScanner } from '../../src/scans/in-process-scanner.js';
import type { ScanPolicy } from '../../src/scans/result.js';
import { tar, zip } from './archives.js';
import { attachment, mail, multipart } from './carriers.js';

interface File {
  readonly bytes: Buffer;
  readonly name: string;
}

const MADE_UP_NAMES = ['block-1.sh', 'decoded.js', 'embedded-1.zip', '(appended data)', 'body.txt', 'Bug in Node.js'];

const names = fc.oneof(
  fc.constantFrom('', 'README', 'a.txt', 'a.md', 'a.py', 'a.sh', 'a.yaml', 'a.php', 'a.c', 'a.json', ...MADE_UP_NAMES),
  fc.constantFrom(...FILE_TYPES.flatMap(({ extensions }) => extensions)).map((extension) => `a.${extension}`),
);
const mediaTypes = fc.oneof(
  fc.constantFrom('text/plain', 'text/html', 'message/rfc822'),
  fc.constantFrom(...FILE_TYPES.map(({ mime }) => mime)),
);
const charsets = fc.constantFrom('utf-8', 'utf-16', 'utf-7', 'shift_jis', 'koi8-r', 'no-such-charset');

const wrappers = fc.record({
  form: fc.constantFrom('mail', 'mail', 'zip', 'tar', 'gzip'),
  name: names,
  mediaType: mediaTypes,
  charset: charsets,
});

function wrap({ bytes, name }: File, { form, mediaType, charset }): Buffer {
  if (form === 'zip') return zip({ [name || 'a']: bytes });
  if (form === 'tar') return tar({ [name || 'a']: bytes });
  if (form === 'gzip') return gzipSync(bytes);
  const part = attachment(bytes, name && `filename="${name}"`);
  return Buffer.from(mail(multipart([`Content-Type: ${mediaType}; charset=${charset}\r\n${part}`])));
}

/** Whether something other than a name keeps the result from Allow. */
export function isStopped({ findings, incomplete }): boolean {
  const weighs = ({ engine, category, severity }) =>
    engine !== 'file-names' &&
    (['capability', 'vulnerability'].includes(category)
      ? severity === 'critical' || (category === 'capability' && severity === 'high')
      : !['info', 'low'].includes(severity));
  return findings.some(weighs) || (incomplete ?? []).some(({ reason }) => reason !== 'no engine ran');
}

/** `scanner` needs the engines `archives` and `mail`. */
export async function expectStoppedInDisguise(
  scanner: InProcessScanner,
  bytes: Buffer,
  profile?: ScanPolicy,
  numRuns?: number,
): Promise<void> {
  const disguises = fc.tuple(names, fc.array(wrappers, { maxLength: 2 }));
  const property = fc.asyncProperty(disguises, async ([name, layers]) => {
    const file = layers.reduce<File>((inner, layer) => ({ bytes: wrap(inner, layer), name: layer.name }), {
      bytes,
      name,
    });
    expect(isStopped(await scanner.file(file.bytes, file.name, profile))).toBe(true);
  });
  // Each fixture gets disguises of its own.
  const seed = bytes.reduce((sum, byte) => (sum * 31 + byte) | 0, fc.readConfigureGlobal().seed ?? 0);
  await fc.assert(property, { seed, examples: [[['', []]]], ...(numRuns && { numRuns }) });
}
