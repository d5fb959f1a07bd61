// A go.sum keeps versions that are no longer used, also higher ones after a downgrade. Its go.mod says which are.
import { decodeText } from 'sallyport/formats';
import type { Item, ScanContext } from 'sallyport/plugin';
import { isArchive, unpackArchive } from '#formats';
import type { Match } from './match.js';

type Budget = Pick<ScanContext, 'maxChildBytes' | 'timeIsUp'>;

const MAX_GO_MOD_BYTES = 16 * 1024 * 1024;
/** Since Go 1.17, go.mod lists every module that is built. */
const COMPLETE_GO_MOD = /^go 1\.(1[7-9]|[2-9]\d)/m;

/** So that an archive of many modules is opened once more, and not once for each. */
const goModsByArchive = new WeakMap<Item, Promise<Map<string, Buffer>>>();

async function readGoMods(archive: Item, budget: Budget): Promise<Map<string, Buffer>> {
  const goMods = new Map<string, Buffer>();
  let bytesLeft = MAX_GO_MOD_BYTES;
  for await (const part of unpackArchive(archive, budget)) {
    if (part.kind === 'oversize' || budget.timeIsUp) break;
    if (part.kind !== 'member' || !part.name.endsWith('go.mod') || part.bytes.length > bytesLeft) continue;
    bytesLeft -= part.bytes.length;
    goMods.set(part.name, part.bytes);
  }
  return goMods;
}

/** Drops the matches in a go.sum on which the go.mod beside it has the say. That file gets findings of its own. */
export async function withoutSuperseded(
  item: Item,
  matches: readonly Match[],
  budget: Budget,
): Promise<readonly Match[]> {
  const { name, parent } = item;
  if (matches.length === 0 || !/(^|\/)go\.sum$/.test(name) || !parent || !isArchive(parent.type)) return matches;
  if (!goModsByArchive.has(parent)) goModsByArchive.set(parent, readGoMods(parent, budget));
  const bytes = (await goModsByArchive.get(parent))?.get(name.replace(/sum$/, 'mod'));
  const goMod = bytes ? decodeText(bytes).replace(/\/\/.*/g, '') : '';
  const named = new Set(goMod.split(/[\s"]+/));
  const isComplete = COMPLETE_GO_MOD.test(goMod);
  return matches.filter(({ component }) => component.ecosystem !== 'Go' || !(isComplete || named.has(component.name)));
}
