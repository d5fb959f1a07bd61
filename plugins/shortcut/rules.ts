import type { Shortcut } from 'sallyport/formats';
import type { Severity } from 'sallyport/plugin';

export type Subject = Pick<Shortcut, 'target' | 'arguments' | 'iconLocation' | 'startsOutOfSight'>;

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

const to = (target: string, written: string, more: Partial<Subject> = {}): Subject => ({
  target,
  arguments: written,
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
    description: "The shortcut's icon or program is on a machine outside the local network's names.",
    severity: 'medium',
    matches: ({ target, iconLocation }) =>
      /^\\\\[\w-]+[.@]/.test(iconLocation) || /^\\\\[\w-]+[.@].*\.(?:exe|bat|cmd|vbs|js|hta|msi)$/i.test(target),
    examples: {
      found: [to('notes.txt', '', { iconLocation: '\\\\192.0.2.1\\share\\a.ico' })],
      passed: [to('\\\\files\\tools\\editor.exe', '')],
    },
  },
];
