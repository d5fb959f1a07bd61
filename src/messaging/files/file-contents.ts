// What lies on disk for a file: its encrypted content and a clip's previews. Both last only as long as its row says.
import { mkdirSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../../base/clock.js';
import { SealedFiles } from '../../store/sealed-files.js';
import type { SecretBox } from '../../store/secret-box.js';
import type { Store } from '../../store/store.js';
import { HAS_CONTENT } from './file-records.js';

export const PREVIEW_EXTENSIONS = { video: 'mp4', poster: 'jpg' } as const;
export type Preview = keyof typeof PREVIEW_EXTENSIONS;

/** The files that a backup needs. */
export const STORED_FILES = { folder: 'files', idsSql: `SELECT id FROM files WHERE ${HAS_CONTENT}` };

const EXPIRY_SLICE = 200;

export class FileContents {
  /** Everything is encrypted from the upload on, so a verdict moves nothing and a held file is never readable on disk. */
  readonly sealed: SealedFiles;
  readonly #previews: string;
  readonly #store: Store;
  readonly #clock: Clock;
  /** How many uploads, downloads and renderings are using each file. */
  readonly #users = new Map<string, number>();
  #isSweepDue = true;

  constructor(dataDir: string, store: Store, secrets: SecretBox, clock: Clock) {
    this.sealed = new SealedFiles(join(dataDir, STORED_FILES.folder), secrets);
    this.#previews = join(dataDir, 'previews');
    this.#store = store;
    this.#clock = clock;
    mkdirSync(this.#previews, { recursive: true, mode: 0o700 });
    store.watch(['accounts'], ['DELETE'], () => {
      this.#isSweepDue = true;
    });
  }

  previewPath(id: string, preview: Preview): string {
    return join(this.#previews, `${id}.${PREVIEW_EXTENSIONS[preview]}`);
  }

  /** The content is kept while `work` runs, and deleted afterwards unless the row still needs it. */
  async use<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    this.#users.set(id, (this.#users.get(id) ?? 0) + 1);
    try {
      return await work();
    } finally {
      const left = (this.#users.get(id) ?? 1) - 1;
      if (left > 0) this.#users.set(id, left);
      else this.#users.delete(id);
      await this.#removeIfUnneeded(id).catch(() => {
        this.#isSweepDue = true;
      });
    }
  }

  /** Expires what has waited too long, and deletes what a crash or a deleted account left behind. */
  async tidy(): Promise<void> {
    const due = 'SELECT id FROM files WHERE expires_at <= ? LIMIT ?';
    const expire = `UPDATE files SET status = 'expired', expires_at = NULL WHERE id IN (${due}) RETURNING id`;
    while (this.#store.get(due, this.#clock(), 1)) {
      const rows = await this.#store.write(() => this.#store.all<{ id: string }>(expire, this.#clock(), EXPIRY_SLICE));
      for (const { id } of rows) await this.#removeIfUnneeded(id);
    }
    if (!this.#isSweepDue) return;
    this.#isSweepDue = false;
    const previews = (await readdir(this.#previews)).map((name) => parse(name).name);
    for (const id of new Set([...(await this.sealed.ids()), ...previews])) {
      await this.#removeIfUnneeded(id);
      await nextTurn();
    }
  }

  async #removeIfUnneeded(id: string): Promise<void> {
    if (this.#users.has(id) || this.#store.get(`SELECT 1 FROM files WHERE id = ? AND ${HAS_CONTENT}`, id)) return;
    await this.sealed.remove(id);
    for (const preview of ['video', 'poster'] as const) await rm(this.previewPath(id, preview), { force: true });
  }
}
