import type { Severity } from 'sallyport/plugin';
import { isProgramName } from '#formats';

export interface Subject {
  /** The page's type: `html`, `svg` or `xml`. */
  readonly type: string;
  /** All of its scripts, with disguised strings spelled out. */
  readonly code: string;
  /** The files that it carries, in `data:` URIs and in the strings of scripts. */
  readonly files: readonly { readonly family: string; readonly name: string; readonly inScript: boolean }[];
}

export interface Rule {
  readonly id: string;
  readonly description: string;
  readonly severity: Severity;
  readonly evidence?: string;
  matches(page: Subject): boolean;
  readonly examples: { readonly found: readonly Subject[]; readonly passed: readonly Subject[] };
}

const BUILDS_FILE = /\bnew (?:Blob|File)\b|\bmsSave(?:OrOpen)?Blob\b|["'`]data:application\//;
const SAVES_FILE =
  /\bmsSave(?:OrOpen)?Blob\b|\.download\s{0,8}=|["']download["']\s{0,8}[,\]]|\bsaveAs\(|location(?:\.href|\.assign|\.replace)?\s{0,8}[=(]\s{0,8}(?:window\.)?URL\./;
const DECODES = /\batob\b|fromCharCode|charCodeAt|Uint8Array|;base64,/;
const SAVED_NAME =
  /(?:download["'\]]{0,2}\s{0,8}[=,]|Blob\([^,()]{1,64},|(?:file_?)?name\s{0,8}=)\s{0,8}["'`]([^"'`\n]{1,256})["'`]/gi;
const ARCHIVE_NAME = /\.(?:zip|rar|7z|img|cab|docm|xlsm|one)$/i;
const LONG_DATA = /["'`,][\w+/]{200}/;

export const savesBuiltFile = (code: string): boolean => BUILDS_FILE.test(code) && SAVES_FILE.test(code);

function savesRiskyName(code: string): boolean {
  if (!DECODES.test(code)) return false;
  // Pages name their own `.js` files all the time, and offer data that they made as a zip.
  const carriesData = /\batob\b/.test(code) && LONG_DATA.test(code);
  const isRisky = (name: string): boolean =>
    (isProgramName(name) && !/\.(?:js|com)$/.test(name)) || (carriesData && ARCHIVE_NAME.test(name));
  return [...code.matchAll(SAVED_NAME)].some(([, name]) => isRisky(name as string));
}

const page = (code: string, files: Subject['files'] = [], type = 'html'): Subject => ({ type, code, files });
const save = (name: string): string =>
  `link.href = URL.createObjectURL(new Blob([atob(data)])); link.download = "${name}";`;

export const RULES: readonly Rule[] = [
  {
    id: 'html-smuggling',
    description: 'A script builds a program or an archive from data in the page, and has the browser save it.',
    severity: 'high',
    evidence: 'embedded-program',
    matches: ({ code, files }) =>
      savesBuiltFile(code) &&
      (files.some((file) => file.inScript && file.family !== 'document') || savesRiskyName(code)),
    examples: {
      found: [page(save('invoice.iso')), page(save('a'), [{ family: 'archive', name: '', inScript: true }])],
      passed: [page(save('table.csv')), page('show(data)', [{ family: 'archive', name: '', inScript: true }])],
    },
  },
  {
    id: 'embedded-program',
    description: 'The page carries a program, or offers data in it for saving as one.',
    severity: 'medium',
    evidence: 'embedded-program',
    matches: ({ files }) => files.some(({ family, name }) => family === 'executable' || isProgramName(name)),
    examples: {
      found: [page('', [{ family: 'executable', name: '', inScript: false }])],
      passed: [page('', [{ family: 'text', name: 'table.csv', inScript: false }])],
    },
  },
  {
    id: 'svg-script',
    description: 'The image holds a script.',
    severity: 'low',
    matches: ({ type, code }) => type === 'svg' && code !== '',
    examples: { found: [page('zoom()', [], 'svg')], passed: [page('zoom()'), page('', [], 'svg')] },
  },
  {
    id: 'svg-leaves-page',
    description: "The image's script sends the browser to a hidden address, reads cookies or writes a hidden page.",
    severity: 'medium',
    matches: ({ type, code }) =>
      type === 'svg' &&
      /document\.cookie|(?:location(?:\.href|\.replace|\.assign)?|document\.write|innerHTML)\s{0,8}[=(]\s{0,8}(?:atob|unescape|["'`]https?:)/.test(
        code,
      ),
    examples: {
      found: [page('location.href = atob(next)', [], 'svg')],
      passed: [page('location.hash = id', [], 'svg')],
    },
  },
];
