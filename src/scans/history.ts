import { z } from 'zod';
import { toIso } from '../base/clock.js';
import type { ScanReport } from '../base/scan-report.js';
import { instantSchema, type Page, pageQuerySchema } from '../base/validation.js';
import { ACTIONS, THREAT_LEVELS } from '../scoring/verdict.js';
import { type ListFields, rankOf } from '../store/listing.js';
import type { Prunable } from '../store/prune.js';
import type { Store } from '../store/store.js';
import { type ScanResult, scanResultSchema } from './result-schema.js';
import { insertMembers } from './scan-files.js';
import { SearchIndex } from './search-index.js';

/** A request may name one of these. The server alone assigns the others. */
const DECLARED_ORIGINS = ['api', 'mcp', 'hook'] as const;
export const ORIGINS = [
  ...DECLARED_ORIGINS,
  'litellm',
  'clamd',
  'icap',
  'drop-folder',
  'transfer',
  'workflow',
] as const;

export const declaredOriginSchema = z
  .preprocess(
    (value) => (typeof value === 'string' ? value.trim().toLowerCase() || undefined : value),
    z.enum(DECLARED_ORIGINS).nullish(),
  )
  .describe('The kind of client, as history shows it. Default: `api`.');

const MAX_PLACE_CHARS = 2048;

export const PRUNABLE_SCANS: Prunable = { table: 'scans', timeColumn: 'created_at' };

/** Who asked for a scan, and when. */
export interface ScanTicket {
  readonly scanId: string;
  readonly accountId: string;
  readonly requestId: string;
  readonly profileId: string;
  readonly origin: (typeof ORIGINS)[number];
  /** The client's IP address. */
  readonly address?: string;
  /** Where the file came from: a URL, a path or a device. */
  readonly source?: string;
  /** Where it goes, which is kept only if it is allowed. One that is known later goes to `setDestination`. */
  readonly destination?: string;
  readonly createdAt: number;
}

export type KeptHashes = Pick<ScanReport, 'md5' | 'sha1' | 'members'>;

export const scanSummarySchema = z
  .object({
    scanId: z.uuid(),
    requestId: z.string(),
    status: z.literal('complete'),
    filename: z.string(),
    fileHash: z.string(),
    md5: z.string().nullable(),
    sha1: z.string().nullable(),
    fileSize: z.int(),
    contentType: z.string(),
    safetyScore: z.int(),
    threatLevel: z.enum(THREAT_LEVELS),
    recommendedAction: z.enum(ACTIONS),
    actionIfEnforced: z.enum(ACTIONS).nullable().describe('Null unless the profile was in monitor mode.'),
    primaryThreat: z.string(),
    scanType: z.enum(['file', 'payload']),
    origin: z.enum(ORIGINS),
    address: z.string().nullable().describe("The client's IP address."),
    source: z.string().nullable().describe('Where the file came from: a URL, a path or a device.'),
    destination: z.string().nullable().describe('Where it went. Null if it was stopped, or if only the client knows.'),
    profileId: z.string(),
    scanTimeMs: z.int(),
    creditsUsed: z.int(),
    createdAt: z.string(),
  })
  .meta({ id: 'ScanSummary' });
const listingSchema = z.object({
  sha256: z.string(),
  path: z.string().describe('Of the member that is listed. Empty for the file itself.'),
  isDefinite: z.boolean().describe('False if the list only suspects it.'),
  threat: z.string().optional().describe('Absent, like the description, if the profile hides the engine.'),
  description: z.string().optional(),
  listedAt: z.string(),
});
export type Listing = z.infer<typeof listingSchema>;
export const completeScanSchema = scanSummarySchema
  .extend({
    listedLater: listingSchema.nullable().describe('What an import has listed since the file went through.'),
    result: scanResultSchema,
  })
  .meta({ id: 'CompleteScan' });
export type ScanSummary = z.infer<typeof scanSummarySchema>;
export type CompleteScan = z.infer<typeof completeScanSchema>;

export const historyQuerySchema = pageQuerySchema.extend({
  threatLevel: z.enum(THREAT_LEVELS).optional(),
  action: z.enum(ACTIONS).optional(),
  wouldStop: z.stringbool().optional().describe('Whether only monitor mode let the content through.'),
  scanType: z.enum(['file', 'payload']).optional(),
  origin: z.enum(ORIGINS).optional(),
  search: z
    .string()
    .trim()
    .max(300)
    .optional()
    .describe('Part of a name, the MD5, SHA-1 or SHA-256 of a file or member, a scan id or a request id.'),
  from: instantSchema.optional(),
  to: instantSchema.optional(),
});

const SUMMARY_COLUMNS = `id AS scanId, request_id AS requestId, 'complete' AS status, name AS filename, hash AS fileHash,
  size AS fileSize, content_type AS contentType, score AS safetyScore, threat_level AS threatLevel,
  action AS recommendedAction, primary_threat AS primaryThreat, scan_type AS scanType, origin, profile_id AS profileId,
  scan_time_ms AS scanTimeMs, credits AS creditsUsed, created_at AS createdAt,
  action_if_enforced AS actionIfEnforced, address, source, destination, md5, sha1`;

/** Never one that a deleted scan had, since the index and the look-back may be past that. */
const NEXT_SEQ = `SELECT 1 + max(coalesce((SELECT max(seq) FROM scans), 0), indexed >> 16, looked_back >> 16)
                  FROM history_progress`;

const INSERT_SCAN = `INSERT INTO scans VALUES ((${NEXT_SEQ})${', ?'.repeat(24)})`;

/** Up to so many matches are read and sorted. More are picked from the account's index, which is in order. */
const FEW_MATCHES = 2000;

type SummaryRow = Omit<ScanSummary, 'createdAt'> & { createdAt: number };

const summaryOf = (row: SummaryRow): ScanSummary => ({ ...row, createdAt: toIso(row.createdAt) });

const clipped = (place: string | undefined): string | null => place?.slice(0, MAX_PLACE_CHARS) ?? null;

/** For text that leaves the server. A URL's query often holds a token of no known shape. */
export const withoutUrlSecrets = (place: string): string =>
  place.replace(/^(\w+:\/\/)(?:[^/?#]*@)?([^?#]*).*/s, '$1$2');

/** Inside a write: notes where a scanned file went, when it is delivered or released. */
export function setDestination(store: Store, scanId: string, destination: string): void {
  store.run('UPDATE scans SET destination = ? WHERE id = ?', clipped(destination), scanId);
  // The look-back passed over it while it was held.
  const rewind = `UPDATE history_progress SET looked_back = min(looked_back, (seq << 16) - 1)
                  FROM scans WHERE id = ? AND action <> 'Allow'`;
  store.run(rewind, scanId);
}

const LIST_FIELDS: ListFields = {
  text: { filename: 'name', primaryThreat: 'primary_threat', origin: 'origin', address: 'coalesce(address, source)' },
  values: {
    threatLevel: rankOf('threat_level', THREAT_LEVELS),
    recommendedAction: rankOf('action', ACTIONS),
    safetyScore: 'score',
    fileSize: 'size',
    createdAt: 'created_at',
  },
};

export class History {
  readonly index: SearchIndex;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    this.index = new SearchIndex(store);
  }

  /** Inside a write. */
  insert(
    ticket: ScanTicket,
    result: ScanResult,
    json: string,
    credits: number,
    { md5, sha1, members = [] }: KeptHashes,
  ): void {
    const { score, threatLevel, recommendedAction, actionIfEnforced, primaryThreat } = result.safetyScore;
    const { lastInsertRowid: seq } = this.#store.run(
      INSERT_SCAN,
      ticket.scanId,
      ticket.accountId,
      ticket.requestId,
      ticket.profileId,
      ticket.origin,
      ticket.address ?? null,
      result.scanType,
      result.name,
      result.hash,
      result.size,
      result.contentType,
      score,
      threatLevel,
      recommendedAction,
      primaryThreat,
      result.scanTimeMs,
      credits,
      ticket.createdAt,
      json,
      actionIfEnforced ?? null,
      clipped(ticket.source),
      recommendedAction === 'Allow' ? clipped(ticket.destination) : null,
      md5 ?? null,
      sha1 ?? null,
    );
    insertMembers(this.#store, Number(seq), members);
  }

  find(accountId: string, scanId: string): CompleteScan | undefined {
    const sql = `SELECT ${SUMMARY_COLUMNS}, result, (SELECT listing FROM look_back_matches WHERE scan_seq = seq) AS listedLater
                 FROM scans WHERE id = ? AND account_id = ?`;
    const row = this.#store.get<SummaryRow & { result: string; listedLater: string | null }>(sql, scanId, accountId);
    if (!row) return undefined;
    const listedLater = JSON.parse(row.listedLater ?? 'null') as Listing | null;
    return { ...summaryOf(row), listedLater, result: JSON.parse(row.result) as ScanResult };
  }

  async list(accountId: string, query: z.infer<typeof historyQuerySchema>): Promise<Page<ScanSummary>> {
    const matches = query.search ? await this.index.search(accountId, query.search) : undefined;
    // A plus sign keeps SQLite from using that column's index.
    const [account, seq] = matches && matches.count <= FEW_MATCHES ? ['+account_id', 'seq'] : ['account_id', '+seq'];
    const where = {
      [`${account} = ?`]: accountId,
      'threat_level = ?': query.threatLevel,
      'action = ?': query.action,
      'action_if_enforced <> ?': query.wouldStop ? 'Allow' : undefined,
      "coalesce(action_if_enforced, 'Allow') = ?": query.wouldStop === false ? 'Allow' : undefined,
      'scan_type = ?': query.scanType,
      'origin = ?': query.origin,
      'created_at >= ?': query.from,
      'created_at < ?': query.to,
      [`${seq} IN (SELECT value FROM json_each(?))`]: matches?.seqs,
    };
    const request = {
      columns: SUMMARY_COLUMNS,
      from: 'scans',
      where,
      fields: LIST_FIELDS,
      orderBy: 'created_at DESC, seq DESC',
    };
    // The index has done the search.
    return this.#store.page(request, { ...query, search: undefined }, summaryOf);
  }

  /** Those of monitor mode do not count. */
  countMalicious(accountId: string, address: string, since: number): number {
    const sql = `SELECT count(*) FROM scans
                 WHERE account_id = ? AND address = ? AND created_at >= ? AND threat_level = 'Malicious'
                   AND action = 'Block'`;
    return this.#store.count(sql, accountId, address, since);
  }
}
