import { extensionOf, FILE_TYPES, type FileType } from 'sallyport/formats';

export interface NameFacts {
  /** With forward slashes. */
  readonly path: string;
  /** The path's last part. */
  readonly name: string;
  /** The name without its extension. */
  readonly stem: string;
  readonly extension: string;
  readonly type: FileType;
  /** The types that the extension is used for. */
  readonly claimed: readonly FileType[];
  readonly container: FileType | undefined;
}

/** Used for anything at all. */
const GENERIC_EXTENSIONS = new Set('a o ai bin dat db img lib com hdr pkg pub pot dot one msg z ax rels'.split(' '));

const TYPES_BY_EXTENSION = new Map<string, FileType[]>();
for (const type of FILE_TYPES) {
  for (const extension of type.extensions.filter((each) => !GENERIC_EXTENSIONS.has(each))) {
    TYPES_BY_EXTENSION.set(extension, [...(TYPES_BY_EXTENSION.get(extension) ?? []), type]);
  }
}

export function describeName(fullName: string, type: FileType, container?: FileType): NameFacts {
  const path = fullName.replaceAll('\\', '/');
  const name = path.slice(path.lastIndexOf('/') + 1);
  const extension = extensionOf(name);
  const stem = extension === '' ? name : name.slice(0, name.toLowerCase().lastIndexOf(`.${extension}`));
  return { path, name, stem, extension, type, claimed: TYPES_BY_EXTENSION.get(extension) ?? [], container };
}
