import { defineEngine, type Finding } from 'sallyport/plugin';
import { CapabilityFinder, type Match } from './capability-finder.js';
import { PATTERNS, type Pattern } from './patterns.js';
import { readUnixProgram, readWindowsProgram } from './program.js';
import { ANY_SYSTEM } from './rules/any-system.js';
import { UNIX } from './rules/unix.js';
import { WINDOWS_INTRUSION } from './rules/windows-intrusion.js';
import { WINDOWS_OBJECTIVES } from './rules/windows-objectives.js';

function capabilityFinding({ capability: { id, reason, attack, tactic, severity, evidence }, terms }: Match): Finding {
  return {
    rule: id,
    category: 'capability',
    severity,
    basis: 'heuristic',
    evidence,
    description: `The program is able to ${reason} (ATT&CK ${attack.join(', ')})`,
    details: { attack, tactic, terms },
  };
}

function patternFinding({ id, reason, attack, category, severity }: Pattern): Finding {
  const description = `${reason} (ATT&CK ${attack.join(', ')})`;
  return { rule: id, category, severity, basis: 'heuristic', description, details: { attack } };
}

export default defineEngine({
  contract: 1,
  name: 'behaviour',
  version: '1.0.0',
  description: 'Infers what a PE or ELF program is able to do from its imports and strings. It never runs the program',
  technique: 'behaviour',
  setup: () => ({
    windows: new CapabilityFinder([...WINDOWS_INTRUSION, ...WINDOWS_OBJECTIVES, ...ANY_SYSTEM]),
    unix: new CapabilityFinder([...UNIX, ...ANY_SYSTEM]),
  }),
  // No loader runs a program that lacks its signature.
  accepts: ({ type, proposedBy }) => (type.id === 'pe' || type.id === 'elf') && proposedBy === 'bytes',

  scan(item, context) {
    const { windows, unix } = context.state;
    const matches = item.type.id === 'pe' ? windows.find(readWindowsProgram(item)) : unix.find(readUnixProgram(item));
    for (const match of matches) {
      if (match.capability.severity !== 'info' || item.depth === 0) context.report(capabilityFinding(match));
    }
    const found = matches.map(({ capability }) => capability);
    for (const pattern of PATTERNS) {
      if (pattern.applies(found, item.bytes.length)) context.report(patternFinding(pattern));
    }
  },
});
