import { type ScriptRule, WINDOWS } from './rule.js';

const REQUEST = String.raw`@?\$_(?:GET|POST|REQUEST|COOKIE)\[`;
const RUNS = String.raw`\b(?:eval|system|passthru|shell_exec|exec|popen) ?\( ?`;
const REQUEST_AS_CODE = [
  // As the name of a function, or as the argument of a function whose name is in a variable.
  String.raw`${REQUEST}[^\]\n]{1,40}\] ?\(`,
  String.raw`[;{@] ?\$\w{1,32}\(${REQUEST}`,
  // Between backticks, or as a replacement that is evaluated.
  String.raw`(?:echo|print|=) ?\x60${REQUEST}`,
  String.raw`preg_replace\(["'].{1,40}e["'], ?${REQUEST}`,
  // Through a variable, within a few lines.
  String.raw`\$(\w{1,32}) ?= ?(?:base64_decode\()?${REQUEST}[^]{1,400}?${RUNS}\$\1\b`,
];

/** What code does once it is in: run more code, blind the defences, and take things out. */
export const INTRUSION_RULES: readonly ScriptRule[] = [
  {
    id: 'loads-assembly-from-memory',
    description: 'Loads a .NET program straight from downloaded or decoded bytes.',
    severity: 'high',
    evidence: 'decode-and-evaluate',
    languages: WINDOWS,
    sign: /Reflection\.Assembly\]::Load\(/gi,
    nearby: [/FromBase64String|DownloadData|-bxor/i, /\.Invoke\(|EntryPoint|\]::Main\(/i],
    examples: {
      found: ['[Reflection.Assem¦bly]::Load([Convert]::FromBase64¦String($a)).Entry¦Point.Invoke($null, $null)'],
      passed: ['[Reflection.Assembly]::Load("System.Web")'],
    },
  },
  {
    id: 'runs-machine-code',
    description: 'Allocates executable memory and starts a thread in it.',
    severity: 'high',
    evidence: 'machine-code',
    languages: [...WINDOWS, 'python'],
    sign: /\bVirtualAlloc(?:Ex)?\b/g,
    nearby: [
      /\bCreate(?:Remote)?Thread\b/,
      /RtlMoveMemory|Marshal\]::Copy|memmove|memset|WriteProcessMemory/i,
      /0x40\b|&H40\b|EXECUTE_READWRITE/i,
    ],
    examples: {
      found: [
        'p = k.Virtual¦Alloc(0, n, 0x3000, 0x40)\nk.RtlMove¦Memory(p, data, n)\nk.Create¦Thread(0, 0, p, 0, 0, 0)',
      ],
      passed: ['p = k.VirtualAlloc(0, n, 0x3000, 0x04)'],
    },
  },
  {
    id: 'blinds-virus-scanner',
    description: "Switches off Windows' scanning of scripts or files.",
    severity: 'high',
    evidence: 'defence-evasion',
    languages: WINDOWS,
    sign: /\bamsi(?:InitFailed|Utils|ScanBuffer)\b|Set-MpPreference -Disable(?:Realtime|Behavior|IOAV)\w{1,16}[ :]{1,4}(?:\$true|1)/gi,
    examples: { found: ['Set-MpPre¦ference -DisableRealtime¦Monitoring $true'], passed: ['Get-MpPreference'] },
  },
  {
    id: 'sends-environment',
    description: "Sends all of the process's environment variables over the network.",
    severity: 'medium',
    evidence: 'credential-theft',
    languages: ['javascript', 'python'],
    sign: /JSON\.stringify\(process\.env\)|(?:json\.dumps\(|data ?= ?|json ?= ?)(?:dict|str)\(os\.environ\)/g,
    nearby: [
      /\b(?:https?\.request|https?\.get|fetch|axios\.post|requests\.post|urlopen)\(/,
      /["'`]https?:\/\/(?!localhost|127\.)|\bhost(?:name)?: ?["']/,
    ],
    examples: {
      found: ['fetch("https://a.example", { method: "POST", body: JSON.stringify(process.e¦nv) })'],
      passed: ['console.log(JSON.stringify(process.env))'],
    },
  },
  {
    id: 'request-chooses-code',
    description: 'Lets a web request choose the code or the command that runs.',
    severity: 'high',
    evidence: 'webshell',
    languages: ['php'],
    sign: new RegExp(REQUEST_AS_CODE.join('|'), 'g'),
    examples: {
      found: ["$_G¦ET['f']($_G¦ET['a']);", "$c = $_PO¦ST['c'];\necho shell_ex¦ec($c);"],
      passed: ["$name = $_GET['name'];\nsystem('uptime');"],
    },
  },
];
