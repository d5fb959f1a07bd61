import { type Item, isTrustedHost, type ScanRequest, type Severity } from 'sallyport/plugin';
import { type DesktopAction, type DesktopFile, extensionOf, foldStrings, isProgramName, remoteHostOf } from '#formats';

export interface Subject
  extends DesktopAction,
    Pick<DesktopFile, 'format' | 'label' | 'icon'>,
    Pick<Item, 'name' | 'siblings'> {
  readonly trustedHosts: ScanRequest['trustedHosts'];
  readonly cameByMail: boolean;
}

export interface Rule {
  readonly id: string;
  readonly description: string;
  readonly severity: Severity;
  readonly evidence?: string;
  readonly kinds: readonly DesktopAction['kind'][];
  matches(subject: Subject): boolean;
}

const WEB = /^(?:https?|ftps?):/i;
const OTHER_SHARE = /^(?:afp|nfs|cifs|(?:web)?davs?):/i;
const OFFICE_HANDLER = /^ms-(?:word|excel|powerpoint|visio|access|project|publisher):/i;
const TOOL_SCHEME =
  /^(?:ms-(?:msdt|officecmd|appinstaller|its|cxh-full)|search(?:-ms)?|mhtml|mk|its|(?:java|vb)?script):|!x-usc:/i;
const MAC_OR_UNIX_PROGRAM = /\.(?:app|sh|terminal|tool|py|application|appref-ms)\/?$/i;
const ADDRESS = /(?:\b(?:https?|ftp):\/\/|(?<![\w\\:])\\\\)[^\s"'`|;&()<>,]+/gi;
const FETCHER =
  /\b(?:curl|wget|nc|ncat|socat|powershell|pwsh|mshta|[wc]script|rundll32|regsvr32|certutil|bitsadmin|msiexec|wmic|cmd|urlopen|urlretrieve)\b/i;
/** A downloader needs no scheme. */
const BARE_DOWNLOAD =
  /\b(?:curl|wget)(?: {1,8}-\S{1,64}){0,8} {1,8}["']?((?:[\w-]{1,63}\.){1,8}\w{1,63})(?=[/:\s"'|]|$)/gi;
const HIDES_COMMAND =
  /\b(?:base64 {1,8}(?:-d|--decode)|xxd {1,8}-r)[^|]{0,64}\| {0,8}\w{0,4}sh\b|\b(?:powershell|pwsh)\b.{0,200}\s-e[a-z]{0,13}\s{1,8}["']?[a-z\d+/]{16}|\bmshta\b.{0,16}script:/i;
const INLINE_COMMAND =
  /(?:^|[\s/\\"])(?:(?:ba|da|z|k)?sh|python[\d.]{0,5}|perl|ruby|node|php)"?(?: {1,8}--?\w{1,16}){0,4} {1,8}-\w{0,3}[cer]\b|\b(?:cmd|powershell|pwsh)(?:\.exe)?"?\s.{0,64}(?:\/c|-c(?:ommand)?)\b/i;
/** What the discs of software and hardware vendors start. */
const INSTALLER =
  /^"?(?:\.\\)?((?:[\w-]{1,64}\\){0,3}[\w-]{0,32}(?:setup|install|autorun|autoplay)[\w-]{0,16}\.(?:exe|msi))"?(?: [\w /-]{1,64})?$/i;
const DOCUMENT_NAME = /\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|jpe?g|png|mp4|zip)$/i;
const DOCUMENT_ICON = /^(?:application-(?:pdf|msword|vnd)|x-office-|(?:gnome-mime|libreoffice-oasis)-)/i;

function isOutside(address: string, subject: Subject): boolean {
  const host = remoteHostOf(address.replace(OTHER_SHARE, 'smb:'));
  return host !== undefined && !isTrustedHost(host, subject);
}

const targetIsOutside = (subject: Subject): boolean => isOutside(subject.target, subject);

function fetches(subject: Subject): boolean {
  const command = foldStrings(subject.target, 'batch');
  const bare = Array.from(subject.target.matchAll(BARE_DOWNLOAD), ([, host]) => `//${host}`);
  const outside = [...(command.match(ADDRESS) ?? []), ...bare].filter((address) => isOutside(address, subject));
  return outside.some((address) => address.startsWith('\\')) || (outside.length > 0 && FETCHER.test(command));
}

function opensProgram(subject: Subject): boolean {
  const { target } = subject;
  const isRemote = remoteHostOf(target) !== undefined;
  // Another scheme belongs to an application, as `steam:` does, and its path is no file.
  if (isRemote ? !targetIsOutside(subject) : /^(?!file:)[a-z][\w+.-]+:/i.test(target)) return false;
  const written = WEB.test(target) ? (URL.canParse(target) ? new URL(target).pathname : '') : target;
  const path = written.replace(/%([2-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  // On the web these end the names of pages, and a disk image is a plain download.
  if (WEB.test(target)) return isProgramName(path) && !/\.(?:com|js|dll|iso)$/i.test(path);
  // Installers leave bookmarks to their local help files.
  return (isProgramName(path) && !/\.chm$/i.test(path)) || MAC_OR_UNIX_PROGRAM.test(path);
}

const pathsByListing = new WeakMap<readonly string[], ReadonlySet<string>>();

/** The installer is then scanned too, and judged as any uploaded program is. */
function startsInstallerBeside({ format, target, name, siblings }: Subject): boolean {
  const installer = format === 'inf' ? INSTALLER.exec(target)?.[1] : undefined;
  if (installer === undefined) return false;
  const paths = pathsByListing.get(siblings) ?? new Set(siblings.map((path) => path.toLowerCase()));
  pathsByListing.set(siblings, paths);
  return paths.has((name.slice(0, name.lastIndexOf('/') + 1) + installer.replaceAll('\\', '/')).toLowerCase());
}

function runsCommand(subject: Subject): boolean {
  const { kind, target, format, name, cameByMail } = subject;
  if (kind === 'run') return cameByMail || !startsInstallerBeside(subject);
  // Under another name, as in a bug report, it is opened in an editor.
  return cameByMail && (extensionOf(name) === format || INLINE_COMMAND.test(target));
}

const COMMANDS = ['register', 'run', 'autostart'] as const;
const always = (): boolean => true;

/** For each action, only the first that applies is reported. */
export const RULES: readonly Rule[] = [
  {
    id: 'desktop-file-fetches',
    description: 'The file points a shell or a system tool at an outside host.',
    severity: 'high',
    evidence: 'download-and-run',
    kinds: COMMANDS,
    matches: fetches,
  },
  {
    id: 'desktop-file-hides-command',
    description: 'The file runs a command that is encoded.',
    severity: 'high',
    evidence: 'decode-and-evaluate',
    kinds: COMMANDS,
    matches: ({ target }) => HIDES_COMMAND.test(target),
  },
  {
    id: 'launcher-poses-as-document',
    description: 'The launcher runs a command of its own, but is shown as a document.',
    severity: 'medium',
    evidence: 'disguised-name',
    kinds: ['register'],
    matches: ({ target, label = '', icon = '' }) =>
      (DOCUMENT_NAME.test(label) && !target.includes(label)) ||
      (DOCUMENT_ICON.test(icon) && INLINE_COMMAND.test(target)),
  },
  {
    id: 'desktop-file-runs-command',
    description: 'Opening the file runs a command.',
    severity: 'medium',
    kinds: ['run', 'register'],
    matches: runsCommand,
  },
  {
    id: 'registry-autostart',
    description: 'The file makes Windows run a command by itself from then on.',
    severity: 'medium',
    kinds: ['autostart'],
    matches: always,
  },
  {
    id: 'registry-lowers-security',
    description: "The file turns off one of Windows' or Office's protections.",
    severity: 'medium',
    kinds: ['weaken'],
    matches: always,
  },
  {
    id: 'desktop-file-loads-remote',
    description: "The file makes Windows contact an outside host, which can give away the user's credentials.",
    severity: 'medium',
    kinds: ['load'],
    matches: targetIsOutside,
  },
  {
    id: 'bookmark-opens-program',
    description: 'The bookmark opens a program or a system tool.',
    severity: 'medium',
    kinds: ['open'],
    matches: (subject) => TOOL_SCHEME.test(subject.target) || opensProgram(subject),
  },
  {
    id: 'bookmark-opens-share',
    description: 'The bookmark opens a share on an outside host, or has Office load a document from one.',
    severity: 'medium',
    kinds: ['open'],
    matches: (subject) =>
      OFFICE_HANDLER.test(subject.target)
        ? isOutside(subject.target.replace(/^[^:]*:(?:\w{3}(?:\||%7c)u(?:\||%7c))?/i, ''), subject)
        : !WEB.test(subject.target) && targetIsOutside(subject),
  },
  {
    id: 'remote-query',
    description: 'The file makes Excel fill a sheet, formulas included, from an outside host.',
    severity: 'medium',
    kinds: ['query'],
    matches: targetIsOutside,
  },
  {
    id: 'remote-install',
    description: 'The file installs an application from an outside host.',
    severity: 'medium',
    kinds: ['install'],
    matches: targetIsOutside,
  },
  {
    id: 'remote-desktop-shares',
    description: 'The connection shares drives, programs or the clipboard with an outside host.',
    severity: 'medium',
    kinds: ['share', 'connect'],
    // Any connection shares the clipboard and smart cards by default.
    matches: (subject) => (subject.kind === 'share' || subject.cameByMail) && targetIsOutside(subject),
  },
  {
    id: 'remote-desktop',
    description: 'The file connects to a remote desktop on an outside host.',
    severity: 'low',
    kinds: ['connect'],
    matches: targetIsOutside,
  },
];
