// The hashes of each scanned file and of its members. Members are stored in parts, so that whoever goes through history
// can stop in the middle of a large archive. A part's id is its scan's `seq` times 2^16, plus its number.
import type { FileHashes, Member } from '../base/scan-report.js';
import type { Store } from '../store/store.js';

const PARTS_A_SCAN = 2 ** 16;
const MEMBERS_A_PART = 256;
/** By default a slice has about this many files, which take a few milliseconds to look up. */
const SLICE_FILES = 500;
const CHARS_A_MEMBER = 200;

export interface Part {
  readonly id: number;
  readonly scanId: string;
  readonly accountId: string;
  readonly name: string;
  readonly requestId: string;
  readonly createdAt: number;
  readonly isAllowed: boolean;
  readonly isDelivered: boolean;
  /** The submitted file, in a scan's first part only. */
  readonly file: FileHashes | undefined;
  readonly members: readonly Member[];
}

interface Row extends FileHashes, Omit<Part, 'isAllowed' | 'isDelivered' | 'file' | 'members'> {
  readonly action: string;
  readonly destination: string | null;
  readonly members: string | null;
}

type StoredMember = [name: string, parent: number | null, size: number, md5: string, sha1: string, sha256: string];

const membersIn = (json: string): Member[] =>
  (JSON.parse(json) as StoredMember[]).map(([name, parent, size, md5, sha1, sha256]) => {
    return { name, parent: parent ?? undefined, size, md5, sha1, sha256 };
  });

/** Inside a write. */
export function insertMembers(store: Store, seq: number, members: readonly Member[]): void {
  for (let part = 0; part * MEMBERS_A_PART < members.length; part++) {
    const stored = members
      .slice(part * MEMBERS_A_PART, (part + 1) * MEMBERS_A_PART)
      .map(
        ({ name, parent, size, md5, sha1, sha256 }): StoredMember => [name, parent ?? null, size, md5, sha1, sha256],
      );
    store.run('INSERT INTO scan_members VALUES (?, ?)', seq * PARTS_A_SCAN + part, JSON.stringify(stored));
  }
}

const FILE_COLUMNS = "size, coalesce(md5, '') AS md5, coalesce(sha1, '') AS sha1, hash AS sha256";
const PARTS_AFTER = `
  SELECT coalesce(scan_members.id, seq << 16) AS id, scans.id AS scanId, account_id AS accountId, name,
         request_id AS requestId, created_at AS createdAt, action, destination, members, ${FILE_COLUMNS}
  FROM scans LEFT JOIN scan_members ON scan_members.id BETWEEN max(seq << 16, :after + 1) AND (seq << 16) + 65535
  WHERE seq >= :after >> 16 AND coalesce(scan_members.id, seq << 16) > :after
  ORDER BY seq, scan_members.id`;

function partOf(row: Row): Part {
  const { id, scanId, accountId, name, requestId, createdAt, size, md5, sha1, sha256 } = row;
  const file = id % PARTS_A_SCAN === 0 ? { size, md5, sha1, sha256 } : undefined;
  const isAllowed = row.action === 'Allow';
  const isDelivered = row.destination !== null;
  const members = row.members === null ? [] : membersIn(row.members);
  return { id, scanId, accountId, name, requestId, createdAt, isAllowed, isDelivered, file, members };
}

const filesIn = ({ members }: Row): number => 1 + (members?.length ?? 0) / CHARS_A_MEMBER;

export function lastPartId(store: Store): number {
  return Math.max(
    store.count('SELECT max(seq) FROM scans') * PARTS_A_SCAN,
    store.count('SELECT max(id) FROM scan_members'),
  );
}

/** The parts that follow the one with this id. */
export function sliceAfter(store: Store, after: number, files = SLICE_FILES): { parts: Part[]; isLast: boolean } {
  const rows = store.allUpTo<Row>(files, filesIn, PARTS_AFTER, { after: BigInt(after) });
  return { parts: rows.map(partOf), isLast: rows.reduce((sum, row) => sum + filesIn(row), 0) < files };
}

/** Returns a function that gives the submitted file of the part's scan, and each member down to the one it is given. */
export function lineagesIn(store: Store, { id }: Part): (member?: Member) => [FileHashes, ...Member[]] | undefined {
  const seq = Math.floor(id / PARTS_A_SCAN);
  const file = store.get<FileHashes>(`SELECT ${FILE_COLUMNS} FROM scans WHERE seq = ?`, seq);
  const read = new Map<number, Member[]>();
  const memberAt = (index: number): Member | undefined => {
    const partId = seq * PARTS_A_SCAN + Math.floor(index / MEMBERS_A_PART);
    const sql = 'SELECT members FROM scan_members WHERE id = ?';
    if (!read.has(partId)) read.set(partId, membersIn(store.get<Row>(sql, partId)?.members ?? '[]'));
    return read.get(partId)?.[index % MEMBERS_A_PART];
  };
  return (member) => {
    const members: Member[] = [];
    for (let at = member; at; at = at.parent === undefined ? undefined : memberAt(at.parent)) members.unshift(at);
    return file && [file, ...members];
  };
}
