import type { FileType } from 'sallyport/formats';
import { extensionOf, GENERIC_EXTENSIONS, typesOfExtension } from '#formats';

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
  readonly cameByMail: boolean;
}

export function describeName(fullName: string, type: FileType, container?: FileType, cameByMail = false): NameFacts {
  const path = fullName.replaceAll('\\', '/');
  const name = path.slice(path.lastIndexOf('/') + 1);
  const extension = extensionOf(name);
  const stem = extension === '' ? name : name.slice(0, name.toLowerCase().lastIndexOf(`.${extension}`));
  return {
    path,
    name,
    stem,
    extension,
    type,
    claimed: GENERIC_EXTENSIONS.has(extension) ? [] : typesOfExtension(extension),
    container,
    cameByMail,
  };
}
