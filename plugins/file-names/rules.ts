import type { Severity } from 'sallyport/plugin';
import { extensionOf } from '#formats';
import type { NameFacts } from './name-facts.js';

/** A name, the id of the file's type and, for a member, that of its container. */
type Example = readonly [name: string, type: string, container?: string];

export interface NameRule {
  readonly id: string;
  readonly reason: string;
  readonly severity: Severity;
  applies(facts: NameFacts): boolean;
  readonly examples: { readonly matching: readonly Example[]; readonly passing: readonly Example[] };
}

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

/** What runs when it is double-clicked. */
const RUNNABLE = setOf(`exe scr pif com cpl msi msc lnk url bat cmd ps1 vbs vbe js jse wsf wsh hta jar reg chm command
  desktop xll scf rdp iqy website library-ms searchconnector-ms settingcontent-ms appref-ms`);
/** What a browser opens or Windows mounts. Converters make `notes.txt.html`, so fewer decoys count before these. */
const PAGES_AND_DISKS = setOf('html htm shtml xhtml mht mhtml svg iso img vhd vhdx');
const DOCUMENT_DECOYS = setOf('pdf doc docx docm xls xlsx xlsm ppt pptx rtf');
const MEDIA_DECOYS = setOf('jpg jpeg png tif tiff mp3 mp4 m4a wav');
/** The page of a module in a manual, such as `report.export.pdf.html`. */
const MODULE_NAME = /^(?:[a-z_]\w*\.){2,}[a-z]\w*$/;
/** What people open without a second thought. */
const DECOYS = setOf(`pdf doc docx docm xls xlsx xlsm xlsb ppt pptx pptm pps ppsx rtf odt ods odp epub txt csv
  jpg jpeg jfif png gif bmp tif tiff webp heic avif psd mp3 mp4 m4a wav flac ogg avi mov mkv webm wmv zip rar 7z`);
/** No compiled program is named so, though a script may be, and modules have names such as `icon.svg.js`. */
const TEXT_DECOYS = setOf('html htm svg xml json yaml yml md eml');
const TARBALL = /\.(?:tar\.(?:gz|bz2|xz|zst)|tgz)$/i;
const PLAIN_TEXT = setOf('txt csv');
const LAUNCHERS = setOf('lnk msi jar apk chm');
const EXTRACTED_TO_DISK = setOf('zip jar apk tar 7z rar cab cpio arj lha');
const ZIP_BASED = setOf('zip jar apk docx xlsx pptx odf epub');
const OFFICE = setOf('doc xls ppt docx xlsx pptx');

const RIGHT_TO_LEFT_OVERRIDE = '\u202e';
const DIRECTION_MARKS = /[\u200f\u202b\u2067\u061c]/;
const RIGHT_TO_LEFT_LETTERS = /[\p{Script=Hebrew}\p{Script=Arabic}\p{Script=Syriac}\p{Script=Thaana}]{2}/u;
const BLANK = /[\s_.\u2800\u3164\u200b-\u200f\u2060\ufeff]/;
const MIN_PADDING_CHARACTERS = 8;

function withoutPadding(stem: string): string {
  let end = stem.length;
  while (end > 0 && BLANK.test(stem[end - 1] as string)) end--;
  return stem.slice(0, end);
}

function hasDoubleExtension({ stem, extension, type, path, name, cameByMail }: NameFacts): boolean {
  if (!stem.includes('.')) return false;
  const shown = extensionOf(withoutPadding(stem));
  if (PAGES_AND_DISKS.has(extension)) {
    // Manuals and mirrored sites have such pages deep in their folders.
    if (!cameByMail && (path.replace(/^\.\//, '').split('/').length > 2 || MODULE_NAME.test(stem))) return false;
    return DOCUMENT_DECOYS.has(shown) || (MEDIA_DECOYS.has(shown) && extension !== 'svg');
  }
  if (!RUNNABLE.has(extension)) return false;
  if (!DECOYS.has(shown)) return type.id === 'pe' && /^html?$/.test(shown);
  // Libraries have modules such as `export.pdf.js`, and sites have names such as `files.zip.com`.
  if (extension === 'js') return path === name;
  return extension !== 'com' || !type.isText;
}

function isMismatch({ type, claimed, extension }: NameFacts): boolean {
  if (claimed.length === 0 || type.id === 'empty' || type.extensions.includes(extension)) return false;
  // Text formats shade into each other, as do those built on zip; a locked Office file is a bare compound file.
  if (type.isText) return !claimed.some(({ isText }) => isText);
  if (ZIP_BASED.has(type.id)) return !claimed.some(({ id }) => ZIP_BASED.has(id));
  return type.id !== 'ole' || !claimed.some(({ id }) => OFFICE.has(id));
}

/** Only the first that applies is reported. */
export const RULES: readonly NameRule[] = [
  {
    id: 'right-to-left-override',
    reason: 'The name holds a control character that shows its end reversed, which hides the real extension.',
    severity: 'high',
    applies: ({ name, extension }) =>
      (name.includes(RIGHT_TO_LEFT_OVERRIDE) || DIRECTION_MARKS.test(name)) &&
      (RIGHT_TO_LEFT_LETTERS.test(name)
        ? name.includes(RIGHT_TO_LEFT_OVERRIDE) && RUNNABLE.has(extension)
        : name.includes(RIGHT_TO_LEFT_OVERRIDE) || RUNNABLE.has(extension)),
    examples: {
      matching: [
        ['invoice\u202efdp.exe', 'pe'],
        ['photo\u202egnp.js', 'javascript'],
      ],
      passing: [
        ['\u202bדוח שנתי\u202c.pdf', 'pdf'],
        ['\u200fتقرير.exe', 'pe'],
      ],
    },
  },
  {
    id: 'padded-name',
    reason: 'A run of blanks pushes the extension of a program out of sight.',
    severity: 'high',
    applies: ({ stem, extension }) =>
      RUNNABLE.has(extension) && stem.length - withoutPadding(stem).length >= MIN_PADDING_CHARACTERS,
    examples: {
      matching: [
        [`report.pdf${' '.repeat(40)}.exe`, 'pe'],
        [`book.pdf${'\u2800'.repeat(26)}.hta`, 'html'],
      ],
      passing: [
        ['setup .exe', 'pe'],
        [`notes${'_'.repeat(20)}.txt`, 'text'],
      ],
    },
  },
  {
    id: 'double-extension',
    reason:
      'The name of a program, a page or a disk image ends like that of a document once its real extension is hidden.',
    severity: 'medium',
    applies: hasDoubleExtension,
    examples: {
      matching: [
        ['invoice.pdf.exe', 'pe'],
        ['invoice.html.exe', 'pe'],
        ['Scan.JPG .scr. ', 'pe'],
        ['order.docx.js', 'javascript', 'zip'],
        ['invoice.pdf.html', 'html'],
        ['Scans/Order 12.XLSX  .htm', 'html', 'zip'],
        ['voicemail.wav.html', 'html'],
        ['invoice.pdf.svg', 'svg'],
        ['invoice.pdf.iso', 'iso'],
      ],
      passing: [
        ['setup-1.2.exe', 'pe'],
        ['icon.svg.js', 'javascript'],
        ['source.tar.gz', 'gzip'],
        ['lib/export.pdf.js', 'javascript', 'tar'],
        ['Aspose.Pdf.dll', 'pe'],
        ['jquery.min.js', 'javascript'],
        ['report.v2.html', 'html'],
        ['notes.txt.html', 'html'],
        ['logo.png.svg', 'svg'],
        ['report.export.pdf.html', 'html'],
        ['manual/files/guide.pdf.html', 'html', 'zip'],
      ],
    },
  },
  {
    id: 'disguised-program',
    reason: 'A program or script is named as a document, an image, a recording or an archive.',
    severity: 'medium',
    applies: ({ type, extension, name }) => {
      if (!DECOYS.has(extension))
        return type.family === 'executable' && (TEXT_DECOYS.has(extension) || TARBALL.test(name));
      if (type.family === 'script') return !PLAIN_TEXT.has(extension);
      return type.family === 'executable' || (LAUNCHERS.has(type.id) && extension !== 'zip');
    },
    examples: {
      matching: [
        ['holiday.jpg', 'pe'],
        ['notes.txt', 'elf'],
        ['logo.svg', 'pe'],
        ['budget.xlsm', 'pe'],
        ['source.tar.gz', 'elf'],
        ['avatar.png', 'php'],
      ],
      passing: [
        ['firmware.bin', 'elf'],
        ['install.txt', 'shell'],
        ['page.html', 'php'],
        ['library.zip', 'jar'],
      ],
    },
  },
  {
    id: 'path-traversal',
    reason: "A member's path leads out of the folder that the archive is unpacked into.",
    severity: 'medium',
    applies: ({ path, container }) => {
      if (!EXTRACTED_TO_DISK.has(container?.id ?? '') || !path.includes('../')) return false;
      let depth = 0;
      return path.split('/').some((part) => {
        if (part !== '.' && part !== '') depth += part === '..' ? -1 : 1;
        return depth < 0;
      });
    },
    examples: {
      matching: [
        ['../../etc/cron.d/job', 'text', 'tar'],
        ['a\\..\\..\\b.txt', 'text', 'zip'],
      ],
      passing: [
        ['docs/../readme.txt', 'text', 'zip'],
        ['../obj/main.o', 'elf', 'ar'],
      ],
    },
  },
  {
    id: 'type-mismatch',
    reason: "The file's type is not the one that its extension names.",
    severity: 'low',
    applies: isMismatch,
    examples: {
      matching: [
        ['photo.jpg', 'png'],
        ['export.xls', 'html'],
        ['notes.txt', 'zip'],
      ],
      passing: [
        ['photo.JPEG', 'jpeg'],
        ['data.txt', 'json'],
        ['locked.docx', 'ole'],
        ['README', 'text'],
      ],
    },
  },
];
