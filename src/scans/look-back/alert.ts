// One alert for a listed file, however often it went through.
import { toIso } from '../../base/clock.js';
import { KB } from '../../base/units.js';
import { clip } from '../../engines/excerpt.js';
import type { Store } from '../../store/store.js';
import { type Listing, withoutUrlSecrets } from '../history.js';

/** The list of scans ends with the one that reaches this, which leaves the details below an alert's 16 KB. */
const SCANS_BYTES = 6 * KB;
const MAX_TEXT_CHARS = 180;
const MAX_PLACE_CHARS = 500;

export interface ListedFileAlert {
  readonly type: 'allowed_file_listed';
  readonly severity: 'critical' | 'warning';
  readonly message: string;
  readonly subject: string;
  readonly details: object;
}

interface Row {
  readonly scanId: string;
  readonly name: string;
  readonly origin: string;
  readonly address: string | null;
  readonly source: string | null;
  readonly destination: string | null;
  readonly createdAt: number;
  readonly listing: string;
}

const LATEST = `SELECT id AS scanId, name, origin, address, source, destination, created_at AS createdAt, listing
                FROM look_back_matches AS matches CROSS JOIN scans ON seq = scan_seq
                WHERE matches.account_id = ? AND sha256 = ? ORDER BY scan_seq DESC`;

/** Without control characters, which take six bytes each in JSON. */
const short = (text: string, maxChars = MAX_TEXT_CHARS): string => clip(text, maxChars).replace(/\p{Cc}/gu, '\ufffd');

function scanOf({ scanId, name, origin, address, source, destination, createdAt }: Row): object {
  const [from, to] = [source, destination].map((place) => place && short(place, MAX_PLACE_CHARS));
  return { scanId, filename: short(name), origin, address, source: from, destination: to, scannedAt: toIso(createdAt) };
}

function messageOf(latest: Row, { path, threat, description, isDefinite }: Listing, count: number): string {
  const { scanId, name, origin, address, source, destination, createdAt } = latest;
  const file = `${path ? `${short(path, 100)} in ` : ''}${short(name || 'an unnamed file', 100)}`;
  const client = address && address !== source && address !== destination ? ` (client ${address})` : '';
  const from = source ? short(withoutUrlSecrets(source)) + client : (address ?? '');
  const listedAs = threat
    ? `${short(threat, 80)} (${short(description ?? '', 100)})`
    : isDefinite
      ? 'known-bad'
      : 'suspect';
  return [
    `An allowed file is now listed: ${file}, as ${listedAs}.`,
    count > 1 ? `It went through ${count} times, last in scan` : 'It went through in scan',
    `${scanId} at ${toIso(createdAt)}.`,
    `It came by ${origin}${from && ` from ${from}`}${destination ? `, and went to ${short(withoutUrlSecrets(destination))}` : ''}.`,
  ].join(' ');
}

/** The hash must have a match in the account. */
export function alertFor(store: Store, accountId: string, sha256: string): ListedFileAlert {
  const bytesOf = (row: Row): number => Buffer.byteLength(JSON.stringify(scanOf(row)));
  const rows = store.allUpTo<Row>(SCANS_BYTES, bytesOf, LATEST, accountId, sha256);
  const count = store.count(
    'SELECT count(*) FROM look_back_matches WHERE account_id = ? AND sha256 = ?',
    accountId,
    sha256,
  );
  const latest = rows[0] as Row;
  const listing = JSON.parse(latest.listing) as Listing;
  const { path, threat } = listing;
  const scans = rows.map(scanOf);
  return {
    type: 'allowed_file_listed',
    severity: listing.isDefinite ? 'critical' : 'warning',
    message: messageOf(latest, listing, count),
    subject: sha256,
    details: { ...scanOf(latest), sha256, path: short(path), threat: threat && short(threat), scanCount: count, scans },
  };
}
