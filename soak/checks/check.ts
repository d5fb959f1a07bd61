// Holds what the clients were told against what the data directory has.
import type { Ledger } from '../ledger.js';
import type { Snapshot } from '../snapshot.js';
import { checkDrops, checkPassages, checkSyslog } from './entrances.js';
import { checkScans, checkTransfers } from './files.js';
import { checkDeliveries, checkMessages, checkState } from './messages.js';
import { checkAlarms, checkCommands, checkForwarding } from './plant.js';
import { checkEffects, checkRuns } from './runs.js';
import type { Violation, Violations } from './violation.js';

function* checkOrder({ surprises }: Ledger, { tallies, leftovers, damage }: Snapshot): Violations {
  for (const detail of surprises) yield { kind: 'surprise', detail };
  for (const detail of leftovers) yield { kind: 'left over', detail };
  for (const detail of damage) yield { kind: 'damaged', detail };
  for (const { what, counted, actual } of tallies) {
    if (counted !== actual) yield { kind: 'miscounted', detail: `${what}: ${counted}, for ${actual} records` };
  }
}

const CHECKS = [
  checkOrder,
  checkScans,
  checkTransfers,
  checkMessages,
  checkState,
  checkDeliveries,
  checkRuns,
  checkEffects,
  checkPassages,
  checkDrops,
  checkSyslog,
  checkForwarding,
  checkAlarms,
  checkCommands,
];

export const check = (ledger: Ledger, snapshot: Snapshot): Violation[] =>
  CHECKS.flatMap((one) => [...one(ledger, snapshot)]);
