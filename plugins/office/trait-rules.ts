import type { OfficeTrait } from '#formats';
import type { Verdict } from './rule.js';

/** A trait is a finding by itself. Encryption is none: it makes the scan incomplete. */
export const TRAIT_RULES: Readonly<Record<Exclude<OfficeTrait, 'encrypted'>, Verdict>> = {
  'macro-sheet': {
    id: 'excel4-macro-sheet',
    description: 'The workbook has an Excel 4 macro sheet.',
    severity: 'medium',
    evidence: 'macro-auto-run',
  },
  'simple-macro-sheet': {
    id: 'excel4-macro-sheet',
    description: 'The workbook has an Excel 4 macro sheet that only shows messages and moves about the workbook.',
    severity: 'low',
    evidence: 'macro-auto-run',
  },
  'auto-open-name': {
    id: 'excel4-auto-run',
    description: 'The workbook names a macro to run when it is opened or closed.',
    severity: 'low',
    evidence: 'macro-auto-run',
  },
  'indirect-auto-open-name': {
    id: 'excel4-auto-run',
    description: 'The workbook names a macro to run when it is opened or closed, which may be hidden or lie elsewhere.',
    severity: 'medium',
    evidence: 'macro-auto-run',
  },
  'auto-exec-macro': {
    id: 'access-auto-run',
    description: 'The database has an AutoExec macro, which runs when it is opened.',
    severity: 'medium',
    evidence: 'macro-auto-run',
  },
  'compiled-only-macros': {
    id: 'macro-source-removed',
    description: 'The compiled macros run by themselves and start programs, and their source has been removed.',
    severity: 'high',
    evidence: 'macro-auto-run',
  },
  'self-updating-object': {
    id: 'self-updating-object',
    description: 'An embedded object loads as soon as the document opens.',
    severity: 'medium',
  },
  'equation-overflow': {
    id: 'equation-overflow',
    description: "An equation's font name overflows the Equation Editor's buffer (CVE-2017-11882).",
    severity: 'high',
  },
};

export const EMBEDDED_PROGRAM: Verdict = {
  id: 'embedded-program',
  description: 'A program or script is embedded in the document, to be run with a click.',
  severity: 'medium',
};
