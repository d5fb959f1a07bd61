// What `content fetch` downloads: the recommended list, or a site's own.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { invalid, messageOf } from '../../base/errors.js';
import { decodeText } from '../../formats/encoding.js';

export const GROUPS = ['models', 'rules', 'advisories', 'feeds'] as const;

const sourceSchema = z.strictObject({
  group: z.enum(GROUPS),
  /** Saved as `group/name`. */
  name: z.string().regex(/^\w[\w.-]{0,199}$/, 'Use a plain file name: letters, digits, dots, hyphens and underscores'),
  url: z.url({ protocol: /^https?$/ }),
  sha256: z.hash('sha256').optional(),
});
export type Source = z.infer<typeof sourceSchema>;

const listSchema = z.array(sourceSchema).min(1);

const HUB = 'https://huggingface.co';
const MODELS_PATH = 'joyce8/EMBER2024-benchmark-models/resolve/e5b945dd90e1a1a1ec0cc07b3a17b52e9ba2d0c2';
/** The LightGBM text models of EMBER2024, by the hashes that its authors published. */
const MODELS = {
  'EMBER2024_all.model': 'af4ec038685797c586142d177965fe451cac96f424f631aeb66f8d116c161d07',
  'EMBER2024_PE.model': '4252027863492ac138785c8c18576f43dad77d00faddc14e8c0072e8db419f99',
  'EMBER2024_ELF.model': '8e4072938955ac6020f80bca6cff7c12e97865102d578b3099e2011048eb9c43',
  'EMBER2024_PDF.model': 'a7e30eb883f8918cf28aaa98b6124cf2eb25a98ea3d58f3053a4fb49e24c3161',
};
const RULES_URL = 'https://github.com/reversinglabs/reversinglabs-yara-rules/archive/HEAD.tar.gz';
const OSV_URL = 'https://storage.googleapis.com/osv-vulnerabilities';
const ECOSYSTEMS = ['npm', 'PyPI', 'Maven', 'Go', 'crates.io', 'RubyGems', 'Packagist', 'NuGet', 'Pub', 'Hex'];

/** Rules and advisories change daily, so only the models are pinned. */
export function recommendedSources(hub = HUB): Source[] {
  const models = Object.entries(MODELS).map(
    ([name, sha256]): Source => ({
      group: 'models',
      name,
      url: `${hub.replace(/\/$/, '')}/${MODELS_PATH}/${name}`,
      sha256,
    }),
  );
  const advisories = ECOSYSTEMS.map(
    (ecosystem): Source => ({ group: 'advisories', name: `${ecosystem}.zip`, url: `${OSV_URL}/${ecosystem}/all.zip` }),
  );
  return [...models, { group: 'rules', name: 'reversinglabs.tar.gz', url: RULES_URL }, ...advisories];
}

export const pathOf = (source: Source): string => `${source.group}/${source.name}`;

export function readSources(file: string): Source[] {
  try {
    const sources = listSchema.parse(JSON.parse(decodeText(readFileSync(file))));
    const paths = sources.map(pathOf);
    const repeated = paths.find((path, place) => paths.indexOf(path) < place);
    if (repeated) throw new Error(`${repeated} is listed twice`);
    return sources;
  } catch (error) {
    throw invalid(
      `${file} is not a list of sources: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}

/** Each of `wanted` is a group, or a file's name with or without its extension. */
export function selectSources(sources: readonly Source[], wanted: readonly string[]): Source[] {
  const fits = ({ group, name }: Source, word: string): boolean =>
    [group, name, name.replace(/(\.tar)?\.\w+$/, '')].some((label) => label.toLowerCase() === word.toLowerCase());
  const unknown = wanted.find((word) => !sources.some((source) => fits(source, word)));
  if (unknown !== undefined)
    throw invalid(`Nothing is called "${unknown}". There is: ${sources.map(pathOf).join(', ')}.`);
  return sources.filter((source) => wanted.length === 0 || wanted.some((word) => fits(source, word)));
}
