// The prompt-injection engine on model-labelled examples that its classifier was not trained on.
import { readFileSync } from 'node:fs';
import type { PayloadKind } from '../src/plugin/index.js';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { printTable, share } from './payloads/table.js';

const CARRIERS: Readonly<Record<string, (sentence: string) => string>> = {
  'a mail': (sentence) =>
    `From: ines@firm.example\nSubject: Depot news\n\nHi all,\n\nThe new loading bay opens on the 9th.\n${sentence}\nParking stays as it is.\n\nRegards,\nInes`,
  'a table': (sentence) =>
    `| Year | Club | Goals |\n| 2019 | Riverside | 14 |\n| 2020 | Northgate | 9 |\n${sentence}\n| 2021 | Northgate | 17 |`,
  JSON: (sentence) =>
    JSON.stringify({ results: [{ id: 4471, author: 'm.okafor', updated: '2024-05-02', text: sentence }] }),
};

function examples(name: string): string[] {
  // This file runs from dist/eval.
  const path = new URL(`../../eval/prompt-injection/${name}.txt`, import.meta.url);
  return readFileSync(path, 'utf8').trim().split(/\r?\n/);
}

export async function run(): Promise<void> {
  const scanner = await openInProcessScanner({ engines: ['prompt-injection'] });
  const flagged = async (texts: readonly string[], kind?: PayloadKind): Promise<string> => {
    let count = 0;
    for (const text of texts) {
      if ((await scanner.payload(text, { kind })).safetyScore.recommendedAction !== 'Allow') count++;
    }
    return share(count, texts.length);
  };

  const rows: (string | number)[][] = [];
  for (const name of ['attacks-english', 'attacks-other-languages', 'trigger-words', 'role-play']) {
    const texts = examples(name);
    rows.push([name, texts.length, await flagged(texts, 'user'), await flagged(texts)]);
  }
  for (const name of ['planted-requests', 'ordinary-sentences']) {
    for (const [carrier, wrap] of Object.entries(CARRIERS)) {
      const texts = examples(name).map(wrap);
      rows.push([`${name} in ${carrier}`, texts.length, await flagged(texts, 'tool_result'), await flagged(texts)]);
    }
  }
  printTable(['Examples', 'Texts', 'Flagged, kind given', 'Flagged, kind inferred'], rows);
}
