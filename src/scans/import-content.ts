// Joins the content store to the engines' importers. It runs plugin code, so a server does it in a child process.
import { invalid } from '../base/errors.js';
import type { Catalogue } from '../content/catalogue.js';
import { type ImportOutcome, type ImportRequest, importContent } from '../content/import.js';
import { type EnginePlan, importEngines, loadEngines } from '../engines/loader.js';

export async function importWithEngines(
  catalogue: Catalogue,
  plan: Omit<EnginePlan, 'content'>,
  request: ImportRequest,
): Promise<ImportOutcome[]> {
  const { engines } = await importEngines({ ...plan, content: [] });
  const importers = engines.flatMap(({ engine }) =>
    (engine.importers ?? []).map((importer) => ({ engine: engine.name, importer })),
  );
  return importContent(catalogue, importers, request, async (sets, changed) => {
    const sources = engines.filter(({ engine }) => changed.has(engine.name)).map(({ source }) => source);
    const { absent } = await loadEngines({ ...plan, sources, content: catalogue.located(sets) });
    if (absent[0]) throw invalid(`With this content the engine ${absent[0].name} does not load: ${absent[0].error}`);
  });
}
