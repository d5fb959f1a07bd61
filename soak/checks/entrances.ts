import type { Ledger, Passage } from '../ledger.js';
import type { Snapshot } from '../snapshot.js';
import { checkVerdict } from './files.js';
import { exactlyOnce, groupBy, type Violations } from './violation.js';

/** They ask again after a broken connection, and set a time limit at which a scan ends as incomplete. */
const GUARDS = ['hook', 'mcp'];

/** Nothing harmful passed, and history has each verdict. A stream has no name, so scans are counted by their hash. */
export function* checkPassages({ passages }: Ledger, { scans }: Snapshot): Violations {
  const keyOf = ({ origin, sha256 }: { origin: string; sha256: string }): string => `${origin} ${sha256}`;
  const scansByKey = groupBy(scans, keyOf);
  for (const [key, sent] of groupBy(passages, keyOf)) {
    const [first] = sent as [Passage];
    const what = `${first.name} at ${first.origin}`;
    const stored = scansByKey.get(key) ?? [];
    const count = (answer: Passage['answer']): number => sent.filter((it) => it.answer === answer).length;
    const allowed = stored.filter(({ action }) => action === 'Allow').length;
    if (first.isMalicious && count('passed') + allowed > 0) {
      yield { kind: 'wrong verdict', detail: `${what} was allowed` };
    } else if (allowed < count('passed')) {
      yield { kind: 'wrong verdict', detail: `${what} passed with no scan that allows it` };
    } else if (stored.length - allowed < count('stopped')) {
      yield { kind: 'lost', detail: `the scan that stopped ${what} is missing` };
    }
    if (GUARDS.includes(first.origin)) continue;
    for (const scan of stored) yield* checkVerdict(first, scan);
    if (stored.length > sent.length - count('refused')) {
      yield { kind: count('refused') > 0 ? 'stored though refused' : 'duplicated', detail: `the scan of ${what}` };
    }
  }
  // An entrance that stops everything would keep the promises above.
  for (const [origin, sent] of groupBy(passages, ({ origin }) => origin)) {
    if (!sent.some(({ answer }) => answer === 'passed')) yield { kind: 'failed', detail: `nothing passed ${origin}` };
  }
}

/** Each file ends, with its bytes, in `out` or in the quarantine as its scan decided, and in one report. */
export function* checkDrops({ drops, dropFolder, downloads }: Ledger, { scans, transfers }: Snapshot): Violations {
  const delivered = groupBy(dropFolder.delivered, ({ name }) => name);
  const held = groupBy(transfers, ({ name }) => name);
  const scansByName = groupBy(scans, ({ name }) => name);
  const reported = groupBy(dropFolder.reported, String);
  const downloadsById = groupBy(downloads, ({ id }) => id);
  for (const sent of drops) {
    const what = `the dropped file ${sent.name}`;
    const inOut = delivered.get(sent.name) ?? [];
    const inQuarantine = (held.get(sent.name) ?? []).map(({ id }) => downloadsById.get(id)?.[0]);
    const own = scansByName.get(sent.name) ?? [];
    delivered.delete(sent.name);
    yield* exactlyOnce(what, inOut.length + inQuarantine.length);
    yield* exactlyOnce(`the report on ${what}`, reported.get(sent.name)?.length ?? 0);
    yield* exactlyOnce(`the scan of ${what}`, own.length);
    for (const scan of own) yield* checkVerdict(sent, scan);
    if ([...inOut, ...inQuarantine].some((copy) => copy?.sha256 !== sent.sha256)) {
      yield { kind: 'changed', detail: `${what} has other bytes` };
    }
    const misplaced = own[0]?.action === 'Allow' ? inQuarantine : inOut;
    if (misplaced.length > 0) yield { kind: 'wrong verdict', detail: `${what} went the wrong way` };
  }
  for (const name of dropFolder.waiting) yield { kind: 'left over', detail: `the file in/${name}` };
  for (const name of delivered.keys()) yield { kind: 'duplicated', detail: `out/${name} was never dropped` };
}

/** Every Review, Block, alert and audit entry arrived, and nothing that was not committed. Repeats are allowed. */
export function* checkSyslog({ syslog }: Ledger, { scans, alertIds, auditIds }: Snapshot): Violations {
  const stopped = scans.filter(({ action }) => action !== 'Allow');
  const due = new Set([...stopped.map(({ id }) => id), ...alertIds, ...auditIds]);
  const arrived = groupBy(syslog, ({ id }) => id);
  for (const id of due) if (!arrived.has(id)) yield { kind: 'lost', detail: `the syslog event ${id} never arrived` };
  for (const [id, repeats] of arrived) {
    if (!due.has(id)) yield { kind: 'lost', detail: `the syslog event ${id} has no record` };
    // An alert is sent anew each time that it counts up.
    const times = repeats.filter(({ event }) => !event.startsWith('alert.')).map(({ time }) => time);
    if (new Set(times).size > 1) yield { kind: 'changed', detail: `the syslog event ${id} came with another time` };
  }
}
