// The file types that an entry of a profile's `allowedTypes` or `deniedTypes` stands for, however it was typed.
import type { FileType } from './file-type.js';
import { FILE_TYPES, type TypeId, typesOfExtension, typesOfMediaType } from './types.js';

const ODF = 'application/vnd.oasis.opendocument';
const OOXML = 'application/vnd.openxmlformats-officedocument';

/** Media types from browsers and from `file --mime-type`, beyond those that add a reading. */
const FURTHER_MEDIA_TYPES: Partial<Record<TypeId, string>> = {
  pe: 'application/x-dosexec application/x-msdos-program application/x-ms-dos-executable application/exe',
  elf: 'application/x-executable application/x-pie-executable application/x-sharedlib',
  gzip: 'application/x-gzip',
  rar: 'application/x-rar application/x-rar-compressed',
  jar: 'application/x-java-archive',
  pdf: 'application/x-pdf',
  docx: `${OOXML}.wordprocessingml.template`,
  xlsx: `${OOXML}.spreadsheetml.template`,
  pptx: `${OOXML}.presentationml.slideshow ${OOXML}.presentationml.template`,
  odf: `${ODF}.spreadsheet ${ODF}.presentation ${ODF}.graphics`,
  jpeg: 'image/jpg image/pjpeg',
  bmp: 'image/x-ms-bmp',
  ico: 'image/x-icon',
  heic: 'image/heif',
  mp4: 'video/quicktime video/3gpp audio/mp4 audio/x-m4a',
  mkv: 'video/webm audio/webm',
  wav: 'audio/x-wav audio/wave',
  mp3: 'audio/mp3',
  ogg: 'video/ogg application/ogg audio/opus',
  font: 'font/ttf font/otf font/woff font/woff2',
  yaml: 'text/yaml application/x-yaml',
  csv: 'text/tab-separated-values',
};

/** Office formats that differ from their plain twins only in holding macros. */
const MACRO_ENABLED: Readonly<Record<string, string>> = {
  'application/vnd.ms-word.document.macroenabled.12': 'docm',
  'application/vnd.ms-excel.sheet.macroenabled.12': 'xlsm',
  'application/vnd.ms-powerpoint.presentation.macroenabled.12': 'pptm',
};
const MACRO_EXTENSION = /^(?:do[ct]|xl[sta]|pp[tsa]|pot|sld)m$/;
/** Many formats are one of these inside, and only their extension says which. */
const CARRIERS = new Set(['zip', 'xml', 'json', 'ole']);

/** What one name stands for. */
export interface NamedTypes {
  readonly types: readonly FileType[];
  /** Set when the name means only the macros in these types, as `macros` and `docm` do. */
  readonly onlyMacros?: boolean;
  /** Set when the name means only those files of these types that have this extension, as `hta` and `msix` do. */
  readonly onlyExtension?: string;
}

function typesOfName(name: string): NamedTypes {
  if (/^\*(?:[./]\*)?$/.test(name)) return { types: FILE_TYPES };
  if (/^macros?$/.test(name)) return { types: FILE_TYPES, onlyMacros: true };
  if (name.endsWith('/*')) return { types: FILE_TYPES.filter(({ mime }) => mime.startsWith(name.slice(0, -1))) };
  const word = MACRO_ENABLED[name] ?? (name.includes('/') ? name : name.slice(name.lastIndexOf('.') + 1));
  const byId = FILE_TYPES.filter(
    ({ id, mime }) => id === word || mime === word || FURTHER_MEDIA_TYPES[id as TypeId]?.split(' ').includes(word),
  );
  const byExtension = typesOfExtension(word);
  const types = [...new Set([...byId, ...typesOfMediaType(word), ...byExtension])];
  if (types.length === 0) return { types: FILE_TYPES.filter(({ family }) => [family, `${family}s`].includes(name)) };
  const isVariety = word === 'hta' || (byId.length === 0 && byExtension.some(({ id }) => CARRIERS.has(id)));
  return { types, onlyMacros: MACRO_EXTENSION.test(word), onlyExtension: isVariety ? word : undefined };
}

/** An entry may be a pasted list, and a media type may have parameters. */
const namesIn = (entry: string): string[] => entry.replace(/;\s*[\w-]+=[^\s,;]*/g, '').match(/[^\s,;|"']+/g) ?? [entry];

/** Every scan asks, and profiles are few. */
const known = new Map<string, readonly NamedTypes[]>();
const MAX_KNOWN = 10_000;

/** A name that is not known stands for no type. */
export function typesNamedBy(entry: string): readonly NamedTypes[] {
  if (known.size >= MAX_KNOWN) known.clear();
  const named = known.get(entry) ?? namesIn(entry.toLowerCase()).map(typesOfName);
  known.set(entry, named);
  return named;
}

export const unknownNameIn = (entry: string): string | undefined =>
  namesIn(entry).find((name) => typesOfName(name.toLowerCase()).types.length === 0);

export const namesMacros = (entry: string): boolean => namesIn(entry).some((name) => /^macros?$/i.test(name));

/** Whether a profile's `allowedTypes` admits a type. An empty list admits all. */
export function isTypeAllowed({ id }: Pick<FileType, 'id'>, allowedTypes?: readonly string[]): boolean {
  if (!allowedTypes?.length) return true;
  const admits = (entry: string): boolean =>
    !namesMacros(entry) && typesNamedBy(entry).some(({ types }) => types.some((type) => type.id === id));
  return allowedTypes.some(admits);
}
