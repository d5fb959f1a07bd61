import { defineEngine, type Item } from 'sallyport/plugin';
import { mailsAround, oneNoteExtensions } from '#formats';
import { isCompiled, isLaunchingShortcut, isProgramExtension, isRunByName } from './programs.js';

const IN_MAIL = { rule: 'program-in-mail', description: 'A program or script came attached to a mail.' };
const IN_NOTE = { rule: 'program-in-onenote', description: 'A program or script is attached to a OneNote page.' };

const SCRIPT_MARKUP = /<hta:application|<job[\s>]|language\s{0,8}=\s{0,8}["']?vbs|ActiveXObject/i;

const isProgram = (item: Item): boolean => isCompiled(item) || isLaunchingShortcut(item) || isRunByName(item);

/** A mailed installer or JAR is reported once, and not again for all that it holds. */
function liesInProgram({ parent }: Item): boolean {
  if (!parent || mailsAround(parent).length === 0) return false;
  return (parent.role === 'member' && isProgram(parent)) || liesInProgram(parent);
}

/** A file in a OneNote page has no name of its own, so its bytes have to tell. */
const isNamelessScript = (item: Item): boolean =>
  item.type.family === 'script' || (item.type.isText && SCRIPT_MARKUP.test(item.text));

function ruleFor(item: Item): typeof IN_MAIL | undefined {
  if (item.type.id === 'onenote' && oneNoteExtensions(item.bytes).some(isProgramExtension)) return IN_NOTE;
  if (item.parent?.type.id === 'onenote' && (isProgram(item) || isNamelessScript(item))) return IN_NOTE;
  return mailsAround(item).length > 0 && isProgram(item) && !liesInProgram(item) ? IN_MAIL : undefined;
}

export default defineEngine({
  contract: 1,
  name: 'attachments',
  version: '1.0.0',
  description: 'Finds programs and scripts that are attached to a mail or a OneNote page.',
  runsPer: 'item',

  accepts: (item) =>
    item.type.id === 'onenote' ||
    (item.role === 'member' && (item.parent?.type.id === 'onenote' || mailsAround(item).length > 0)),

  scan(item, context): void {
    const rule = ruleFor(item);
    if (rule) {
      const details = { type: item.type.id };
      context.report({
        ...rule,
        category: 'malware',
        severity: 'medium',
        basis: 'heuristic',
        details,
        evidence: 'embedded-program',
      });
    }
  },
});
