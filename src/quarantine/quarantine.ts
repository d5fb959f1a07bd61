// What an authorised user can do with a held file, be it a transfer, a dropped file or an upload.
// Each action leaves its reason in the audit log.
import type { AuditLog } from '../accounts/audit.js';
import { type Actor, ownerOf } from '../accounts/principal.js';
import { conflict, invalid } from '../base/errors.js';
import type { Receiver } from '../messaging/files/downloads.js';
import type { FileContents } from '../messaging/files/file-contents.js';
import type { FileRecords, FileRow, FileView } from '../messaging/files/file-records.js';
import type { FileScans } from '../messaging/files/file-scans.js';
import type { Store } from '../store/store.js';

/** Where released files of the kind `dropped` go. */
export interface DropOutlet {
  serves(accountId: string): boolean;
  /** Resolves once they are delivered, or have had a moment for it. */
  deliverReleased(): Promise<void>;
}

export interface QuarantineParts {
  readonly dropFolder: DropOutlet | undefined;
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
      store.afterCommit(() => scans.enqueue(ownerOf(actor), id));
      return records.viewOf(records.get(actor.account.id, id));
    });
  }

  /** Delivers it against its verdict, which stays on its record. */
  async release(actor: Actor, id: string, reason: string): Promise<FileView> {
    const { store, records, dropFolder } = this.#parts;
    const { kind } = await store.write(() => {
      const file = this.#actOnHeld(actor, 'release', id, reason);
      this.#assertHasReceiver(file);
      records.setStatus(file, 'available');
      return file;
    });
    if (kind === 'dropped') await dropFolder?.deliverReleased();
    return records.viewOf(records.get(actor.account.id, id));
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

  #assertHasReceiver({ kind, account_id, recipients, downloads }: FileRow): void {
    const refusal = (why: string): Error => conflict(`The file cannot be released, since ${why}. Download it instead.`);
    if (kind === 'upload') throw refusal('an upload has no receiver');
    if (kind === 'transfer' && recipients === downloads) throw refusal('its receiver has been deleted');
    if (kind === 'dropped' && !this.#parts.dropFolder?.serves(account_id)) {
      throw refusal('the server has no drop folder for this account');
    }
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
