// The files that hold an item, under ClamAV's names for their types.
import type { Content } from 'sallyport/formats';
import type { Item } from 'sallyport/plugin';
import { parseZip } from '#formats';
import { type ClamType, clamTypeOf, laterTypeOf } from './file-type.js';

/** Types that have no magic number at their start. */
const BY_TYPE_ID: Readonly<Record<string, ClamType>> = { iso: 'ISO9660', dmg: 'DMG', tar: 'OLD_TAR' };
const OOXML_FOLDERS = new Map([
  ['word/', 'OOXML_WORD'],
  ['xl/', 'OOXML_XL'],
  ['ppt/', 'OOXML_PPT'],
]);
const INSTALLER_MARKS = new Map([
  ['NullsoftInst', 'NULSFT'],
  ['AU3!EA0', 'AUTOIT'],
]);

function ooxmlTypeOf(content: Content): ClamType | undefined {
  for (const { name } of content.parse(parseZip).entries) {
    const type = OOXML_FOLDERS.get(name.slice(0, name.indexOf('/') + 1));
    if (type) return type;
  }
  return undefined;
}

function parseContainerType(content: Content): ClamType {
  const { bytes } = content;
  const type = clamTypeOf(bytes);
  if (type === 'ZIP') return ooxmlTypeOf(content) ?? type;
  if (type === 'MSEXE') return [...INSTALLER_MARKS].find(([mark]) => bytes.includes(mark))?.[1] ?? type;
  if (type === 'POSIX_TAR') return type;
  return BY_TYPE_ID[content.type.id] ?? laterTypeOf(bytes, type) ?? type;
}

/** The CL_TYPE name that the item has as the container of others. */
export const containerTypeOf = (item: Item): string => `CL_TYPE_${item.parse(parseContainerType)}`;

/** CL_TYPE names, innermost first. Empty for what was submitted, which alone `Container:CL_TYPE_ANY` matches. */
export function containersOf({ parent }: Item): readonly string[] {
  if (!parent) return [];
  // To clamscan a mailbox is one mail, and a script is no file.
  const isSkipped = parent.role === 'code' || parent.parent?.type.id === 'mbox';
  return isSkipped ? containersOf(parent) : [containerTypeOf(parent), ...containersOf(parent)];
}
