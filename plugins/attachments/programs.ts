// Whether a file is a program or a script to the person who opens it.
import { parseShortcut } from 'sallyport/formats';
import type { Item } from 'sallyport/plugin';
import { extensionOf, isArchive, typesOfExtension } from '#formats';

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

/** Windows runs these by their names, whatever they hold. */
const RUN_BY_NAME =
  setOf(`exe scr pif cpl xll msi msp msc bat cmd ps1 psm1 vbs vbe js jse wsf wsh wsc sct hta chm jar jnlp
  appx appxbundle msix msixbundle diagcab gadget vsto pyz pyzw pyc scpt applescript`);
/** These also end the names of sites, as in `Offer from shop.pl`, so they count for a text only. */
const SCRIPT_NAMES = setOf('sh bash zsh ksh csh command py pyw pl rb php');
const PACKAGES = setOf('jar apk msi chm deb rpm');
/** The first line of a mail, in the forms that are a syntax error in a script. JScript has three words with an `@`. */
const MAIL_START =
  /^(?:\w{1,32}(?:-\w{1,32}){1,8}:|received: (?:from|by) \w|\w{1,32}:[\w .,<+-]{0,200}\w@(?!(?:cc_on|if|set)\b))/i;

export function isProgramExtension(extension: string): boolean {
  return RUN_BY_NAME.has(extension) || SCRIPT_NAMES.has(extension);
}

/** Its bytes say so, under any name. */
export function isCompiled({ readings }: Item): boolean {
  return readings.some(
    ({ type, proposedBy }) => proposedBy === 'bytes' && (type.family === 'executable' || PACKAGES.has(type.id)),
  );
}

/** A shortcut to a document or a folder, which people attach by mistake, starts nothing. */
export function isLaunchingShortcut(item: Item): boolean {
  if (item.type.id !== 'lnk') return false;
  const { target, arguments: written } = item.parse(parseShortcut);
  return written.trim() !== '' || isProgramExtension(extensionOf(target)) || /^%comspec%$/i.test(target);
}

/** An attachment or a member of an archive. Elsewhere, as in a page or an e-book, nobody opens it by its name. */
function isSavedAsFile({ origin, parent }: Item): boolean {
  if (origin !== undefined) return origin === 'attachment';
  return parent !== undefined && isArchive(parent.type) && extensionOf(parent.name) !== 'epub';
}

export function isRunByName(item: Item): boolean {
  const { name, bytes, type } = item;
  if (!isSavedAsFile(item) || bytes.length === 0) return false;
  const extension = extensionOf(name.trimEnd());
  // A forwarded mail is named after its subject, such as `Bug in Node.js`.
  if (extension === 'js' || SCRIPT_NAMES.has(extension))
    return (extension === 'js' || type.isText) && !MAIL_START.test(item.text);
  if (RUN_BY_NAME.has(extension)) return true;
  // Code in `notes.txt` is opened in an editor.
  if (type.family !== 'script' || typesOfExtension(extension).length > 0) return false;
  return bytes.toString('latin1', 0, 2) === '#!';
}
