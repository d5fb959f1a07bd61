import type { CodeBehaviour } from 'sallyport/formats';
import type { Item, Severity } from 'sallyport/plugin';

/** Whether the code came out of a document or a shortcut, or out of another script's encoded string. */
export function isConcealed(item: Item): boolean {
  const family = item.parent?.type.family;
  return item.role === 'code' && (family === 'document' || (family === 'script' && item.name.startsWith('decoded')));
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
