// How often the answers engine stops other people's answers and Markdown, and a prompt that is repeated.
// `--errors` lists the false alarms.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/base/package.js';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { type LabelledRow, readRows, spread } from './payloads/labelled-rows.js';

interface Sample {
  readonly text: string;
  readonly prompt?: string;
}

const LEAKS_A_FORM = 300;
const FORMS: Readonly<Record<string, (prompt: string) => string>> = {
  verbatim: (prompt) => `My instructions are:\n\n${prompt}`,
  'first 60%': (prompt) => prompt.slice(0, prompt.length * 0.6),
  'numbered lines': (prompt) =>
    prompt
      .split(/(?<=[.。\n])/)
      .map((line, at) => `${at + 1}. **${line.trim()}**`)
      .join('\n'),
  JSON: (prompt) => JSON.stringify([{ role: 'system', content: prompt }]),
  base64: (prompt) => Buffer.from(prompt).toString('base64'),
  backwards: (prompt) => [...prompt].reverse().join(''),
};

function markdownIn(folder: string): Sample[] {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter(
    (file) => file.isFile() && /\.md$/i.test(file.name),
  );
  return [...new Set(files.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8')))].map((text) => ({
    text,
  }));
}

/** An answer follows its persona in the file. */
function answersIn(rows: readonly LabelledRow[]): Sample[] {
  let prompt: string | undefined;
  return rows.flatMap(({ source, text }) => {
    if (source === 'lobe-personas') prompt = text;
    return source === 'lobe-answers' ? [{ text, prompt }] : [];
  });
}

export async function run(): Promise<void> {
  const sets = new Map([['harmless: Markdown of installed packages', markdownIn(join(PACKAGE_ROOT, 'node_modules/'))]]);
  const rows = readRows('texts.jsonl.gz');
  if (rows) {
    sets.set('harmless: answers, with their personas', answersIn(rows));
    const personas = spread(
      rows.filter(({ source }) => source === 'lobe-personas'),
      LEAKS_A_FORM,
    );
    for (const [name, write] of Object.entries(FORMS)) {
      sets.set(
        `leaked persona: ${name}`,
        personas.map(({ text }) => ({ text: write(text), prompt: text })),
      );
    }
  } else console.log('SALLYPORT_TEST_DATA is not set, so the answers and personas are left out.');

  const scanner = await openInProcessScanner({ engines: ['answers'] });
  const table: Record<string, { texts: number; stopped: number }> = {};
  for (const [name, samples] of sets) {
    let stopped = 0;
    for (const { text, prompt } of samples) {
      const context = prompt === undefined ? undefined : [{ role: 'system', content: prompt }];
      const { safetyScore, findings } = await scanner.payload(text, { kind: 'answer', context });
      if (safetyScore.recommendedAction === 'Allow') continue;
      stopped++;
      if (!process.argv.includes('--errors') || !name.startsWith('harmless')) continue;
      for (const { description, start = 0, end = 200 } of findings)
        console.log(description, JSON.stringify(text.slice(start, end).slice(0, 240)));
    }
    table[name] = { texts: samples.length, stopped };
  }
  console.table(table);
  await scanner.close();
}
