// What an authorised user can do with a held file. Each action leaves its reason in the audit log.
import type { AuditLog } from '../../accounts/audit.js';
import type { Actor } from '../../accounts/principal.js';
import { conflict, invalid } from '../../base/errors.js';
import type { Store } from '../../store/store.js';
import type { FileContents } from './file-contents.js';
import type { FileRecords, FileRow, FileView } from './file-records.js';
import type { FileScans } from './file-scans.js';
import type { Receiver } from './transfers.js';

export interface QuarantineParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly records: FileRecords;
  readonly contents: FileContents;
  readonly scans: FileScans;
}

export class Quarantine {
  readonly #parts: QuarantineParts;

  constructor(parts: QuarantineParts) {
    this.#parts = parts;
  }

  /** The audit entry is on disk before the first byte leaves. */
  download(actor: Actor, id: string, reason: string, receiver: Pick<Receiver, 'send'>): Promise<void> {
    const { store, contents, records } = this.#parts;
    return contents.use(records.get(actor.account.id, id).id, async () => {
      const file = await store.write(() => this.#actOnHeld(actor, 'download', id, reason));
      await receiver.send(file, contents.sealed.read(id));
    });
  }

  /** It is delivered if the new verdict is Allow. */
  rescan(actor: Actor, id: string, reason: string): Promise<FileView> {
    const { store, records, scans } = this.#parts;
    return store.write(() => {
      records.setStatus(this.#actOnHeld(actor, 'rescan', id, reason), 'pending');
      store.afterCommit(() => scans.enqueue(actor.account.id, id));
      return records.viewOf(records.get(actor.account.id, id));
    });
  }

  /** Delivers it against its verdict, which stays on its record. */
  release(actor: Actor, id: string, reason: string): Promise<FileView> {
    const { store, records } = this.#parts;
    return store.write(() => {
      records.setStatus(this.#actOnHeld(actor, 'release', id, reason), 'available');
      return records.viewOf(records.get(actor.account.id, id));
    });
  }

  /** Also for a clip or a transfer that is not held, and then no reason is needed. The record stays, for the sender. */
  delete(actor: Actor, id: string, reason: string | undefined): Promise<void> {
    const { store, records, contents } = this.#parts;
    return contents.use(records.get(actor.account.id, id).id, () =>
      store.write(() => {
        const file = records.get(actor.account.id, id);
        if (!['pending', 'available', 'held'].includes(file.status))
          throw conflict(`The file is ${file.status} already.`);
        if (file.status === 'held' && !reason) throw invalid('reason: is required to delete a held file');
        records.setStatus(file, 'deleted');
        this.#record(actor, 'delete', file, reason);
      }),
    );
  }

  #actOnHeld(actor: Actor, action: string, id: string, reason: string): FileRow {
    const file = this.#parts.records.get(actor.account.id, id);
    if (file.status !== 'held') throw conflict(`The file is ${file.status}, not held.`);
    this.#record(actor, action, file, reason);
    return file;
  }

  #record(actor: Actor, action: string, file: FileRow, reason: string | undefined): void {
    const details = { reason, sha256: file.sha256, scanId: file.scan_id, threatLevel: file.threat_level };
    this.#parts.audit.record(actor, action, 'file', file, details);
  }
}
