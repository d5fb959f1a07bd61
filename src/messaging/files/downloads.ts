// What a receiver does with a file that waits for it, and how far each receiver has come.

import { z } from 'zod';
import type { Principal } from '../../accounts/principal.js';
import { type Clock, toIsoOrNull } from '../../base/clock.js';
import { notFound } from '../../base/errors.js';
import type { Page, PageQuery } from '../../base/validation.js';
import type { ListFields } from '../../store/listing.js';
import type { ByteRange } from '../../store/sealed-files.js';
import { outlastStorageFaults } from '../../store/storage-faults.js';
import type { Store } from '../../store/store.js';
import type { EntityLookup, EntityRow } from '../entity-lookup.js';
import { brokenOff, bytesIn, type Progress, parseProgress, received, resumedAt } from './download-progress.js';
import type { FileContents } from './file-contents.js';
import { type FileRecords, type FileRow, type FileView, fileViewSchema } from './file-records.js';

export interface AskedRange extends ByteRange {
  /** Asked for as the last so many bytes, which is not how a download is resumed. */
  readonly isSuffix: boolean;
}

/** The connection that a download goes to. */
export interface Receiver {
  /** The part that it asks for, if any. Throws a 416. */
  rangeOf(file: FileRow): AskedRange | undefined;
  /** Resolves once all has been handed to the network, and rejects if the connection ends before. */
  send(file: FileRow, content: AsyncIterable<Buffer>, range?: ByteRange): Promise<void>;
  /** Afterwards: whether the other end threw away part of what was sent. */
  wasCutOff(file: FileRow): Promise<boolean>;
}

export const recipientSchema = z
  .object({
    entityId: z.string(),
    entityName: z.string(),
    status: z
      .enum([
        'queued',
        'downloading',
        'interrupted',
        'dismissed',
        ...fileViewSchema.shape.status.exclude(['available']).options,
      ])
      .describe(
        "`dismissed` means taken out of the inbox unread. While the file is not available, it is the file's status.",
      ),
    bytes: z.int().describe('How many have been sent to it.'),
    delivered_at: z.string().nullable(),
  })
  .meta({ id: 'FileRecipient' });
export type Recipient = z.infer<typeof recipientSchema>;

interface RecipientRow extends Pick<EntityRow, 'no' | 'id' | 'name'> {
  readonly downloaded_at: number | null;
  readonly progress: string | null;
}

export interface DownloadParts {
  readonly store: Store;
  readonly entityLookup: EntityLookup;
  readonly records: FileRecords;
  readonly contents: FileContents;
  readonly clock: Clock;
}

/** What a download or a dismissal leaves. Without `isDone` the file stays in the inbox, or out of it. */
type Outcome = { readonly progress?: Progress; readonly isDone?: boolean };

/** A download that is being sent, or watched afterwards. Its range is what has been sent so far. */
interface Open {
  readonly start: number;
  end: number;
  readonly runsToEnd: boolean;
  isSending: boolean;
  /** A later request has shown that it broke off, so what becomes of its connection no longer matters. */
  isResumed: boolean;
}

const resumes = (asked: AskedRange, { start, end, runsToEnd }: Open): boolean =>
  runsToEnd && !asked.isSuffix && asked.start > 0 && asked.start >= start && asked.start <= end;

function statusOf(file: FileRow, row: RecipientRow, isSending: boolean): Recipient['status'] {
  if (row.downloaded_at !== null) return row.progress === null ? 'dismissed' : 'delivered';
  if (file.status !== 'available') return file.status;
  if (isSending) return 'downloading';
  if (row.progress === null) return 'queued';
  return parseProgress(row.progress).broken ? 'interrupted' : 'downloading';
}

const LIST_FIELDS: ListFields = { text: { entityName: 'name' }, values: { delivered_at: 'downloaded_at' } };

export class Downloads {
  readonly #parts: DownloadParts;
  /** Downloads that have ended and are not yet committed. The device's next request must see them. */
  readonly #completing = new Set<Promise<unknown>>();
  /** The latest for each file and entity. */
  readonly #open = new Map<string, Open>();

  constructor(parts: DownloadParts) {
    this.#parts = parts;
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#completing);
  }

  async inbox(entity: EntityRow, limit: number): Promise<FileView[]> {
    await this.settled();
    return this.#parts.records.waitingFor(entity.no, limit);
  }

  /** Unless `keep` is set, the download that completes the file takes it out of the entity's inbox. */
  async download(principal: Principal, id: string, receiver: Receiver, keep: boolean): Promise<void> {
    const { contents, records, entityLookup } = this.#parts;
    await this.settled();
    const entity = entityLookup.caller(principal);
    const file = records.get(principal.account.id, id);
    const earlier = this.#open.get(`${id} ${entity.no}`);
    if (!earlier) this.#waiting(file.account_id, entity, id);
    const asked = receiver.rangeOf(file);
    await contents.use(id, async () => {
      // A link can die with no sign at our end, and then this request is the first news of it.
      if (earlier && asked && resumes(asked, earlier)) {
        earlier.isResumed = true;
        await this.#record(entity, id, (before) => ({ progress: brokenOff(before, earlier), isDone: false }));
      }
      await this.#send(entity, this.#waiting(file.account_id, entity, id), receiver, asked, keep);
    });
  }

  /** Takes a file out of the entity's inbox. */
  async dismiss(principal: Principal, id: string): Promise<void> {
    const entity = this.#parts.entityLookup.caller(principal);
    this.#waiting(principal.account.id, entity, id);
    await this.#parts.contents.use(id, () => this.#record(entity, id, () => ({ isDone: true })));
  }

  /** Those that do not have the file come first. */
  async recipients(file: FileRow, query: PageQuery): Promise<Page<Recipient>> {
    await this.settled();
    const request = {
      columns: 'no, id, name, downloaded_at, progress',
      from: 'file_recipients JOIN entities ON no = entity_no',
      where: { 'file_seq = ?': file.seq },
      fields: LIST_FIELDS,
      orderBy: 'downloaded_at IS NOT NULL, name',
    };
    return this.#parts.store.page(request, query, (row: RecipientRow) => {
      const open = this.#open.get(`${file.id} ${row.no}`);
      const { parts, broken } = parseProgress(row.progress);
      // One that broke off with its end in network buffers would look complete.
      const unconfirmed = open?.isSending ? open : broken && broken.end < file.size && broken;
      return {
        entityId: row.id,
        entityName: row.name,
        status: statusOf(file, row, open?.isSending === true),
        bytes: bytesIn(unconfirmed ? [...parts, unconfirmed] : parts),
        delivered_at: toIsoOrNull(row.downloaded_at),
      };
    });
  }

  async #send(
    entity: EntityRow,
    file: FileRow,
    receiver: Receiver,
    asked: AskedRange | undefined,
    keep: boolean,
  ): Promise<void> {
    const { id, size } = file;
    const { start, end } = asked ?? { start: 0, end: size };
    const open: Open = { start, end: start, runsToEnd: end === size, isSending: true, isResumed: false };
    const chunks = this.#parts.contents.sealed.read(id, asked);
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        open.end += chunk.length;
        yield chunk;
      }
    }
    const record = async (outcomeOf: (before: Progress) => Outcome): Promise<void> => {
      if (!open.isResumed) await this.#record(entity, id, outcomeOf);
    };
    const begun = (before: Progress): Progress => (asked?.isSuffix ? before : resumedAt(before, start));
    const arrived = (before: Progress): Outcome => {
      const progress = received(begun(before), open);
      const completes = end - start === size || (bytesIn(before.parts) < size && bytesIn(progress.parts) === size);
      return { progress, isDone: (completes && !keep) || undefined };
    };
    const key = `${id} ${entity.no}`;
    this.#open.set(key, open);
    try {
      await receiver.send(file, counted(), asked).catch(async (error: unknown) => {
        await record((before) => ({ progress: brokenOff(begun(before), open) }));
        throw error;
      });
      open.isSending = false;
      const [isCutOff] = await Promise.all([!keep && receiver.wasCutOff(file), record(arrived)]);
      // The content is deleted when we return, unless this is on disk.
      if (isCutOff)
        await outlastStorageFaults(() => record((before) => ({ progress: brokenOff(before, open), isDone: false })));
    } finally {
      if (this.#open.get(key) === open) this.#open.delete(key);
    }
  }

  #waiting(accountId: string, entity: EntityRow, id: string): FileRow {
    const file = this.#parts.records.get(accountId, id);
    const sql = 'SELECT 1 FROM file_recipients WHERE file_seq = ? AND entity_no = ? AND downloaded_at IS NULL';
    if (file.status !== 'available' || !this.#parts.store.get(sql, file.seq, entity.no)) throw notFound('File');
    return file;
  }

  #record({ no }: EntityRow, id: string, outcomeOf: (before: Progress) => Outcome): Promise<void> {
    const { store, records, clock } = this.#parts;
    const where = 'entity_no = ? AND file_seq = (SELECT seq FROM files WHERE id = ?)';
    const writing = store.write(() => {
      const row = store.get<Pick<RecipientRow, 'progress'>>(
        `SELECT progress FROM file_recipients WHERE ${where}`,
        no,
        id,
      );
      if (!row) return;
      const { progress, isDone } = outcomeOf(parseProgress(row.progress));
      if (progress)
        store.run(`UPDATE file_recipients SET progress = ? WHERE ${where}`, JSON.stringify(progress), no, id);
      if (isDone === undefined) return;
      store.run(`UPDATE file_recipients SET downloaded_at = ? WHERE ${where}`, isDone ? clock() : null, no, id);
      const file = records.find(id);
      if (file?.kind !== 'transfer') return;
      const hasEveryone = file.downloads === file.recipients;
      if (file.status === 'available' && hasEveryone) records.setStatus(file, 'delivered');
      if (file.status === 'delivered' && !hasEveryone) records.setStatus(file, 'available');
    });
    this.#completing.add(writing);
    return writing.finally(() => this.#completing.delete(writing));
  }
}
