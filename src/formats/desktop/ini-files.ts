// The desktop files that are `[sections]` of `key=value`: Internet shortcuts, Explorer's commands and folder settings,
// themes, autorun and setup files, and freedesktop.org launchers.
import { decodeText } from '../encoding.js';
import { actionsOf, type DesktopAction, type DesktopFile, linesOf, unquoted } from './desktop-file.js';

interface Entry {
  /** Both in lower case. A line without `=` has no key. */
  readonly section: string;
  readonly key: string;
  readonly value: string;
}

type Entries = readonly Entry[];

const valuesOf = (entries: Entries, section: RegExp, key: RegExp): string[] =>
  entries.filter((entry) => section.test(entry.section) && key.test(entry.key)).map(({ value }) => value);

/** Above any real name of a section or a launcher. It bounds the work for each entry. */
const MAX_NAME_CHARS = 512;
const ANY = /^/;
const SHARE = /^@?(?:[\\/]{2}|file:)/i;
/** Windows reads a path in many keys, and logs on to whichever share it finds there. */
const sharesIn = (values: readonly string[]): DesktopAction[] =>
  actionsOf(
    'load',
    values.filter((value) => SHARE.test(value)).map((value) => value.replace(/^@/, '')),
  );

function readInternetShortcut(entries: Entries): DesktopAction[] {
  const isAddress = ({ key }: Entry): boolean => /^(?:url|baseurl|origurl)$/.test(key);
  const decoded = entries.map((entry) =>
    entry.section.endsWith('.w') ? { ...entry, value: decodeText(Buffer.from(entry.value), 'utf-7') } : entry,
  );
  return [
    ...actionsOf('open', valuesOf(decoded, /^internetshortcut/, /^url$/)),
    ...sharesIn(decoded.filter((entry) => !isAddress(entry)).map(({ value }) => value)),
  ];
}

/** Other programs' settings have a `[theme]` too, so only Windows' own keys count. */
function readTheme(entries: Entries): DesktopAction[] {
  return [
    ...actionsOf('load', valuesOf(entries, /^theme$/, /^brandimage$/)),
    ...actionsOf('load', valuesOf(entries, /^(?:control panel|visualstyles$)/, /^(?:wallpaper|path)$/)),
    ...sharesIn(valuesOf(entries, /^(?:control panel|slideshow$|boot$|clsid|appevents)/, ANY)),
  ];
}

const DOCUMENT = /^[^\s:]{1,260}\.(?:html?|pdf|txt|rtf)$/i;

function readAutorun(entries: Entries): DesktopAction[] {
  const commands = valuesOf(entries, /^autorun/, /^(?:open|shellexecute|shell\\[^\\]*\\command)$/);
  const isShown = (command: string): boolean => /^https?:/i.test(command) || DOCUMENT.test(command);
  return [
    ...commands.flatMap((command) => actionsOf(isShown(command) ? 'open' : 'run', [command])),
    ...sharesIn(valuesOf(entries, /^autorun/, /icon$/)),
  ];
}

/** Each of these keys names the sections that list what to run or to register. */
function readSetup(entries: Entries): DesktopAction[] {
  const linesUnder = (key: RegExp): string[] => {
    const sections = new Set(
      valuesOf(entries, ANY, key).flatMap((list) => list.split(',').map((name) => name.trim().toLowerCase())),
    );
    return entries
      .filter(({ section }) => sections.has(section))
      .map(({ key, value }) => (key ? `${key}=${value}` : value));
  };
  const scriptlets = linesUnder(/^(?:un)?register(?:ocxs|dlls)$/).filter((line) => /scrobj/i.test(line));
  return [...actionsOf('register', linesUnder(/^run(?:pre|post)setupcommands$/)), ...actionsOf('run', scriptlets)];
}

const LAUNCHER_SECTION = /^(?:kde )?desktop (?:entry$|action )/;
const LAUNCHER_ESCAPES: Readonly<Record<string, string>> = { s: ' ', n: '\n', t: '\t', r: '\r', '\\': '\\' };

function readLauncher(entries: Entries): DesktopAction[] {
  const values = (key: RegExp): string[] =>
    valuesOf(entries, LAUNCHER_SECTION, key).map((value) =>
      value.replace(/\\([sntr\\])/g, (_, letter: string) => LAUNCHER_ESCAPES[letter] as string),
    );
  // KDE ran the substitutions in a key marked `[$e]` as soon as it showed the file.
  const expanded = values(/\[\$e\]$/).filter((value) => value.includes('$('));
  return [
    ...actionsOf('register', values(/^exec(?:\[|$)/)),
    ...actionsOf('open', values(/^url(?:\[|$)/)),
    ...actionsOf('run', expanded),
  ];
}

const FORMATS: readonly { extensions: readonly string[]; section: RegExp; read(entries: Entries): DesktopAction[] }[] =
  [
    { extensions: ['url', 'website'], section: /^internetshortcut(?:\.[aw])?$/, read: readInternetShortcut },
    {
      extensions: ['scf', 'ini'],
      section: /^(?:shell|\.shellclassinfo)$/,
      read: (entries) => sharesIn(valuesOf(entries, /shell/, /^(?:icon|localizedresourcename|infotip)/)),
    },
    { extensions: ['wsh'], section: /^scriptfile$/, read: (entries) => sharesIn(valuesOf(entries, ANY, /^path$/)) },
    { extensions: ['theme'], section: /^(?:theme|visualstyles|control panel\\desktop)$/, read: readTheme },
    { extensions: ['inf'], section: /^autorun(?:\.\w+)?$/, read: readAutorun },
    { extensions: ['inf'], section: /^defaultinstall/, read: readSetup },
    { extensions: ['desktop', 'directory'], section: LAUNCHER_SECTION, read: readLauncher },
  ];

export const SECTION_WORDS =
  'internetshortcut|shell|scriptfile|theme|visualstyles|control panel|autorun|defaultinstall|desktop '.split('|');
export const TELLING_SECTION = new RegExp(
  String.raw`\[[ \t]{0,64}(?:\.(?=shell)|kde (?=desktop ))?(?:${SECTION_WORDS.join('|')})`,
  'i',
);

const SECTION_LINE = /(?:^|[\r\n])[^\S\r\n]*(\[[^\]\r\n]*)/g;

const sectionOf = (line: string): string =>
  (line.slice(1).split(']', 1)[0] as string).trim().slice(0, MAX_NAME_CHARS).toLowerCase();

/** Code often has a telling word in brackets, but seldom on a line that begins with them. */
function hasKnownSection(text: string): boolean {
  for (const match of text.matchAll(SECTION_LINE)) {
    const name = sectionOf(match[1] as string);
    if (FORMATS.some(({ section }) => section.test(name))) return true;
  }
  return false;
}

function readEntries(text: string): { entries: Entry[]; isIni: boolean } {
  const entries: Entry[] = [];
  let section: string | undefined;
  let preamble = 0;
  for (const line of linesOf(text)) {
    if (/^[;#]/.test(line)) continue;
    if (line.startsWith('[')) section = sectionOf(line);
    else if (section === undefined) preamble++;
    else {
      const equals = line.indexOf('=');
      const key = line.slice(0, Math.max(0, equals)).trim().toLowerCase();
      entries.push({ section, key, value: unquoted(line.slice(equals + 1).trim()) });
    }
  }
  const settings = entries.filter(({ key }) => key !== '').length;
  return { entries, isIni: preamble === 0 || settings >= preamble + entries.length - settings };
}

/** Windows passes over stray lines. A manual that quotes such a file is mostly stray lines, and is named otherwise. */
export function readIniFiles(text: string, extension: string): DesktopFile[] {
  if (!TELLING_SECTION.test(text) || !hasKnownSection(text)) return [];
  const { entries, isIni } = readEntries(text);
  const label = valuesOf(entries, LAUNCHER_SECTION, /^name$/)[0]?.slice(-MAX_NAME_CHARS);
  const [icon] = valuesOf(entries, LAUNCHER_SECTION, /^icon$/);
  return FORMATS.filter(
    ({ extensions, section }) =>
      (isIni || extensions.includes(extension)) && entries.some((entry) => section.test(entry.section)),
  ).map(({ extensions, read }) => ({ format: extensions[0] as string, actions: read(entries), label, icon }));
}
