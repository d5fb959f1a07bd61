import type { Severity } from 'sallyport/plugin';

/** Something that a block of code is able to do. Ordinary programs do all of these, so none asks for a review. */
export interface Indicator {
  readonly id: string;
  readonly description: string;
  readonly severity: Extract<Severity, 'info' | 'low'>;
  readonly pattern: RegExp;
  readonly matches: string;
  readonly passes: string;
}

export const INDICATORS: readonly Indicator[] = [
  {
    id: 'dynamic-evaluation',
    description: 'Evaluates a string as code',
    severity: 'low',
    pattern: /(?<![\w.])(?:eval|exec|new Function|__import__|pickle\.loads?)\(|\beval ["$]|\bInvoke-Expression\b/,
    matches: 'eval(expression)',
    passes: 'model.eval()',
  },
  {
    id: 'process-execution',
    description: 'Starts another program',
    severity: 'low',
    pattern:
      /\b(?:os\.(?:system|popen|exec\w{0,3})\(|subprocess\.\w|child_process|Runtime\.getRuntime\(\)\.exec|ProcessBuilder|exec\.Command|Start-Process|WScript\.Shell|shell_exec\()/,
    matches: "subprocess.run(['ls'])",
    passes: 'process.stdout.write(line)',
  },
  {
    id: 'file-deletion',
    description: 'Deletes files',
    severity: 'low',
    pattern:
      /\b(?:rm -[a-zA-Z]{0,3}[rRf]|shutil\.rmtree|os\.(?:remove|unlink)\(|fs\.(?:rm|unlink)|Remove-Item|del \/[fsq])/,
    matches: 'rm -rf build',
    passes: 'items.remove(first)',
  },
  {
    id: 'data-deletion',
    description: 'Drops or empties a table or a database',
    severity: 'low',
    pattern: /\b(?:DROP (?:TABLE|DATABASE|SCHEMA)|TRUNCATE TABLE|drop (?:table|database|schema))\b/,
    matches: 'DROP TABLE drafts;',
    passes: 'SELECT drop_rate FROM links;',
  },
  {
    id: 'privilege-use',
    description: 'Runs with raised privileges or opens up permissions',
    severity: 'low',
    pattern: /\b(?:sudo \S|chmod (?:-R )?(?:777|[ug]?\+s)|setuid\(|Set-ExecutionPolicy|-Verb RunAs)/,
    matches: 'sudo apt update',
    passes: 'chmod 644 notes.txt',
  },
  {
    id: 'persistence',
    description: 'Arranges to run again later',
    severity: 'low',
    pattern:
      /\b(?:crontab |schtasks \/create|systemctl enable|launchctl load|CurrentVersion\\{1,2}Run|authorized_keys)/,
    matches: 'systemctl enable nginx',
    passes: 'systemctl status nginx',
  },
  {
    id: 'network-access',
    description: 'Uses the network',
    severity: 'info',
    pattern:
      /\b(?:curl |wget |fetch\(|requests\.(?:get|post|put)|urllib|XMLHttpRequest|socket\.socket|Invoke-WebRequest|WebClient)/,
    matches: "await fetch('/api')",
    passes: 'cursor.fetchall()',
  },
  {
    id: 'decoding',
    description: 'Decodes base64 or character codes',
    severity: 'info',
    pattern: /\b(?:atob\(|b64decode|base64_decode|base64 (?:-d|--decode)|FromBase64String|fromCharCode)/,
    matches: 'base64.b64decode(text)',
    passes: 'base64.b64encode(data)',
  },
];

const ANY_INDICATOR = new RegExp(INDICATORS.map(({ pattern }) => pattern.source).join('|'));

/** The first match of each indicator in `code`. */
export function findIndicators(code: string): { indicator: Indicator; start: number; end: number }[] {
  if (!ANY_INDICATOR.test(code)) return [];
  return INDICATORS.flatMap((indicator) => {
    const match = indicator.pattern.exec(code);
    return match ? [{ indicator, start: match.index, end: match.index + match[0].length }] : [];
  });
}
