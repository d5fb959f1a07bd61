import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { builtInSources } from '../engines/sources.js';
import { ENGINE_NAME } from '../engines/validate.js';
import { CONTRACT_VERSION } from '../plugin/index.js';

const MARKER = 'SALLYPORT-EXAMPLE-MARKER';

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

const engineSource = (name: string): string => `import { defineEngine } from 'sallyport/plugin';

export default defineEngine({
  contract: ${CONTRACT_VERSION},
  name: '${name}',
  version: '0.1.0',
  description: 'Flags text that holds a marker.',

  options: {
    marker: { default: '${MARKER}', description: 'The text to look for.', perProfile: true },
  },

  // Asked about the submitted content, and about everything that other engines find inside it.
  accepts: (item) => item.type.isText,

  scan(item, { options, report }) {
    const start = item.text.indexOf(options.marker);
    if (start < 0) return;
    const span = { start, end: start + options.marker.length };
    report({
      rule: 'marker',
      category: 'malware',
      severity: 'medium',
      basis: 'heuristic',
      description: 'The text holds the marker.',
      span,
      quote: { text: item.text, ...span },
    });
  },
});
`;

const readme = (name: string): string => `# ${name}

An engine for Sallyport. It needs no install or build step.

- \`sallyport plugin test .\` runs the cases: each folder of \`cases/\` holds an input and the findings expected of it.
- To serve it, copy or link this folder into \`plugins/\` in the data directory, and run \`sallyport plugin reload\`.

The contract is described in Sallyport's docs/engines.md.
`;

/** Writes a working engine into a new or empty folder, and returns its name. */
export function scaffold(folder: string): string {
  const name = basename(resolve(folder))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
  if (!ENGINE_NAME.test(name))
    throw new Error("The folder's name becomes the engine's: use 1 to 64 letters, digits and hyphens.");
  if (builtInSources().some(({ label }) => label === name)) throw new Error(`A built-in engine is named ${name}.`);
  if (existsSync(folder) && readdirSync(folder).length > 0) throw new Error(`${folder} is not empty.`);
  const files = {
    'package.json': json({ name, version: '0.1.0', type: 'module', exports: './index.js' }),
    'index.js': engineSource(name),
    'README.md': readme(name),
    'cases/marked/input.txt': `This line holds ${MARKER}.\n`,
    'cases/marked/expected.json': json({ findings: [{ rule: 'marker', severity: 'medium' }] }),
    'cases/ordinary/input.txt': 'This line holds nothing of note.\n',
    'cases/ordinary/expected.json': json({ findings: [] }),
  };
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return name;
}
