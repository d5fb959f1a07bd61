// Runs the checks in order. Each imports its own parts, so that a broken install still gets its report.
import { existsSync } from 'node:fs';
import { askServer } from '../app/control.js';
import type { Settings } from '../app/settings.js';
import { messageOf } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { SECOND_MS } from '../base/units.js';
import type { ServerStatus } from '../server/status.js';
import { type Finding, failed, ok, type Site, skipped, warning } from './finding.js';
import { checkNativeModules, checkNode, checkResources } from './runtime.js';

const ANSWER_TIMEOUT_MS = 30 * SECOND_MS;
const AS_OWNER = 'Run this as the owner of the data directory.';

interface Check {
  /** The check without which this one means nothing. */
  readonly needs: string;
  run(site: Site): Finding[] | Promise<Finding[]>;
}

const CHECKS: Readonly<Record<string, Check>> = {
  resources: { needs: 'settings', run: checkResources },
  directory: { needs: 'modules', run: async (site) => (await import('./directory.js')).checkDirectory(site) },
  disk: { needs: 'modules', run: async (site) => (await import('./directory.js')).checkDisk(site) },
  database: { needs: 'modules', run: async (site) => (await import('./database.js')).checkDatabase(site) },
  key: { needs: 'database', run: async (site) => (await import('./database.js')).checkEncryptionKey(site) },
  files: { needs: 'database', run: async (site) => (await import('./database.js')).checkFiles(site) },
  content: { needs: 'modules', run: async (site) => (await import('./scanning.js')).checkContent(site) },
  confinement: { needs: 'modules', run: async (site) => (await import('./scanning.js')).checkConfinement(site) },
  engines: { needs: 'modules', run: async (site) => (await import('./scanning.js')).checkEngines(site) },
  port: { needs: 'modules', run: async (site) => (await import('./network.js')).checkPorts(site) },
  workers: { needs: 'modules', run: async (site) => (await import('./network.js')).checkWorkers(site) },
  'drop-folder': { needs: 'modules', run: async (site) => (await import('./drop-folder.js')).checkDropFolder(site) },
  certificate: { needs: 'modules', run: async (site) => (await import('./network.js')).checkCertificate(site) },
  syslog: { needs: 'modules', run: async (site) => (await import('./syslog.js')).checkSyslog(site) },
  'sign-in': { needs: 'modules', run: async (site) => (await import('./sign-in.js')).checkSignIn(site) },
  outbound: { needs: 'settings', run: async (site) => (await import('./outbound.js')).checkOutbound(site) },
};

export const SKIPPABLE_CHECKS = Object.keys(CHECKS);

export type Outcome = Finding & { readonly check: string };

async function findServer({ dataDir }: Settings): Promise<{ server?: ServerStatus; finding: Finding }> {
  try {
    const answer = await askServer(dataDir, 'status', null, AbortSignal.timeout(ANSWER_TIMEOUT_MS));
    const server = answer?.result as ServerStatus | undefined;
    if (!server) return { finding: ok('None is running on this data directory.') };
    const running = `Sallyport ${server.version} is running as process ${server.pid}.`;
    if (server.readiness === 'restarting') {
      const fix = "The server replaces it by itself. If this lasts, read the server's log.";
      return { server, finding: failed(`${running} Its scan host does not answer, so scans wait.`, fix) };
    }
    const restart = `Restart it, since ${VERSION} is installed.`;
    return { server, finding: server.version === VERSION ? ok(running) : warning(running, restart) };
  } catch (error) {
    const fix = `${AS_OWNER} If you do, read the server's log and restart it.`;
    return { finding: failed(`The server does not answer: ${messageOf(error)}`, fix) };
  }
}

export async function* examine(readSettings: () => Settings, skip: readonly string[]): AsyncGenerator<Outcome> {
  const unsound = new Set<string>();
  const outcomesOf = (check: string, findings: readonly Finding[]): Outcome[] => {
    if (findings.some(({ status }) => status === 'failed')) unsound.add(check);
    return findings.map((finding) => ({ check, ...finding }));
  };
  yield* outcomesOf('node', checkNode());
  yield* outcomesOf('modules', checkNativeModules());
  let settings: Settings;
  try {
    settings = readSettings();
  } catch (error) {
    const problem = messageOf(error);
    const fix = problem.includes('EACCES') ? AS_OWNER : 'Correct it: see docs/settings.md.';
    yield* outcomesOf('settings', [failed(problem, `${fix} The other checks need the settings.`)]);
    return;
  }
  const source = existsSync(settings.configPath) ? settings.configPath : 'flags, variables and defaults';
  yield* outcomesOf('settings', [ok(`Valid, from ${source}.`)]);
  const { server, finding } = await findServer(settings);
  yield* outcomesOf('server', [finding]);
  for (const [name, { needs, run }] of Object.entries(CHECKS)) {
    if (skip.includes(name)) {
      yield* outcomesOf(name, [skipped('As asked.')]);
    } else if (unsound.has(needs) || (unsound.has('modules') && needs === 'database')) {
      yield* outcomesOf(name, [skipped(`It needs the ${needs} check to pass.`)]);
    } else {
      const fix = `${AS_OWNER} If a file is damaged, restore a backup.`;
      const findings = await Promise.resolve({ settings, server })
        .then(run)
        .catch((error: unknown) => [failed(messageOf(error), fix)]);
      yield* outcomesOf(name, findings);
    }
  }
}
