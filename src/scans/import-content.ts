// Joins the content store to the engines' importers. It runs plugin code, so a server does it in a child process.
import { dirname } from 'node:path';
import { invalid } from '../base/errors.js';
import { TrustedKeys } from '../content/bundle/trusted-keys.js';
import type { ContentCatalogue } from '../content/content-catalogue.js';
import type { EngineImporter } from '../content/convert.js';
import { type ContentChecks, type ImportOutcome, type ImportRequest, importContent } from '../content/import.js';
import { type Rollback, rollBack } from '../content/rollback.js';
import { type EnginePlan, importEngines, loadEngines } from '../engines/loader.js';

type Plan = Omit<EnginePlan, 'content'>;

async function prepare(
  catalogue: ContentCatalogue,
  plan: Plan,
  requireSigned: boolean,
): Promise<{ importers: EngineImporter[]; checks: ContentChecks }> {
  const { engines } = await importEngines({ ...plan, content: [] });
  const importers = engines.flatMap(({ engine, options }) =>
    (engine.importers ?? []).map((importer) => ({ engine: engine.name, options, importer })),
  );
  const verify: ContentChecks['verify'] = async (sets, changed) => {
    const sources = engines.filter(({ engine }) => changed.has(engine.name)).map(({ source }) => source);
    const { absent } = await loadEngines({ ...plan, sources, content: catalogue.located(sets) });
    if (absent[0]) throw invalid(`With this content the engine ${absent[0].name} does not load: ${absent[0].error}`);
  };
  return { importers, checks: { trustedKeys: new TrustedKeys(dirname(catalogue.folder)), requireSigned, verify } };
}

export async function importWithEngines(
  catalogue: ContentCatalogue,
  plan: Plan,
  request: ImportRequest,
  requireSigned = false,
): Promise<ImportOutcome[]> {
  const { importers, checks } = await prepare(catalogue, plan, requireSigned);
  return importContent(catalogue, importers, request, checks);
}

export async function rollBackWithEngines(
  catalogue: ContentCatalogue,
  plan: Plan,
  requireSigned: boolean,
): Promise<Rollback> {
  return rollBack(catalogue, (await prepare(catalogue, plan, requireSigned)).checks);
}
