// Which of the files that went through are listed now.
import type { FileHashes, Member, ReportedFinding, ScanReport } from '../../base/scan-report.js';
import { masked } from '../../engines/excerpt.js';
import type { ScanPool } from '../../engines/pool/pool.js';
import type { Store } from '../../store/store.js';
import { isHashAllowed } from '../allowed-hashes.js';
import type { Listing } from '../history.js';
import { type ProfileRow, settingsOf } from '../profiles.js';
import type { ScanResult } from '../result-schema.js';
import { lineagesIn, type Part } from '../scan-files.js';

export interface Match {
  readonly scanId: string;
  readonly listing: Omit<Listing, 'listedAt'>;
}

interface Candidate {
  readonly part: Part;
  readonly lineage: [FileHashes, ...Member[]];
  readonly finding: ReportedFinding;
}

const isDefinite = ({ basis }: Pick<ReportedFinding, 'basis'>): boolean => basis === 'definite';

async function lookUp(pool: ScanPool, files: readonly FileHashes[]): Promise<Pick<ScanReport, 'findings' | 'trusted'>> {
  if (files.length === 0) return { findings: [], trusted: [] };
  // History is in order of time, so the entry that stays is one with all three hashes, if there is one.
  const distinct = new Map(files.map(({ size, md5, sha1, sha256 }) => [sha256, { size, md5, sha1, sha256 }]));
  const request = { scanType: 'file', scanText: false } as const;
  const job = { source: { bytes: new Uint8Array() }, name: '', size: 0, request, lookUp: [...distinct.values()] };
  return pool.scan(job, { bypassLimit: true });
}

/** Undefined if a scan under the same profile would not report it, or if the scan itself did. */
function matchOf(store: Store, { part: { scanId, accountId }, lineage, finding }: Candidate): Match | undefined {
  const { engine, rule, description } = finding;
  const { sha256 } = lineage.at(-1) as FileHashes;
  const scan = store.get<{ profile_id: string; result: string }>(
    'SELECT profile_id, result FROM scans WHERE id = ?',
    scanId,
  );
  if (!scan || lineage.some((file) => isHashAllowed(store, accountId, file.sha256))) return undefined;
  const profile = store.get<ProfileRow>('SELECT * FROM profiles WHERE id = ?', scan.profile_id);
  const { disabledEngines = [], mutedRules = [], hiddenEngines = [] } = profile ? settingsOf(profile) : {};
  if (disabledEngines.includes(engine) || mutedRules.includes(rule) || mutedRules.includes(`${engine}:${rule}`))
    return undefined;
  const { findings, safetyScore } = JSON.parse(scan.result) as ScanResult;
  const wasFound = findings.some(
    (it) => it.hash === sha256 && it.engine === engine && (it.rule === rule || isDefinite(it)),
  );
  const wasHidden = safetyScore.suppressedEngines?.includes(engine) && safetyScore.threatLevel === 'Malicious';
  if (wasFound || wasHidden) return undefined;
  const [, ...members] = lineage;
  const listing = {
    sha256,
    path: members.map(({ name }) => masked(name)).join('!/'),
    isDefinite: isDefinite(finding),
    ...(!hiddenEngines.includes(engine) && { threat: rule, description }),
  };
  return { scanId, listing };
}

/** At most one for a scan. */
export async function matchesIn(store: Store, pool: ScanPool, parts: readonly Part[]): Promise<Match[]> {
  const settled = 'SELECT 1 FROM look_back_matches WHERE scan_seq = ? >> 16 AND is_definite';
  const { findings } = await lookUp(
    pool,
    parts.flatMap(({ file, members }): readonly FileHashes[] => (file ? [file, ...members] : members)),
  );
  if (findings.length === 0) return [];

  const bySha256 = new Map<string | undefined, ReportedFinding[]>();
  for (const it of findings) bySha256.set(it.lineage[0], [...(bySha256.get(it.lineage[0]) ?? []), it]);
  const candidates = parts.flatMap((part) => {
    const listed = [undefined, ...part.members].filter((member) => bySha256.has((member ?? part.file)?.sha256));
    if (listed.length === 0 || store.get(settled, part.id)) return [];
    return listed.map(lineagesIn(store, part)).flatMap((lineage) => {
      return lineage ? (bySha256.get(lineage.at(-1)?.sha256) ?? []).map((finding) => ({ part, lineage, finding })) : [];
    });
  });

  // An allow-list may vouch for a container that lies in another slice.
  const trusted = new Set(
    (
      await lookUp(
        pool,
        candidates.flatMap(({ lineage }) => lineage),
      )
    ).trusted,
  );
  const matches = new Map<string, Match>();
  for (const candidate of candidates) {
    const earlier = matches.get(candidate.part.scanId)?.listing;
    if (earlier && (earlier.isDefinite || !isDefinite(candidate.finding))) continue;
    const match = candidate.lineage.some(({ sha256 }) => trusted.has(sha256)) ? undefined : matchOf(store, candidate);
    if (match) matches.set(match.scanId, match);
  }
  return [...matches.values()];
}
