import type { CodeBehaviour } from 'sallyport/formats';
import type { Item, Severity } from 'sallyport/plugin';

/** Whether the code came out of a document or a shortcut, or out of another script's encoded string. */
export function isConcealed(item: Item): boolean {
  const family = item.parent?.type.family;
  return item.role === 'code' && (family === 'document' || (family === 'script' && item.name.startsWith('decoded')));
}

/** How much a dangerous pattern weighs in a script. Installers download and run things all day; macros do not. */
export function severityOf({ evidence, origin }: CodeBehaviour, concealed: boolean): Severity {
  if (concealed) return 'high';
  switch (evidence) {
    case 'download-and-run':
      return origin?.kind === 'anonymous' ? 'high' : 'low';
    case 'decode-and-evaluate':
    case 'mass-deletion':
    case 'fork-bomb':
      return 'medium';
    default:
      return 'high';
  }
}
