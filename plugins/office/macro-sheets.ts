import { createContent, type OfficeDocument, parseOffice } from 'sallyport/formats';
import type { Item, ScanContext } from 'sallyport/plugin';
import { isArchive, unpackArchive } from '#formats';

const USUAL_TARGET = /^(?:\/xl\/)?(macrosheets\/\w+\.xml)$/i;

/**
 * Whether a part's relationships name a macro sheet that is not known to be simple. A binary or disguised sheet does not
 * show what it is when it is scanned by itself, so it is looked up in the package.
 */
export async function namesUnreadMacroSheet(part: OfficeDocument, item: Item, context: ScanContext): Promise<boolean> {
  const links = part.links.filter(({ kind }) => kind === 'macro-sheet');
  if (links.length === 0) return false;
  const unseen = new Set(links.map(({ target }) => USUAL_TARGET.exec(target)?.[1]?.toLowerCase()));
  if (!item.parent || !isArchive(item.parent.type)) return true;
  for await (const member of unpackArchive(item.parent, context)) {
    if (member.kind !== 'member' || context.timeIsUp) return true;
    const path = /macrosheets\/[^/]{1,256}$/.exec(member.name.toLowerCase().replaceAll('\\', '/'))?.[0];
    if (path === undefined) continue;
    if (!parseOffice(createContent(member.bytes, path))?.traits.has('simple-macro-sheet')) return true;
    unseen.delete(path);
  }
  return unseen.size > 0;
}
