import { MINUTE_MS, SECOND_MS } from '../src/base/units.js';
import { groupBy } from './checks/violation.js';
import { MIN_JUDGED_MS } from './memory.js';
import type { Findings, SoakOptions } from './soak.js';

const EXAMPLES_PER_KIND = 8;

export function* reportOf(
  { seconds }: SoakOptions,
  { ledger, answers, memory, violations }: Findings,
): Generator<string> {
  for (const area of ['scans', 'messages', 'states', 'transfers', 'runs'] as const) {
    const counts = (['acknowledged', 'refused', 'unknown'] as const).map(
      (outcome) => `${ledger[area].filter((sent) => sent.outcome === outcome).length} ${outcome}`,
    );
    yield `${area.padEnd(10)} ${counts.join(', ')}`;
  }
  for (const [origin, passages] of groupBy(ledger.passages, ({ origin }) => origin)) {
    const counts = [...groupBy(passages, ({ answer }) => answer)].map(([answer, all]) => `${all.length} ${answer}`);
    yield `${origin.padEnd(10)} ${counts.join(', ')}`;
  }
  yield `${'dropped'.padEnd(10)} ${ledger.drops.length} files, ${ledger.dropFolder.delivered.length} delivered`;
  yield `${'received'.padEnd(10)} ${ledger.forwarded.length} forwarded readings, ${ledger.syslog.length} syslog events`;
  const byStatus = [...answers].sort().map(([answer, count]) => `${answer}: ${count}`);
  yield `${'answers'.padEnd(10)} ${byStatus.join(', ')}`;
  for (const [what, { quartersMb, peakMb, levelsOff }] of Object.entries(memory)) {
    let verdict = levelsOff ? 'it levels off' : 'it grows';
    if (seconds * SECOND_MS < MIN_JUDGED_MS) verdict = `not judged in under ${MIN_JUDGED_MS / MINUTE_MS} minutes`;
    const quarters = quartersMb.map((mb) => mb.toFixed(1)).join(', ');
    yield `Memory of ${what}, by quarter: ${quarters} MB; peak ${peakMb.toFixed(1)} MB; ${verdict}`;
  }
  for (const [kind, all] of groupBy(violations, ({ kind }) => kind)) {
    yield `\n${kind.toUpperCase()} (${all.length})`;
    for (const { detail } of all.slice(0, EXAMPLES_PER_KIND)) yield `  ${detail}`;
  }
}
