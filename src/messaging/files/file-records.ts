// The rows of transfers and clips, and of the dropped files and uploads that are in the quarantine.
//   pending -> available -> delivered        a rescan takes held back to pending, a release on to available,
//           -> held                          and available and held end as expired or deleted

import { z } from 'zod';
import { type Clock, toIso, toIsoOrNull } from '../../base/clock.js';
import { notFound } from '../../base/errors.js';
import type { Tally } from '../../base/tally.js';
import { DAY_MS } from '../../base/units.js';
import { type Page, type PageQuery, pageQuerySchema } from '../../base/validation.js';
import { ORIGINS, setDestination } from '../../scans/history.js';
import type { ListFields } from '../../store/listing.js';
import type { Store } from '../../store/store.js';
import type { EntityLookup } from '../entity-lookup.js';

const KEEP_MS = 7 * DAY_MS;

/** What devices send. */
export const SENT_KINDS = ['transfer', 'clip'] as const;
const FILE_KINDS = [...SENT_KINDS, 'dropped', 'upload'] as const;
const STATUSES = ['pending', 'available', 'held', 'delivered', 'expired', 'deleted'] as const;
export type FileStatus = (typeof STATUSES)[number];
/** SQL for the rows whose content is kept. */
export const HAS_CONTENT = "status IN ('pending', 'available', 'held')";

export const fileViewSchema = z
  .object({
    id: z.string(),
    transfer_id: z.string().describe('The same as `id`.'),
    kind: z.enum(FILE_KINDS),
    origin: z.enum(ORIGINS).describe('How it arrived.'),
    status: z.enum(STATUSES),
    reason: z.string().nullable().describe('Why it was held, or in monitor mode would have been.'),
    filename: z.string(),
    size: z.int(),
    sha256: z.string(),
    source: z.string().describe("The sender's resource path, a dropped file's path, or an upload's URL or address."),
    dest: z.string().nullable().describe("An entity's or a fan-out's resource path."),
    recipients: z.int(),
    downloads: z.int(),
    scan_id: z.string().nullable(),
    threat_level: z.string().nullable(),
    clip_type: z.enum(['jpeg_burst', 'gif']).nullable(),
    frames: z.int().nullable(),
    fps: z.number().nullable(),
    created_at: z.string(),
    expires_at: z.string().nullable(),
  })
  .meta({ id: 'File' });
export type FileView = z.infer<typeof fileViewSchema>;

export const fileQuerySchema = pageQuerySchema.extend({
  kind: z.enum(FILE_KINDS).optional(),
  status: z.enum(STATUSES).optional().describe('`held` is the quarantine. For clips the default is `available`.'),
  entity_name: z.string().max(400).optional().describe('Sent by this entity.'),
});

type Copied = 'id' | 'kind' | 'status' | 'reason' | 'size' | 'sha256' | 'source' | 'dest' | 'recipients' | 'downloads';

export interface FileRow extends Pick<FileView, Copied | 'scan_id' | 'threat_level' | 'clip_type' | 'frames' | 'fps'> {
  readonly seq: number;
  readonly account_id: string;
  readonly source_no: number | null;
  readonly name: string;
  readonly request_id: string;
  readonly origin: FileView['origin'];
  readonly address: string | null;
  /** Null for the account's default. */
  readonly profile_id: string | null;
  readonly media_type: string | null;
  /** Within the drop folder. Bytes, since a name need not be UTF-8. */
  readonly path: Buffer | null;
  readonly attempts: number;
  readonly created_at: number;
  readonly expires_at: number | null;
}

const COLUMNS = `files.*, (SELECT count(*) FROM file_recipients WHERE file_seq = seq) AS recipients,
  (SELECT count(downloaded_at) FROM file_recipients WHERE file_seq = seq) AS downloads`;

/** SQL for a transfer whose remaining receivers have been deleted. */
const IS_UNWANTED = `kind = 'transfer' AND status = 'available'
  AND NOT EXISTS (SELECT 1 FROM file_recipients WHERE file_seq = seq AND downloaded_at IS NULL)`;

const LIST_FIELDS: ListFields = {
  text: {
    filename: 'name',
    source: 'source',
    dest: 'dest',
    status: 'status',
    reason: 'reason',
    threat_level: 'threat_level',
  },
  values: { size: 'size', created_at: 'created_at', expires_at: 'expires_at' },
};

export class FileRecords {
  readonly #store: Store;
  readonly #entityLookup: EntityLookup;
  readonly #clock: Clock;
  readonly #metrics: Tally;

  constructor(store: Store, entityLookup: EntityLookup, clock: Clock, metrics: Tally) {
    this.#store = store;
    this.#entityLookup = entityLookup;
    this.#clock = clock;
    this.#metrics = metrics;
  }

  find(id: string): FileRow | undefined {
    const row = this.#store.get<FileRow>(`SELECT ${COLUMNS} FROM files WHERE id = ?`, id);
    // The time decides, whether or not upkeep has come round to it.
    return row && (row.expires_at ?? Infinity) <= this.#clock() ? { ...row, status: 'expired' } : row;
  }

  /** Throws a 404 when the account has none such. */
  get(accountId: string, id: string): FileRow {
    const row = this.find(id);
    if (row?.account_id !== accountId) throw notFound('File');
    return row;
  }

  /** Newest first. `where` is as `whereClause` takes it. */
  page(where: Readonly<Record<string, unknown>>, query: PageQuery): Promise<Page<FileView>> {
    const request = { columns: COLUMNS, from: 'files', where, fields: LIST_FIELDS, orderBy: 'seq DESC' };
    return this.#store.page(request, query, (row: FileRow) => this.viewOf(row));
  }

  /** What an entity can download, oldest first. */
  waitingFor(entityNo: number, limit: number): FileView[] {
    const sql = `SELECT ${COLUMNS} FROM file_recipients CROSS JOIN files ON seq = file_seq
                 WHERE entity_no = ? AND downloaded_at IS NULL AND status = 'available' AND coalesce(expires_at, 1e18) > ?
                 ORDER BY file_seq LIMIT ?`;
    return this.#store.all<FileRow>(sql, entityNo, this.#clock(), limit).map((row) => this.viewOf(row));
  }

  /** Inside a write. A file that starts to wait for someone gets its full time. */
  setStatus({ id, kind, scan_id, dest }: FileRow, status: FileStatus): void {
    // The quarantine has the only copy of a dropped file.
    const isWaiting = (status === 'held' && kind !== 'dropped') || (status === 'available' && kind === 'transfer');
    const expiresAt = isWaiting ? this.#clock() + KEEP_MS : null;
    this.#store.run('UPDATE files SET status = ?, expires_at = ?, attempts = 0 WHERE id = ?', status, expiresAt, id);
    this.#store.run(`UPDATE files SET expires_at = ? WHERE id = ? AND ${IS_UNWANTED}`, this.#clock(), id);
    if (status === 'available' && scan_id && dest) setDestination(this.#store, scan_id, dest);
    this.#store.afterCommit(() => this.#metrics.fileMoved(kind, status));
  }

  /** Inside the write that deletes the entity. A transfer that waited only for it expires now. */
  dropRecipient(entityNo: number): void {
    const sql = 'DELETE FROM file_recipients WHERE entity_no = ? AND downloaded_at IS NULL RETURNING file_seq';
    for (const { file_seq } of this.#store.all<{ file_seq: number }>(sql, entityNo)) {
      this.#store.run(`UPDATE files SET expires_at = ? WHERE seq = ? AND ${IS_UNWANTED}`, this.#clock(), file_seq);
    }
  }

  viewOf(row: FileRow): FileView {
    const { id, kind, origin, status, reason, size, sha256, recipients, downloads } = row;
    const { scan_id, threat_level, clip_type, frames, fps } = row;
    return {
      ...{ id, transfer_id: id, kind, origin, status, reason, filename: row.name, size, sha256 },
      source: origin === 'transfer' ? this.#entityLookup.pathOf(row.account_id, row.source) : row.source,
      dest: row.dest && this.#entityLookup.pathOf(row.account_id, row.dest),
      ...{ recipients, downloads, scan_id, threat_level, clip_type, frames, fps },
      created_at: toIso(row.created_at),
      expires_at: toIsoOrNull(row.expires_at),
    };
  }
}
