import type { Content, Ledger } from '../ledger.js';
import type { Snapshot, StoredScan } from '../snapshot.js';
import { exactlyOnce, groupBy, storedAsAnswered, type Violations } from './violation.js';

/** A model may doubt harmless text, and that is a matter of detection. No fault may leave it unexamined or blocked. */
export function* checkVerdict({ name, sha256, isMalicious }: Content, scan: StoredScan): Violations {
  if (scan.sha256 !== sha256) yield { kind: 'changed', detail: `${name} was scanned with another hash` };
  if (scan.gap !== null || (scan.action === 'Block') !== isMalicious) {
    yield { kind: 'wrong verdict', detail: `${name} is ${scan.threatLevel}. ${scan.gap ?? ''}` };
  }
}

export function* checkScans(ledger: Ledger, snapshot: Snapshot): Violations {
  const byName = groupBy(snapshot.scans, ({ name }) => name);
  for (const sent of ledger.scans) {
    const stored = byName.get(sent.name);
    yield* storedAsAnswered(`the scan of ${sent.name}`, sent, stored);
    const [scan] = stored ?? [];
    if (!scan) continue;
    yield* checkVerdict(sent, scan);
    if (sent.threatLevel && sent.threatLevel !== scan.threatLevel) {
      yield { kind: 'changed', detail: `${sent.name} was answered ${sent.threatLevel}, and is ${scan.threatLevel}` };
    }
  }
  for (const [id, arrivals] of groupBy(ledger.webhooks, String))
    yield* exactlyOnce(`the webhook of the scan ${id}`, arrivals.length);
  for (const error of snapshot.culprits)
    yield { kind: 'wrong verdict', detail: `a file is remembered because ${error}` };
}

export function* checkTransfers(ledger: Ledger, snapshot: Snapshot): Violations {
  const byName = groupBy(snapshot.transfers, ({ name }) => name);
  const scansByName = groupBy(snapshot.scans, ({ name }) => name);
  const downloadsById = groupBy(ledger.downloads, ({ id }) => id);
  for (const sent of ledger.transfers) {
    const what = `the transfer of ${sent.name}`;
    const stored = byName.get(sent.name);
    yield* storedAsAnswered(what, sent, stored);
    const [transfer] = stored ?? [];
    if (!transfer) continue;
    const scans = scansByName.get(sent.name) ?? [];
    yield* exactlyOnce(`the scan of ${what}`, scans.length);
    for (const scan of scans) yield* checkVerdict(sent, scan);
    if ((transfer.status === 'held') === (scans[0]?.action === 'Allow')) {
      yield { kind: 'wrong verdict', detail: `${what} is ${transfer.status} (${transfer.reason})` };
    }
    const downloads = downloadsById.get(transfer.id) ?? [];
    if ([transfer, ...downloads].some(({ sha256 }) => sha256 !== undefined && sha256 !== sent.sha256)) {
      yield { kind: 'changed', detail: `${what} has other bytes` };
    }
    // Without `ack=true`, a server that dies cannot learn that the end of a download was lost.
    if (!downloads.some(({ sha256, keepsFile }) => sha256 !== undefined || !keepsFile)) {
      yield { kind: 'lost', detail: `${what} never arrived` };
    }
  }
}
