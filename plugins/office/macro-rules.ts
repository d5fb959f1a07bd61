import type { Examples, Verdict } from './rule.js';

export interface MacroRule extends Verdict {
  /** The macros must show all of these. The last one is quoted. */
  readonly needs: readonly RegExp[];
  readonly examples: Examples<string>;
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'im');

const AUTO_RUN =
  /\b(?:Sub|Function)[ \t]{1,16}(?:Auto_?(?:Open|Close|Exec|Exit|New)|Document_?(?:Open|Close|New|BeforeClose|Change|ContentControlOnEnter)|Workbook_(?:Open|Activate|BeforeClose|Deactivate|WindowActivate)|\w{1,64}_(?:Painted|Painting|Layout|BeforeNavigate2|DocumentComplete))\b/i;
const RUNS_PROGRAM = anyOf(
  /(?<![\w"])(?<!\bAs |\bDim |\bSet )Shell\$?(?:[ \t]{0,8}\(|[ \t]{1,8}["\w])/,
  /\bWScript\.Shell\b|\bShellExecute(?:Ex)?[AW]?\b|\bWin32_Process\b|\bWinExec\b|\bCreateProcess[AW]?\b/,
  /\bMacScript\b|\bExecuteExcel4Macro[ (]{1,4}"(?:EXEC|CALL)|\bSchedule\.Service\b|\bnew:\{?72C24DD5/,
);
const DOWNLOADS = anyOf(
  /\bURLDownloadTo(?:Cache)?File[AW]?\b|XMLHTTP|\bWinHttpRequest\b|\bInternet(?:OpenUrl|ReadFile)/,
  /\bDownload(?:File|String|Data)\b|\bInvoke-WebRequest\b|\b(?:certutil|bitsadmin|curl|wget|mshta|iwr)\b.{0,200}https?:/,
);
const WRITES_FILE = /\.SaveToFile\b|\bURLDownloadTo|\bFor Binary\b/i;
const RUNS_MEMORY = /\b(?:VirtualAlloc(?:Ex)?|NtAllocateVirtualMemory|WriteProcessMemory|HeapCreate)\b/i;
const STARTS_THREAD = /\b(?:Create(?:Remote)?Thread|QueueUserAPC|Enum\w{4,24}|CallWindowProc[AW]?)\b/i;
const LOWERS_SECURITY = /\b(?:AccessVBOM|VBAWarnings|VirusProtection|AmsiScanBuffer)\b/i;

const onOpen = (body: string): string => `Sub Workbook_Open()\n  ${body}\nEnd Sub`;
const onClick = (body: string): string => `Sub Button1_Click()\n  ${body}\nEnd Sub`;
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
    needs: [RUNS_PROGRAM],
    examples: { found: [onClick('Shell "notepad"')], passed: [onClick('MsgBox "Shell prices"'), 'Dim shell As Long'] },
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
    examples: { found: [onOpen(`${FETCH}: body.SaveToFile path`)], passed: [onOpen(FETCH)] },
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
