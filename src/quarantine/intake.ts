// Puts a file that has been scanned elsewhere into the quarantine. A transfer needs none of this: it is stored first.
import { randomUUID } from 'node:crypto';
import { statfs } from 'node:fs/promises';
import type { Clock } from '../base/clock.js';
import { MB } from '../base/units.js';
import type { FileContents } from '../messaging/files/file-contents.js';
import type { FileRecords, FileRow } from '../messaging/files/file-records.js';
import type { Store } from '../store/store.js';

/** One large file must not leave the database without room. */
const SPARE_BYTES = 256 * MB;

const COLUMNS = [
  ...(['account_id', 'kind', 'origin', 'address', 'source', 'path', 'name', 'media_type', 'size', 'sha256'] as const),
  ...(['request_id', 'profile_id', 'scan_id', 'threat_level', 'reason'] as const),
];
export type StoppedFile = Pick<FileRow, (typeof COLUMNS)[number]>;

const INSERT = `INSERT INTO files (id, status, created_at, ${COLUMNS.join(', ')})
                VALUES (?, 'held', ?${', ?'.repeat(COLUMNS.length)})`;

/** Hands a file's bytes to `write`, and throws if they must not be used after all. */
export type Supply = (write: (chunks: AsyncIterable<Uint8Array>) => Promise<void>) => Promise<void>;

export interface IntakeParts {
  readonly dataDir: string;
  readonly store: Store;
  readonly records: FileRecords;
  readonly contents: FileContents;
  readonly clock: Clock;
}

export class Intake {
  readonly #parts: IntakeParts;

  constructor(parts: IntakeParts) {
    this.#parts = parts;
  }

  /** `alsoWrite` runs in the commit that holds the file. After a failure nothing of it is left. */
  async hold(file: StoppedFile, supply: Supply, alsoWrite: (held: FileRow) => void): Promise<void> {
    const { dataDir, store, records, contents, clock } = this.#parts;
    const { bavail, bsize } = await statfs(dataDir);
    if (bavail * bsize < file.size + Math.min(file.size, SPARE_BYTES)) {
      throw Object.assign(new Error('The quarantine has no room for the file.'), { code: 'ENOSPC' });
    }
    const id = randomUUID();
    await contents.use(id, async () => {
      await supply((chunks) => contents.sealed.put(id, chunks));
      await store.write(() => {
        store.run(INSERT, id, clock(), ...COLUMNS.map((column) => file[column]));
        const held = records.get(file.account_id, id);
        records.setStatus(held, 'held');
        alsoWrite(held);
      });
    });
  }
}
