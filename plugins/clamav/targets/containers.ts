// The files that hold an item, under ClamAV's names for their types.
import type { Content } from 'sallyport/formats';
import type { Item } from 'sallyport/plugin';
import { type ClamType, clamTypeOf } from './file-type.js';

const BY_TYPE_ID: Readonly<Record<string, ClamType>> = {
  docx: 'OOXML_WORD',
  xlsx: 'OOXML_XL',
  pptx: 'OOXML_PPT',
  iso: 'ISO9660',
  dmg: 'DMG',
  lha: 'LHA_LZH',
};

function parseContainerType({ bytes, type }: Content): string {
  return `CL_TYPE_${BY_TYPE_ID[type.id] ?? clamTypeOf(bytes)}`;
}

/** The CL_TYPE name that the item has as the container of others. */
export const containerTypeOf = (item: Item): string => item.parse(parseContainerType);

/** CL_TYPE names, innermost first. Empty for what was submitted, which alone `Container:CL_TYPE_ANY` matches. */
export function containersOf({ parent }: Item): readonly string[] {
  return parent ? [containerTypeOf(parent), ...containersOf(parent)] : [];
}
