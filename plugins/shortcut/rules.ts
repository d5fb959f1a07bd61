import type { Shortcut } from 'sallyport/formats';
import { type Item, isTrustedHost, type ScanRequest, type Severity } from 'sallyport/plugin';
import { isProgramName, remoteHostOf } from '#formats';
import { startsSibling } from './siblings.js';

export type Subject = Pick<Shortcut, 'target' | 'relativePath' | 'arguments' | 'iconLocation' | 'startsOutOfSight'> &
  Pick<Item, 'name' | 'siblings'> &
  Pick<ScanRequest, 'trustedHosts'>;

export interface Rule {
  readonly id: string;
  readonly description: string;
  readonly severity: Severity;
  readonly evidence?: string;
  matches(shortcut: Subject): boolean;
  readonly examples: { readonly found: readonly Subject[]; readonly passed: readonly Subject[] };
}

const INTERPRETER =
  /(?:^|[\\/])(?:cmd|%comspec%|powershell|pwsh|mshta|[wc]script|rundll32|regsvr32|certutil|bitsadmin|msiexec|wmic|forfiles|conhost|curl|schtasks|pcalua|wsl|bash|ssh|ftp)(?:\.exe)?$/i;
const HIDDEN_WINDOW = /\s[-/]w[a-z]{0,10}\s{1,8}(?:h[a-z]{0,5}|1)\b|--headless|\s\/min\b/i;
const ENCODED_COMMAND = /\s[-/]e[a-z]{0,13}\s{1,8}["']?[a-z\d+/]{16}/i;
const REMOTE_ADDRESS = /\b(?:https?|ftp):\/\/|(?:^|[\s"])\\\\[\w-]{1,63}[.@]/i;
const DOCUMENT_ICON = /\.(?:pdf|docx?|xlsx?|txt|jpe?g|png)$|(?:acrord32|acrobat|winword|excel|wordpad|msedge)\.exe$/i;
/** The Properties dialog shows this many characters of a command line. */
const VISIBLE_CHARACTERS = 260;

const runsCommand = (shortcut: Subject): boolean =>
  shortcut.arguments.trim() !== '' && (INTERPRETER.test(shortcut.target) || shortcut.target === '');

function isOnOutsideShare(path: string, shortcut: Subject): boolean {
  const host = path.startsWith('\\\\') ? remoteHostOf(path) : undefined;
  return host !== undefined && !isTrustedHost(host, shortcut);
}

const to = (target: string, written: string, more: Partial<Subject> = {}): Subject => ({
  target,
  relativePath: '',
  arguments: written,
  name: 'a.lnk',
  siblings: [],
  iconLocation: '',
  startsOutOfSight: false,
  ...more,
});
const PROMPT = to('C:\\Windows\\System32\\cmd.exe', '/k "C:\\Tools\\env.bat"');

export const RULES: readonly Rule[] = [
  {
    id: 'shortcut-runs-command',
    description: 'The shortcut gives a command to a shell or a system tool.',
    severity: 'low',
    matches: runsCommand,
    examples: { found: [PROMPT], passed: [to('C:\\Tools\\editor.exe', '--new-window'), to('cmd.exe', '')] },
  },
  {
    id: 'shortcut-inline-command',
    description: 'The shortcut carries a command of its own for a shell to run and then leave.',
    severity: 'medium',
    evidence: 'shortcut-command',
    matches: (shortcut) =>
      runsCommand(shortcut) &&
      /(?:^|\s)(?:\/[cr]|-c(?:ommand)?)\b|script:/i.test(shortcut.arguments) &&
      !/-noe/i.test(shortcut.arguments),
    examples: {
      found: [to('cmd.exe', '/c echo hello')],
      passed: [PROMPT, to('pwsh.exe', '-NoExit -Command Enter-Tools')],
    },
  },
  {
    id: 'shortcut-starts-sibling',
    description: 'The shortcut starts a file that came in the same archive or disk image.',
    severity: 'medium',
    evidence: 'shortcut-command',
    matches: (shortcut) => startsSibling(shortcut, runsCommand(shortcut)),
    examples: {
      found: [
        to('rundll32.exe', 'Data\\photo.dat,Start', { siblings: ['data/PHOTO.DAT'] }),
        to('rundll32.exe', 'helper,#1', { siblings: ['helper.dll'] }),
        to('wscript.exe', '//e:jscript "%CD%\\my notes.txt"', { siblings: ['my notes.txt'] }),
        to('C:\\Windows\\System32\\odbcconf.exe', '/a {regsvr a.dat}', { siblings: ['a.dat'] }),
        to('%windir%\\Microsoft.NET\\Framework\\v4\\MSBuild.exe', 'a.xml', { siblings: ['a.xml'] }),
        to('explorer.exe', 'files\\a.cmd', { siblings: ['files/a.cmd'] }),
        to('E:\\bin\\a.exe', '', { relativePath: '..\\bin\\a.exe', name: 'docs/a.lnk', siblings: ['./bin/a.exe'] }),
      ],
      passed: [
        to('rundll32.exe', 'shell32.dll,Control_RunDLL', { siblings: ['notes.txt'] }),
        to('.\\report.pdf', '', { siblings: ['report.pdf'] }),
        to('C:\\Windows\\notepad.exe', 'notes.txt', { siblings: ['notes.txt'] }),
        to('C:\\Tools\\editor.exe', '', { siblings: ['editor.exe'] }),
        { ...PROMPT, siblings: ['env.bat'] },
      ],
    },
  },
  {
    id: 'shortcut-fetches',
    description: 'The shortcut points a shell or a system tool at another machine.',
    severity: 'high',
    evidence: 'download-and-run',
    matches: (shortcut) => runsCommand(shortcut) && REMOTE_ADDRESS.test(shortcut.arguments),
    examples: {
      found: [to('mshta.exe', 'https://example.com/a')],
      passed: [to('firefox.exe', 'https://example.com/')],
    },
  },
  {
    id: 'shortcut-hides-command',
    description: "The shortcut's command is encoded, padded past what Windows shows, or runs out of sight.",
    severity: 'high',
    evidence: 'shortcut-command',
    matches: (shortcut) =>
      runsCommand(shortcut) &&
      (shortcut.startsOutOfSight ||
        shortcut.arguments.length > 2 * VISIBLE_CHARACTERS ||
        [HIDDEN_WINDOW, ENCODED_COMMAND, /\s{64}/].some((pattern) => pattern.test(` ${shortcut.arguments}`))),
    examples: {
      found: [to('powershell.exe', '-w hidden Get-Date'), to('cmd.exe', `${' '.repeat(300)}/k echo`)],
      passed: [PROMPT, to('powershell.exe', '-ExecutionPolicy RemoteSigned')],
    },
  },
  {
    id: 'shortcut-poses-as-document',
    description: "The shortcut runs a command, but wears a document's icon.",
    severity: 'high',
    evidence: 'disguised-name',
    matches: (shortcut) => runsCommand(shortcut) && DOCUMENT_ICON.test(shortcut.iconLocation),
    examples: {
      found: [{ ...PROMPT, iconLocation: '.\\invoice.pdf' }],
      passed: [{ ...PROMPT, iconLocation: 'tools.ico' }],
    },
  },
  {
    id: 'shortcut-remote-file',
    description: "The shortcut's icon or program is on an outside host.",
    severity: 'medium',
    matches: (shortcut) =>
      isOnOutsideShare(shortcut.iconLocation, shortcut) ||
      (isProgramName(shortcut.target) && isOnOutsideShare(shortcut.target, shortcut)),
    examples: {
      found: [
        to('notes.txt', '', { iconLocation: '\\\\192.0.2.1\\share\\a.ico' }),
        to('\\\\3221225985\\share\\a.cpl', ''),
        to('\\\\a.example@SSL\\share\\a.exe', ''),
      ],
      passed: [
        to('\\\\files\\tools\\editor.exe', ''),
        to('\\\\files.corp\\tools\\editor.exe', '', { iconLocation: '\\\\10.0.0.5\\tools\\a.ico' }),
        to('\\\\files.a.example\\tools\\editor.exe', '', { trustedHosts: ['a.example'] }),
      ],
    },
  },
];
