// `testScanner` disguises every fixture that another test stops. These are the fixtures that no test scans as a file.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DROPPER_RULES } from '../../plugins/scripts/dropper-rules.js';
import { INTRUSION_RULES } from '../../plugins/scripts/intrusion-rules.js';
import { OBFUSCATION_RULES } from '../../plugins/scripts/obfuscation-rules.js';
import { readInput } from '../../src/cli/plugin-cases.js';
import { BEHAVIOUR_RULES } from '../../src/detection/code/code-behaviours.js';
import { builtInSources } from '../../src/engines/sources.js';
import { TYPES } from '../../src/formats/file-type/types.js';
import { isStopped } from '../support/disguises.js';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner();
const whole = (example: string) => example.replaceAll('¦', '');

it.each(builtInSources())('no disguise lets a stopped case of $label through', async ({ label, path }) => {
  for (const name of readdirSync(join(path, 'cases'))) {
    const folder = join(path, 'cases', name);
    const { findings, request = {} } = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
    const imports = existsSync(join(folder, 'content')) ? [join(folder, 'content')] : undefined;
    const own = imports ? await testScanner({ engines: [label], imports }) : scanner;
    const input = await readInput(folder);
    const scanText = request.scanText || request.scanType === 'payload';
    const result = await own.file(input.content, input.name, { scanText });
    if (!request.scanType) expect(result.findings.length).toBeGreaterThanOrEqual(findings.length);
  }
});

it.each([...DROPPER_RULES, ...INTRUSION_RULES, ...OBFUSCATION_RULES])(
  'no disguise lets an example of $id through',
  async ({ examples, languages }) => {
    for (const example of examples.found) {
      const name = `a.${TYPES[languages[0]!].extensions[0]}`;
      expect(isStopped(await scanner.file(whole(example), name))).toBe(true);
    }
  },
);

it('no disguise lets a stopped example of dangerous code through', async () => {
  let stopped = 0;
  for (const example of BEHAVIOUR_RULES.flatMap((rule) => rule.matches)) {
    if (isStopped(await scanner.file(whole(example), 'a.sh'))) stopped++;
  }
  expect(stopped).toBeGreaterThan(BEHAVIOUR_RULES.length);
});
