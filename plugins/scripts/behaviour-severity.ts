import type { Item, Severity } from 'sallyport/plugin';
import type { CodeBehaviour } from '#detection';
import { isScript } from './languages.js';

/** Whether the code came out of a document or a shortcut, or out of another script's encoded string. */
export function isConcealed({ role, origin, parent }: Item): boolean {
  if (role !== 'code' || !parent) return false;
  return parent.type.family === 'document' || (origin === 'decoded' && parent.readings.some(isScript));
}

/** The ways in which honest installers run a download. */
const INSTALLER_IDIOMS = new Set([
  'download-piped-to-shell',
  'download-substituted-into-shell',
  'download-then-execute',
  'powershell-pipes-download',
  'windows-download-then-execute',
]);
const THIS_MACHINE = /^(?:localhost|127\.[\d.]+)$/;

function severityOfDownload({ id, origin }: CodeBehaviour): Severity {
  if (origin?.kind === 'installer' || THIS_MACHINE.test(origin?.host ?? '')) return 'low';
  if (origin?.kind === 'anonymous') return 'high';
  return INSTALLER_IDIOMS.has(id) ? 'low' : 'medium';
}

/** How much a dangerous pattern weighs in a script. Installers download and run things all day; macros do not. */
export function severityOf(behaviour: CodeBehaviour, concealed: boolean): Severity {
  if (concealed) return 'high';
  switch (behaviour.evidence) {
    case 'download-and-run':
      return severityOfDownload(behaviour);
    case 'decode-and-evaluate':
    case 'mass-deletion':
    case 'fork-bomb':
      return 'medium';
    default:
      return 'high';
  }
}
