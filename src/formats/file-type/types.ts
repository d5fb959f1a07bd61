// Every type that detection can name. Ids are public: profiles and engines refer to them.
import type { FileFamily, FileType } from './file-type.js';

type Row = readonly [family: FileFamily, mime: string, extensions: string];

const OOXML = 'application/vnd.openxmlformats-officedocument';

const BINARY_ROWS = {
  pe: [
    'executable',
    'application/vnd.microsoft.portable-executable',
    'exe dll sys scr ocx cpl drv efi com mui pyd node winmd ax acm xll',
  ],
  dos: ['executable', 'application/x-dosexec', 'exe com dll drv fon vxd'],
  elf: ['executable', 'application/x-elf', 'so o ko elf bin node'],
  macho: ['executable', 'application/x-mach-binary', 'dylib bundle o so node'],
  class: ['executable', 'application/java-vm', 'class'],
  dex: ['executable', 'application/vnd.android.dex', 'dex odex'],
  wasm: ['data', 'application/wasm', 'wasm'],

  zip: ['archive', 'application/zip', 'zip zipx whl egg nupkg vsix xpi crx ipa appx msix kmz cbz xps vsdx npz'],
  jar: ['archive', 'application/java-archive', 'jar war ear aar hpi jpi'],
  apk: ['archive', 'application/vnd.android.package-archive', 'apk aab'],
  tar: ['archive', 'application/x-tar', 'tar ova gem'],
  gzip: ['archive', 'application/gzip', 'gz tgz gzip svgz emz wmz crate'],
  bzip2: ['archive', 'application/x-bzip2', 'bz2 tbz tbz2'],
  xz: ['archive', 'application/x-xz', 'xz txz'],
  lzma: ['archive', 'application/x-lzma', 'lzma tlz'],
  zstd: ['archive', 'application/zstd', 'zst tzst'],
  compress: ['archive', 'application/x-compress', 'z taz'],
  lz4: ['archive', 'application/x-lz4', 'lz4'],
  lzip: ['archive', 'application/x-lzip', 'lz'],
  lzop: ['archive', 'application/x-lzop', 'lzo'],
  szdd: ['archive', 'application/x-ms-compress-szdd', 'ex_ dl_ szdd'],
  '7z': ['archive', 'application/x-7z-compressed', '7z'],
  rar: ['archive', 'application/vnd.rar', 'rar cbr'],
  cab: ['archive', 'application/vnd.ms-cab-compressed', 'cab msu'],
  installshield: ['archive', 'application/x-installshield', 'cab hdr'],
  arj: ['archive', 'application/x-arj', 'arj'],
  lha: ['archive', 'application/x-lzh-compressed', 'lzh lha'],
  ace: ['archive', 'application/x-ace-compressed', 'ace'],
  cpio: ['archive', 'application/x-cpio', 'cpio'],
  ar: ['archive', 'application/x-archive', 'a ar lib rlib'],
  deb: ['archive', 'application/vnd.debian.binary-package', 'deb udeb ipk'],
  rpm: ['archive', 'application/x-rpm', 'rpm'],
  xar: ['archive', 'application/x-xar', 'xar pkg xip'],
  sis: ['archive', 'application/vnd.symbian.install', 'sis sisx'],
  iso: ['archive', 'application/x-iso9660-image', 'iso img udf'],
  wim: ['archive', 'application/x-ms-wim', 'wim esd'],
  dmg: ['archive', 'application/x-apple-diskimage', 'dmg'],
  squashfs: ['archive', 'application/vnd.squashfs', 'squashfs sqsh snap'],
  'disk-image': ['archive', 'application/x-raw-disk-image', 'img vhd vhdx vmdk qcow2 vdi'],
  chm: ['archive', 'application/vnd.ms-htmlhelp', 'chm chi'],
  pkcs7: ['archive', 'application/pkcs7-mime', 'p7m'],
  msi: ['archive', 'application/x-msi', 'msi msp mst msm'],

  pdf: ['document', 'application/pdf', 'pdf ai'],
  docx: ['document', `${OOXML}.wordprocessingml.document`, 'docx docm dotx dotm'],
  xlsx: ['document', `${OOXML}.spreadsheetml.sheet`, 'xlsx xlsm xlsb xltx xltm xlam'],
  pptx: ['document', `${OOXML}.presentationml.presentation`, 'pptx pptm ppsx ppsm potx potm ppam sldx sldm'],
  odf: ['document', 'application/vnd.oasis.opendocument.text', 'odt ods odp odg odf odb odm ott ots otp otg'],
  epub: ['document', 'application/epub+zip', 'epub'],
  doc: ['document', 'application/msword', 'doc dot'],
  xls: ['document', 'application/vnd.ms-excel', 'xls xlt xla'],
  ppt: ['document', 'application/vnd.ms-powerpoint', 'ppt pps pot ppa'],
  mdb: ['document', 'application/vnd.ms-access', 'mdb accdb mde accde mda accda accdr mdw'],
  ole: ['document', 'application/x-ole-storage', 'ole bin pub vsd mpp'],
  onenote: ['document', 'application/onenote', 'one'],
  lnk: ['document', 'application/x-ms-shortcut', 'lnk'],
  msg: ['mail', 'application/vnd.ms-outlook', 'msg oft'],
  tnef: ['mail', 'application/vnd.ms-tnef', 'tnef dat'],
  pst: ['mail', 'application/vnd.ms-outlook-pst', 'pst ost'],

  png: ['image', 'image/png', 'png apng'],
  jpeg: ['image', 'image/jpeg', 'jpg jpeg jpe jfif'],
  gif: ['image', 'image/gif', 'gif'],
  webp: ['image', 'image/webp', 'webp'],
  bmp: ['image', 'image/bmp', 'bmp dib'],
  tiff: ['image', 'image/tiff', 'tif tiff dng nef cr2 arw'],
  ico: ['image', 'image/vnd.microsoft.icon', 'ico cur'],
  heic: ['image', 'image/heic', 'heic heif'],
  avif: ['image', 'image/avif', 'avif'],
  psd: ['image', 'image/vnd.adobe.photoshop', 'psd psb'],
  mp4: ['media', 'video/mp4', 'mp4 m4a m4v m4b mov 3gp'],
  mkv: ['media', 'video/x-matroska', 'mkv mka webm'],
  avi: ['media', 'video/x-msvideo', 'avi'],
  wav: ['media', 'audio/wav', 'wav'],
  mp3: ['media', 'audio/mpeg', 'mp3'],
  ogg: ['media', 'audio/ogg', 'ogg oga ogv opus'],
  flac: ['media', 'audio/flac', 'flac'],
  font: ['data', 'font/sfnt', 'ttf otf ttc woff woff2'],
  sqlite: ['data', 'application/vnd.sqlite3', 'sqlite sqlite3 db'],
  empty: ['data', 'application/x-empty', ''],
  binary: ['data', 'application/octet-stream', ''],
} as const satisfies Record<string, Row>;

const TEXT_ROWS = {
  javascript: ['script', 'text/javascript', 'js mjs cjs jse'],
  powershell: ['script', 'text/x-powershell', 'ps1 psm1 psd1'],
  shell: ['script', 'text/x-shellscript', 'sh bash zsh ksh csh command'],
  batch: ['script', 'text/x-msdos-batch', 'bat cmd'],
  vbscript: ['script', 'text/vbscript', 'vbs vbe'],
  vba: ['script', 'text/x-vba', 'vba bas'],
  python: ['script', 'text/x-python', 'py pyw'],
  php: ['script', 'text/x-php', 'php phtml php3 php4 php5 php7 phar'],
  perl: ['script', 'text/x-perl', 'pl pm'],
  ruby: ['script', 'text/x-ruby', 'rb'],
  asp: ['script', 'text/x-asp', 'asp aspx ashx asmx'],
  jsp: ['script', 'text/x-jsp', 'jsp jspx'],

  rtf: ['document', 'application/rtf', 'rtf'],
  eml: ['mail', 'message/rfc822', 'eml mht mhtml'],
  mbox: ['mail', 'application/mbox', 'mbox mbx'],
  html: ['text', 'text/html', 'html htm xhtml shtml hta'],
  svg: ['image', 'image/svg+xml', 'svg'],
  xml: ['text', 'application/xml', 'xml xsl xslt xsd wsf wsc sct plist pom rels'],
  json: ['text', 'application/json', 'json jsonl ndjson geojson ipynb'],
  yaml: ['text', 'application/yaml', 'yaml yml'],
  markdown: ['text', 'text/markdown', 'md markdown mdx'],
  csv: ['text', 'text/csv', 'csv tsv'],
  text: ['text', 'text/plain', 'txt text log'],
} as const satisfies Record<string, Row>;

export type TypeId = keyof typeof BINARY_ROWS | keyof typeof TEXT_ROWS;

function toEntries(rows: Record<string, Row>, isText: boolean): [string, FileType][] {
  return Object.entries(rows).map(([id, [family, mime, extensions]]) => [
    id,
    Object.freeze({ id, mime, family, extensions: extensions === '' ? [] : extensions.split(' '), isText }),
  ]);
}

export const TYPES = Object.fromEntries([...toEntries(BINARY_ROWS, false), ...toEntries(TEXT_ROWS, true)]) as Readonly<
  Record<TypeId, FileType>
>;

export const FILE_TYPES: readonly FileType[] = Object.values(TYPES);

/** Other names under which mail programs and web servers declare a type. */
const MEDIA_TYPE_ALIASES: Partial<Record<TypeId, string>> = {
  eml: 'message/global message/news application/x-mimearchive',
  tnef: 'application/ms-tnef',
  html: 'application/xhtml+xml application/hta',
  xml: 'text/xml text/scriptlet',
  rtf: 'text/rtf',
  javascript: 'application/javascript application/x-javascript application/ecmascript text/ecmascript text/jscript',
  shell: 'application/x-sh application/x-shellscript text/x-sh',
  batch: 'application/x-bat',
  php: 'application/x-php application/x-httpd-php',
  python: 'application/x-python text/x-script.python',
  pe: 'application/x-msdownload',
  zip: 'application/x-zip-compressed',
};

function indexBy(keysOf: (type: FileType) => readonly string[]): (key: string) => readonly FileType[] {
  const index = new Map<string, FileType[]>();
  // These two stand for the absence of a type.
  for (const type of FILE_TYPES.filter(({ id }) => id !== 'binary' && id !== 'empty')) {
    for (const key of keysOf(type)) index.set(key, [...(index.get(key) ?? []), type]);
  }
  return (key) => index.get(key) ?? [];
}

/** These are used for anything at all, and so say nothing of a file's type. */
export const GENERIC_EXTENSIONS: ReadonlySet<string> = new Set(
  'a o ai bin dat db img lib com hdr pkg pub pot dot one msg z ax rels'.split(' '),
);

export const typesOfExtension = indexBy(({ extensions }) => extensions);

const byIdOrMediaType = indexBy(({ id, mime }) => [id, mime, ...(MEDIA_TYPE_ALIASES[id as TypeId]?.split(' ') ?? [])]);

/** `declared` is a media type, with or without parameters, or a type's id. */
export function typesOfMediaType(declared = ''): readonly FileType[] {
  return declared === '' ? [] : byIdOrMediaType((declared.split(';', 1)[0] as string).trim().toLowerCase());
}

/** The last extension in lower case, as Windows sees it: trailing dots and spaces do not count. */
export function extensionOf(name: string): string {
  let end = name.length;
  while (name[end - 1] === '.' || name[end - 1] === ' ') end--;
  const dot = name.lastIndexOf('.', end - 1);
  const isInLastPart = dot >= 0 && !name.includes('/', dot) && !name.includes('\\', dot);
  return isInLastPart ? name.slice(dot + 1, end).toLowerCase() : '';
}
