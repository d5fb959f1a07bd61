// Files of any size, made of the ordinary ones, so that two sizes of a kind differ in nothing else.
import { createCipheriv } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { KB, MB } from '../../src/base/units.js';
import type { Sample } from './setting.js';

const MAX_MEMBER_BYTES = 4 * KB;
/** The smallest file. A larger one repeats it, or it would hold other material than that one. */
const UNIT_BYTES = 10 * MB;

const isProgram = ({ bytes }: Sample): boolean => bytes.toString('latin1', 0, 4) === '\x7fELF';

function repeated(samples: readonly Sample[], size: number): Buffer {
  return Buffer.alloc(size, Buffer.concat(samples.map(({ bytes }) => bytes)).subarray(0, UNIT_BYTES));
}

const named = (samples: readonly Sample[], suffix: string): Sample[] =>
  samples.filter(({ name }) => name.endsWith(suffix));

export const LARGE_FILES = {
  program: (samples, size) => {
    // Only the first keeps its magic number, or each would be cut out and scanned by itself.
    const programs = samples.filter(isProgram).map((it, at) => ({ ...it, bytes: it.bytes.subarray(at && 4) }));
    return { name: 'program', bytes: repeated(programs, size) };
  },
  JavaScript: (samples, size) => ({ name: 'bundle.js', bytes: repeated(named(samples, '.js'), size) }),
  Markdown: (samples, size) => ({ name: 'manual.md', bytes: repeated(named(samples, '.md'), size) }),
  'random bytes': (_samples, size) => {
    const cipher = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
    return { name: 'data.bin', bytes: cipher.update(Buffer.alloc(size)) };
  },
} satisfies Record<string, (samples: readonly Sample[], size: number) => Sample>;

export async function archiveOf(samples: readonly Sample[], members: number): Promise<Sample> {
  const small = samples.filter(({ bytes }) => bytes.length <= MAX_MEMBER_BYTES);
  const archive = pack();
  for (let number = 0; number < members; number++) {
    const { name, bytes } = small[number % small.length] as Sample;
    archive.entry({ name: `${number}/${name}` }, bytes);
  }
  archive.finalize();
  return { name: 'source.tar.gz', bytes: gzipSync(await buffer(archive)) };
}
