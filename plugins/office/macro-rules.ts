import type { Examples, Verdict } from './rule.js';
import { withoutXlwings } from './xlwings.js';

type Sign = Pick<RegExp, 'exec'>;

export interface MacroRule extends Verdict {
  /** The macros must show all of these. The last one is quoted. */
  readonly needs: readonly Sign[];
  readonly examples: Examples<string>;
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'im');

const AUTO_RUN =
  /\b(?:Sub|Function)[ \t]{1,16}(?:Auto_?(?:Open|Close|Exec|Exit|New)|Document_?(?:Open|Close|New|BeforeClose|Change|ContentControlOnEnter)|Workbook_(?:Open|Activate|BeforeClose|Deactivate|WindowActivate)|\w{1,64}_(?:Painted|Painting|Layout|BeforeNavigate2|DocumentComplete))\b/i;
const STARTS_PROGRAM = anyOf(
  // The function, or the statement: not the word in a message or a declaration.
  /(?<![\w"])(?<!\bAs |\bDim |\bSet )Shell\$?[ \t]{0,8}\(/,
  /\bShell(?<=(?:^\d*|[:.]|\b(?:Then|Else))[ \t]*Shell)\$?[ \t]+["\w]/,
  /\bShellExecute(?:Ex)?[AW]?\b|\bWin32_Process\b|\bWinExec\b|\bCreateProcess[AW]?\b/,
  /\bMacScript\b|\bExecuteExcel4Macro[ (]{1,4}"(?:EXEC|CALL)|\bSchedule\.Service\b|\bnew:\{?72C24DD5/,
);
const SHELL_OBJECT = /\bWScript\.Shell\b/i;
/** The shell object is also the usual way to find the desktop folder. */
const ASKS_SHELL = /\.(?:SpecialFolders|ExpandEnvironmentStrings|RegRead|Popup)\b/i;
const COMMANDS_SHELL = /\.[\s[_]{0,64}(?:Run|Exec|RegWrite|CreateShortcut|SendKeys)\b|\bCallByName\b/i;
const onlyAsksShell = (code: string): boolean => ASKS_SHELL.test(code) && !COMMANDS_SHELL.test(code);
const RUNS_PROGRAM: Sign = {
  exec: (code) => STARTS_PROGRAM.exec(code) ?? (onlyAsksShell(code) ? null : SHELL_OBJECT.exec(code)),
};
function onlyRunsXlwings(code: string): boolean {
  const rest = withoutXlwings(code);
  return rest !== undefined && !STARTS_PROGRAM.test(rest) && !COMMANDS_SHELL.test(rest);
}
const DOWNLOADS = anyOf(
  /\bURLDownloadTo(?:Cache)?File[AW]?\b|XMLHTTP|\bWinHttpRequest\b|\bInternet(?:OpenUrl|ReadFile)/,
  /\bDownload(?:File|String|Data)\b|\bInvoke-WebRequest\b|\b(?:certutil|bitsadmin|curl|wget|mshta|iwr)\b.{0,200}https?:/,
);
const WRITES_FILE = /\.SaveToFile\b|\bURLDownloadTo|\bFor (?:Binary|Output)\b|\.CreateTextFile\b/i;
const RUNS_MEMORY = /\b(?:VirtualAlloc(?:Ex)?|NtAllocateVirtualMemory|WriteProcessMemory|HeapCreate)\b/i;
const STARTS_THREAD = /\b(?:Create(?:Remote)?Thread|QueueUserAPC|Enum\w{4,24}|CallWindowProc[AW]?)\b/i;
const LOWERS_SECURITY = /\b(?:AccessVBOM|VBAWarnings|VirusProtection|AmsiScanBuffer)\b/i;

const onOpen = (body: string): string => `Sub Workbook_Open()\n  ${body}\nEnd Sub`;
const onClick = (body: string): string => `Sub Button1_Click()\n  ${body}\nEnd Sub`;
const DESKTOP = 'Set host = CreateObject("WScript.Shell"): path = host.SpecialFolders("Desktop")';
const FETCH = 'Set request = CreateObject("MSXML2.XMLHTTP")';

export const VBA_RULES: readonly MacroRule[] = [
  {
    id: 'macro',
    description: 'The document holds macros.',
    severity: 'low',
    needs: [/\b(?:Sub|Function)[ \t]{1,16}\S/i],
    examples: { found: [onClick('Beep')], passed: ['Attribute VB_Name = "Sheet1"'] },
  },
  {
    id: 'macro-auto-run',
    description: 'A macro runs by itself when the document is opened or closed.',
    severity: 'low',
    evidence: 'macro-auto-run',
    needs: [AUTO_RUN],
    examples: { found: [onOpen('Beep')], passed: [onClick('Beep')] },
  },
  {
    id: 'macro-runs-program',
    description: 'A macro starts another program.',
    severity: 'medium',
    evidence: 'macro-auto-run',
    needs: [{ exec: (code) => (onlyRunsXlwings(code) ? null : RUNS_PROGRAM.exec(code)) }],
    examples: {
      found: [
        'Shell "notepad"',
        'If ready Then Shell path',
        'id = Shell(path)',
        '10 VBA.Shell path',
        `${DESKTOP}: host.Run path`,
      ].map(onClick),
      passed: ['MsgBox "Ask the Shell station"', 'Dim shell As Long', DESKTOP].map(onClick),
    },
  },
  {
    id: 'macro-downloads',
    description: 'A macro fetches something from the network.',
    severity: 'low',
    evidence: 'download-and-run',
    needs: [DOWNLOADS],
    examples: { found: [onClick(FETCH)], passed: [onClick('Range("A1") = "https://example.com"')] },
  },
  {
    id: 'macro-auto-runs-program',
    description: 'The macros run by themselves, and start another program.',
    severity: 'high',
    evidence: 'macro-auto-run',
    needs: [AUTO_RUN, RUNS_PROGRAM],
    examples: { found: [onOpen('Shell "notepad"')], passed: [onClick('Shell "notepad"'), onOpen('Beep')] },
  },
  {
    id: 'macro-auto-downloads',
    description: 'The macros run by themselves, and save a file from the network.',
    severity: 'medium',
    evidence: 'download-and-run',
    needs: [AUTO_RUN, WRITES_FILE, DOWNLOADS],
    examples: {
      found: [onOpen(`${FETCH}: body.SaveToFile path`), onOpen(`${FETCH}: Open path For Output As #1`)],
      passed: [onOpen(FETCH)],
    },
  },
  {
    id: 'macro-downloads-and-runs',
    description: 'The macros fetch something from the network, and start a program.',
    severity: 'high',
    evidence: 'download-and-run',
    needs: [RUNS_PROGRAM, DOWNLOADS],
    examples: { found: [onClick(`${FETCH}: Shell path`)], passed: [onClick(FETCH)] },
  },
  {
    id: 'macro-runs-machine-code',
    description: 'A macro allocates memory and runs it as code.',
    severity: 'high',
    needs: [STARTS_THREAD, RUNS_MEMORY],
    examples: { found: [onClick('CreateThread VirtualAlloc(size)')], passed: [onClick('EnumWindows AddressOf List')] },
  },
  {
    id: 'macro-lowers-security',
    description: "A macro touches Office's macro security or the virus scanner's interface.",
    severity: 'medium',
    needs: [LOWERS_SECURITY],
    examples: { found: ['Options.VirusProtection = False'], passed: ['Application.DisplayAlerts = False'] },
  },
];

export const FORMULA_RULES: readonly MacroRule[] = [
  {
    id: 'excel4-runs-program',
    description: 'An Excel 4 macro starts a program or calls into a library.',
    severity: 'high',
    evidence: 'macro-auto-run',
    needs: [/\b(?:EXEC|EXECUTE|CALL|REGISTER)\(/i],
    examples: { found: ['EXEC("notepad")'], passed: ['ALERT("Executed")'] },
  },
  {
    id: 'excel4-downloads',
    description: 'An Excel 4 macro fetches a file from the network.',
    severity: 'high',
    evidence: 'download-and-run',
    needs: [DOWNLOADS],
    examples: { found: ['CALL("urlmon","URLDownloadToFileA")'], passed: ['OPEN("prices.xls")'] },
  },
];
