// Whether scans work, and how old their content is.
import { existsSync } from 'node:fs';
import { confinementOf } from '../app/confinement.js';
import { createPool } from '../app/scanner.js';
import { messageOf } from '../base/errors.js';
import { createLogger } from '../base/log.js';
import { confinementStatus } from '../base/processes/confinement.js';
import { DAY_MS } from '../base/units.js';
import { ContentCatalogue } from '../content/content-catalogue.js';
import { latestUpdates, staleKinds } from '../content/freshness.js';
import { isFailed } from '../engines/loader.js';
import type { ScanPool } from '../engines/pool/pool.js';
import { jobFor, resultOf, type Submission } from '../scans/result.js';
import type { ScanResult } from '../scans/result-schema.js';
import { type Finding, failed, ok, problemsOr, type Site, warning } from './finding.js';

/** Joined at run time, so that no virus scanner takes this file for the test file. */
const EICAR = ['X5O!P%@AP[4\\PZX54(P^)7CC)7}$EICAR', 'STANDARD', 'ANTIVIRUS', 'TEST', 'FILE!$H+H*'].join('-');
const HARMLESS = 'The meeting has moved to Tuesday at ten.\n';
const IMPORT = 'Import it: see docs/content.md.';

async function scanText(pool: ScanPool, text: string): Promise<ScanResult> {
  const bytes = Buffer.from(text);
  const submission: Submission = { scanType: 'file', name: 'self-test.txt', size: bytes.length, source: { bytes } };
  const report = await pool.scan(jobFor(submission, {}), { bypassLimit: true });
  return resultOf(report, submission, {}, { scanId: '', requestId: '', startedAt: 0, endedAt: 0 });
}

async function selfTest(pool: ScanPool): Promise<Finding[]> {
  const harmless = (await scanText(pool, HARMLESS)).safetyScore;
  const eicar = (await scanText(pool, EICAR)).safetyScore;
  return problemsOr(
    [
      harmless.recommendedAction !== 'Allow' &&
        failed(
          `A harmless sentence gets ${harmless.recommendedAction}. ${harmless.primaryThreat}. ${harmless.coverageNote ?? ''}`.trim(),
          'Mend or switch off that engine, or remove the rule with `sallyport content remove`.',
        ),
      eicar.recommendedAction !== 'Block' &&
        failed(
          `The EICAR test file gets ${eicar.recommendedAction}, and not Block.`,
          'Switch the engine `signatures` on, and take EICAR out of any allow-list.',
        ),
    ],
    'The self-test blocks the EICAR test file, and allows a harmless sentence.',
  );
}

/** Loads the engines in a host of its own, as the next start would. A running server's history stays as it is. */
export async function checkEngines({ settings, server }: Site): Promise<Finding[]> {
  const pool = createPool({ ...settings, threads: 1, reservedThreads: 0 }, createLogger('silent'));
  try {
    const engines = await pool.ready();
    const broken = engines.filter(isFailed);
    const stale = server?.engines?.filter((it) => isFailed(it) && !broken.some(({ name }) => name === it.name)) ?? [];
    const findings = problemsOr(
      [
        ...broken.map(({ name, error }) =>
          failed(`${name} does not load, so no scan is complete: ${error}`, 'Mend it, or list it in disabledEngines.'),
        ),
        ...stale.map(({ name, error }) =>
          failed(`${name} did not load in the running server: ${error}`, 'Run `sallyport plugin reload`.'),
        ),
      ],
      `${engines.filter(({ state }) => state === 'ready').length} of ${engines.length} are on, and they load.`,
    );
    return broken.length > 0 ? findings : [...findings, ...(await selfTest(pool))];
  } catch (error) {
    return [failed(`Scanning does not work: ${messageOf(error)}`, 'Check the content, the plugins and hostMemoryMb.')];
  } finally {
    await pool.close();
  }
}

/** A running server may be under another filter, or have other settings, than this command. */
export function checkConfinement({ settings, server }: Site): Finding[] {
  const { problem, fix = '' } = server?.confinement ?? confinementStatus(confinementOf(settings));
  const { grantRead, grantWrite, grantConnect } = settings;
  const granted = [...grantRead, ...grantWrite, ...grantConnect].join(', ');
  return problemsOr(
    [
      problem !== undefined && warning(problem, fix),
      ...[...grantRead, ...grantWrite].map(
        (path) => !existsSync(path) && warning(`${path} is granted, but missing.`, 'Make it, and reload the engines.'),
      ),
    ],
    `The kernel confines the scanner, expressions and clips.${granted && ` Engines are granted ${granted}.`}`,
  );
}

export function checkContent({ settings }: Site, now = Date.now()): Finding[] {
  const catalogue = new ContentCatalogue(settings.dataDir);
  const { sets } = catalogue.current();
  const latest = latestUpdates(sets);
  const stale = staleKinds(sets, now, settings.contentMaxAgeDays).map(({ kind }) => kind);
  const findings = [...latest].map(([kind, time]) => {
    const days = Math.floor((now - time) / DAY_MS);
    if (days < -1) return warning(`${kind} was imported in the future.`, "Set this machine's clock.");
    const age = `${kind} was last updated ${days < 1 ? 'less than a day' : `${days} ${days === 1 ? 'day' : 'days'}`} ago.`;
    return stale.includes(kind) ? warning(age, 'Import a newer release of it.') : ok(age);
  });
  for (const { id, name } of sets) {
    if (existsSync(catalogue.directoryOf(id))) continue;
    findings.push(failed(`The files of ${name} are missing.`, 'Import it again, or `sallyport content remove` it.'));
  }
  if (!latest.has('yara-rules') && !latest.has('clamav-signatures'))
    findings.push(warning('No rule set: only the starter rules are loaded.', IMPORT));
  if (!latest.has('threat-feed')) findings.push(warning('No threat feed: no hash or URL is known as bad.', IMPORT));
  if (!latest.has('malware-models')) findings.push(warning('No malware model: programs get partial coverage.', IMPORT));
  return findings;
}
