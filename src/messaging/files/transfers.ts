// What devices do with files: send one, and follow it.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AuditLog } from '../../accounts/audit.js';
import type { ProfileDirectory } from '../../accounts/keys.js';
import { chosenProfileId, ownerOf, type Principal } from '../../accounts/principal.js';
import type { Clock } from '../../base/clock.js';
import { invalid, notFound, unavailable } from '../../base/errors.js';
import { describeIssues, type Page, type PageQuery } from '../../base/validation.js';
import type { Spooled } from '../../store/spool.js';
import type { Store } from '../../store/store.js';
import { callerTail, type EntityLookup, entityTail } from '../entity-lookup.js';
import type { Fanouts } from '../fanouts.js';
import { describeClip } from './clip-format.js';
import type { Downloads } from './downloads.js';
import type { FileContents } from './file-contents.js';
import { type FileRecords, type FileView, SENT_KINDS } from './file-records.js';
import type { FileScans } from './file-scans.js';

const MAX_PENDING_FILES = 10_000;
const MAX_FPS = 60;
const DEFAULT_FPS = 10;

export const transferFieldsSchema = z.object({
  dest: z.string().trim().optional().describe("An entity's name, id or resource path."),
  fanout: z.string().trim().optional().describe("In place of `dest`: a fan-out's name or id."),
  kind: z.enum(SENT_KINDS).default('transfer'),
  fps: z.coerce.number().positive().max(MAX_FPS).default(DEFAULT_FPS).describe('For a zip of JPEG frames.'),
});
type TransferFields = z.infer<typeof transferFieldsSchema>;

export interface FileUpload extends Spooled {
  readonly name: string;
  readonly fields: Readonly<Record<string, string>>;
}

export interface TransferParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly profiles: ProfileDirectory;
  readonly entityLookup: EntityLookup;
  readonly fanouts: Fanouts;
  readonly records: FileRecords;
  readonly contents: FileContents;
  readonly downloads: Downloads;
  readonly scans: FileScans;
  readonly clock: Clock;
}

export class Transfers {
  readonly #parts: TransferParts;

  constructor(parts: TransferParts) {
    this.#parts = parts;
  }

  /** Resolves once the file and its place in the queue are on disk. */
  async submit(principal: Principal, upload: FileUpload, requestId: string, address?: string): Promise<FileView> {
    const { store, audit, profiles, entityLookup, records, contents, scans, clock } = this.#parts;
    const accountId = principal.account.id;
    chosenProfileId(principal, profiles.idOf(accountId), "a transfer is scanned with the account's default profile");
    const { data: fields, error } = transferFieldsSchema.safeParse(upload.fields);
    if (error) throw invalid(describeIssues(error));
    const sender = principal.entityId ? entityLookup.caller(principal) : undefined;
    const source = sender ? entityTail(sender.name) : callerTail(principal);
    const { dest, members } = this.#addresseesOf(accountId, fields);
    const clip = fields.kind === 'clip' ? await describeClip(upload.source) : undefined;
    const id = randomUUID();
    const record = (): FileView => {
      const pending = "SELECT count(*) FROM files WHERE account_id = ? AND status = 'pending'";
      if (store.count(pending, accountId) >= MAX_PENDING_FILES) {
        throw unavailable('queue_full', `The account has ${MAX_PENDING_FILES} files waiting to be scanned.`, 10);
      }
      const { lastInsertRowid: seq } = store.run(
        `INSERT INTO files (id, account_id, kind, status, source_no, source, dest, name, size, sha256, request_id,
                            clip_type, frames, fps, created_at, address)
         VALUES (?, ?, ?, 'pending', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[id, accountId, fields.kind, sender?.no ?? null, source, dest],
        ...[upload.name, upload.size, upload.sha256, requestId],
        ...[clip?.type ?? null, clip?.frames ?? null, clip?.type === 'jpeg_burst' ? fields.fps : null, clock()],
        address ?? null,
      );
      for (const no of members) store.run('INSERT INTO file_recipients VALUES (?, ?, NULL, NULL)', seq, no);
      if (!sender) audit.record(principal, 'send', 'file', { id, name: upload.name }, { dest, sha256: upload.sha256 });
      store.afterCommit(() => scans.enqueue(ownerOf(principal), id));
      return records.viewOf(records.get(accountId, id));
    };
    return contents.use(id, async () => {
      await contents.sealed.put(id, upload.source);
      return store.write(record);
    });
  }

  sent(principal: Principal, query: PageQuery): Promise<Page<FileView>> {
    const { entityLookup, records } = this.#parts;
    const where = { 'account_id = ?': principal.account.id, 'source_no = ?': entityLookup.caller(principal).no };
    return records.page(where, query);
  }

  /** For the sender only. */
  async status(principal: Principal, id: string): Promise<FileView> {
    const { entityLookup, records } = this.#parts;
    await this.#parts.downloads.settled();
    const file = records.get(principal.account.id, id);
    if (file.source_no !== entityLookup.caller(principal).no) throw notFound('File');
    return records.viewOf(file);
  }

  #addresseesOf(accountId: string, { dest, fanout, kind }: TransferFields): { dest: string | null; members: number[] } {
    if (dest && fanout) throw invalid('Give either dest or fanout.');
    if (dest) {
      const { name, no } = this.#parts.entityLookup.resolve(accountId, dest, 'dest');
      return { dest: entityTail(name), members: [no] };
    }
    if (!fanout) {
      if (kind === 'clip') return { dest: null, members: [] };
      throw invalid('dest: is required, unless the form has a fanout or kind=clip');
    }
    const found = this.#parts.fanouts.find(accountId, fanout);
    if (!found) throw invalid(`fanout: there is no fan-out ${JSON.stringify(fanout)}`);
    if (found.members.length === 0) throw invalid(`fanout: ${JSON.stringify(fanout)} has no entities`);
    return { dest: `fanout:${found.name}`, members: found.members };
  }
}
