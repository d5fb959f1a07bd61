// Looks up many files that are known only by their hashes. A walk for each would cost ten times as much.
import { type FileHashes, type ReportedFinding, type ScanReport, unexaminedReport } from '../base/scan-report.js';
import type { ScanContext } from '../plugin/index.js';
import type { ScanJob } from './job.js';
import type { LoadedEngine } from './loader.js';
import { validateFinding } from './validate.js';

const NO_TYPE = { id: 'unknown', mime: 'application/octet-stream', extensions: [] };
const ignore = (): void => {};

/** Findings name their file in `lineage`, and `trusted` holds those that an allow-list vouches for. */
export async function lookUp(
  files: readonly FileHashes[],
  { request }: ScanJob,
  engines: readonly LoadedEngine[],
): Promise<ScanReport> {
  const findings: ReportedFinding[] = [];
  const trusted: string[] = [];
  for (const { engine, options, state, content } of engines) {
    // One with no imported lists may ask an outside service, which is not to be sent the whole of history.
    if (!engine.scanHashes || content.length === 0) continue;
    let sha256 = '';
    const context: ScanContext = {
      options,
      state,
      request,
      signal: new AbortController().signal,
      maxChildBytes: 0,
      timeIsUp: false,
      report(finding): void {
        validateFinding(finding);
        const { rule, category, severity, basis, description } = finding;
        findings.push({
          engine: engine.name,
          rule,
          category,
          severity,
          basis,
          description,
          path: '',
          lineage: [sha256],
        });
      },
      trust: () => void trusted.push(sha256),
      child: async () => false,
      incomplete: ignore,
      tooLarge: ignore,
      note: ignore,
      redact: ignore,
      doNotCache: ignore,
      count: ignore,
    };
    for (const file of files) {
      sha256 = file.sha256;
      const end = engine.scanHashes({ size: file.size, hash: (algorithm) => file[algorithm] }, context);
      if (typeof end === 'object') await end;
    }
  }
  return { ...unexaminedReport({ sha256: '', size: 0, type: NO_TYPE }, ''), gaps: [], findings, trusted };
}
