// Finds the items of a scan whose type its profile denies.
import type { DeniedItem } from '../base/scan-report.js';
import type { FileFamily, FileType } from '../formats/file-type/file-type.js';
import { type NamedTypes, typesNamedBy } from '../formats/file-type/type-names.js';
import { extensionOf } from '../formats/file-type/types.js';
import type { OfficeTrait } from '../formats/office/office-document.js';
import { parseOffice } from '../formats/office/parse-office.js';
import type { Child } from '../plugin/index.js';
import type { WalkItem } from './item.js';

const MAX_ITEMS = 100;
const PACKAGES = new Set(['docx', 'xlsx', 'pptx', 'odf']);
const MACRO_TRAITS: readonly OfficeTrait[] = [
  'macro-sheet',
  'simple-macro-sheet',
  'auto-exec-macro',
  'compiled-only-macros',
];

const OPENERS_BY_FAMILY: Partial<Record<FileFamily, readonly string[]>> = {
  archive: ['archives'],
  mail: ['mail'],
  document: ['office'],
};
const OPENERS_BY_TYPE: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries([...PACKAGES].map((id) => [id, ['archives', 'office']])),
  pdf: ['pdf'],
  epub: ['archives'],
  lnk: ['shortcut'],
  msg: ['office'],
  msi: ['office'],
};

/** The built-in engines that open a type. */
const openersOf = ({ id, family }: FileType): readonly string[] =>
  OPENERS_BY_TYPE[id] ?? OPENERS_BY_FAMILY[family] ?? [];

const isInPackage = ({ parent }: WalkItem): boolean => PACKAGES.has(parent?.type.id ?? '');

/** A page's scripts, a message's body and the XML of a document are part of those, and no files of their own. */
function isFile(item: WalkItem): boolean {
  if (!item.type.isText) return true;
  if (item.role === 'text' || item.role === 'code' || item.origin === 'body') return false;
  return !(isInPackage(item) && /\.(?:xml|rels|vml|rdf)$|^mimetype$/i.test(item.name));
}

function holdsMacros(item: WalkItem): boolean {
  if (item.role === 'text' || item.role === 'code') return false;
  if (item.parent?.type.id === 'odf' && /^Scripts\/./i.test(item.name)) return true;
  const document = item.parse(parseOffice);
  if (!document) return false;
  // Every sheet has a module, which is mostly empty.
  return (
    document.modules.some(({ source }) => /^(?!Attribute VB_)[ \t]*\S/m.test(source)) ||
    document.links.some(({ kind }) => kind === 'macro-sheet') ||
    MACRO_TRAITS.some((trait) => document.traits.has(trait))
  );
}

const isAmong = ({ types }: NamedTypes, { type }: WalkItem): boolean => types.some(({ id }) => id === type.id);

export class DeniedTypes {
  readonly #named: readonly NamedTypes[];
  readonly #disabledEngines: readonly string[];
  readonly #found = new Map<string, DeniedItem>();

  constructor(entries: readonly string[], disabledEngines: readonly string[]) {
    this.#named = entries.flatMap(typesNamedBy);
    this.#disabledEngines = disabledEngines;
  }

  get found(): DeniedItem[] {
    return [...this.#found.values()];
  }

  /** Tests every reading that is more than a name's claim. Returns why the item cannot be searched, if it cannot. */
  inspect(item: WalkItem): string | undefined {
    const readings = item.readings.filter(({ isTentative }) => !isTentative);
    for (const reading of readings) this.#test(reading);
    const openers = readings.flatMap(({ type }) => openersOf(type));
    const missing = openers.find((name) => this.#disabledEngines.includes(name));
    return missing && `it was not searched for denied types, since the engine ${missing} is disabled`;
  }

  /** A reading that yields a member has turned out to be right. */
  opened(reading: WalkItem, { origin }: Child): void {
    if (reading.isTentative && origin !== 'appended') this.#test(reading);
  }

  #test(item: WalkItem): void {
    for (const named of this.#named) {
      if (named.onlyMacros) {
        const isInScope = isAmong(named, item) || (item.parent !== undefined && isAmong(named, item.parent));
        if (isInScope && holdsMacros(item)) this.#add(item, 'macros');
      } else if (isAmong(named, item) && isFile(item)) {
        const { onlyExtension } = named;
        // A program is one under any name.
        const isMeant = !onlyExtension || item.type.family === 'executable' || extensionOf(item.name) === onlyExtension;
        if (isMeant) this.#add(item, onlyExtension ?? item.type.id);
      }
    }
  }

  #add({ place }: WalkItem, type: string): void {
    if (this.#found.size > MAX_ITEMS) return;
    // The last is pinned on the submitted content, where no allowed member can hide it.
    const isLast = this.#found.size === MAX_ITEMS;
    const key = `${place.path}\n${place.lineage.at(-1)}`;
    if (this.#found.has(key)) return;
    this.#found.set(key, { path: place.path, lineage: isLast ? place.lineage.slice(0, 1) : place.lineage, type });
  }
}
