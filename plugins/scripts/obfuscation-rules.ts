import type { Focus } from './focus.js';
import { type ScriptRule, WINDOWS } from './rule.js';

/** These read the script as written, since spelling its strings out would remove the signs. */
export const OBFUSCATION_RULES: readonly ScriptRule[] = [
  {
    id: 'packed-script',
    description: 'The script unpacks itself and evaluates the result.',
    severity: 'medium',
    evidence: 'obfuscation',
    languages: ['javascript'],
    sign: /\beval\(function\(p,a,c,k,e,[dr]\)/g,
    examples: {
      found: ['ev¦al(function(p,a,c,k,e,d){return p}("0",1,1,[]))'],
      passed: ['eval(function(){return 1}())'],
    },
  },
  {
    id: 'symbols-only-script',
    description: 'The script is spelled in brackets and operators alone.',
    severity: 'medium',
    evidence: 'obfuscation',
    languages: ['javascript'],
    sign: /!\[\]\+\[\]\)[[\]()!+]{200}|=~\[\];.{1,16}=\{___:\+\+|ﾟωﾟﾉ ?=/g,
    examples: { found: [`(![]+[])${'[+[]]+(![]+[])'.repeat(20)}`], passed: ['const letters = (![]+[])[0]'] },
  },
  {
    id: 'encoded-script',
    description: "The script is scrambled with Microsoft's Script Encoder.",
    severity: 'medium',
    evidence: 'obfuscation',
    languages: ['javascript', 'vbscript', 'asp'],
    sign: /#@~\^[\w+/]{6}==/g,
    examples: { found: ['#@¦~^AAAAAA==text'], passed: ["' the characters #@~^ are special"] },
  },
  {
    id: 'evaluates-built-text',
    description: 'Evaluates text that it builds from character codes or reads backwards.',
    severity: 'medium',
    evidence: 'decode-and-evaluate',
    languages: [...WINDOWS, 'javascript', 'python', 'php', 'asp'],
    sign: /(?<![\w.>$:])(?:Execute(?:Global)?|eval|exec)[ (]{1,3}(?:chrw?\(|String\.fromCharCode\(\d{2,3}, ?\d|StrReverse\(|strrev\(|["']{2}\.join\((?:map\(|\[)?chr|bytes\(\[|["'](?:\\x[\da-f]{2}){8})/gi,
    examples: {
      found: ['Exe¦cute(Chr(49) & Chr(50))', 'ex¦ec("".join(map(chr, codes)))'],
      passed: ['db.Execute(Chr(34) & name)'],
    },
  },
  {
    id: 'runs-decoded-command',
    description: 'Runs a command or code that it decodes.',
    severity: 'medium',
    evidence: 'decode-and-evaluate',
    languages: ['javascript', 'python'],
    sign: /\.(?:exec|execSync|Popen|run|call)\((?:atob\(|Buffer\.from\([^()]{1,4096}["'](?:base64|hex)["']|[\w().'"]{0,32}b64decode\()/g,
    nearby: [/child_process|subprocess|builtins/],
    examples: {
      found: ["require('child_pro¦cess').exec(Buffer.from(text, 'base64').toString())"],
      passed: ['pattern.exec(atob(token))'],
    },
  },
  {
    id: 'writes-escaped-page',
    description: 'Writes markup into the page that is escaped letter by letter.',
    severity: 'medium',
    evidence: 'obfuscation',
    languages: ['javascript'],
    sign: /document\.write\((?:unescape|decodeURIComponent)\(["'](?:%[2-7][\da-f]){24}/gi,
    examples: {
      found: [`document.wri¦te(unescape('${'%41'.repeat(24)}'))`],
      passed: ["document.write(unescape('%3Cscript src=a.js%3E'))"],
    },
  },
  {
    id: 'evaluates-decoded-loop',
    description: 'Decodes characters in a loop and evaluates the result.',
    severity: 'medium',
    evidence: 'decode-and-evaluate',
    languages: ['vbscript'],
    sign: /^[ \t]{0,16}Execute(?:Global)?[ (]/gim,
    nearby: [/& ?ChrW?\((?!\d+\))/i, /\bNext\b|\bLoop\b/i],
    examples: {
      found: ['For Each n In codes\ns = s & Chr(n - 3)\nNext\nExe¦cute s'],
      passed: ['ExecuteGlobal file.ReadAll()'],
    },
  },
  {
    id: 'powershell-evaluates-built-text',
    description: 'Evaluates text that PowerShell builds from character codes.',
    severity: 'medium',
    evidence: 'decode-and-evaluate',
    languages: WINDOWS,
    sign: /\b(?:iex|Invoke-Expression)\b/gi,
    nearby: [
      /\[char\[\]\] ?@?\( ?\d|\[char\] ?\(? ?(?:\[\w{1,12}\][^\n]{0,20})?\$_|-bxor|(?:\[char\] ?\d{2,3} ?\+ ?){4}/i,
      /-join|::join|\+ ?\[char\]/i,
    ],
    examples: { found: ['ie¦x (-join (49,50 | % { [char]$_ }))'], passed: ['Invoke-Expression ($parts -join " ")'] },
  },
  {
    id: 'powershell-spells-iex',
    description: 'Picks the letters of Invoke-Expression out of a built-in variable.',
    severity: 'high',
    evidence: 'obfuscation',
    languages: WINDOWS,
    sign: /\$(?:env:comspec|shellid|pshome)\[ ?\d{1,2} ?(?:,|\] ?\+)|\$VerbosePreference[^\n]{0,16}\[1, ?3\]/gi,
    examples: { found: ["&($env:com¦spec[4,15,25] -join '')"], passed: ['& $env:ComSpec /c dir'] },
  },
  {
    id: 'batch-spelled-from-variables',
    description: 'Commands are spelled letter by letter from variables.',
    severity: 'medium',
    evidence: 'obfuscation',
    languages: ['batch'],
    sign: /(?:[%!][^\s%!:]{1,32}:~ ?-?\d{1,3}, ?1[%!] ?){6}/g,
    examples: { found: ['%a:~3,1%'.repeat(8)], passed: ['set day=%date:~6,4%%date:~3,2%%date:~0,2%'] },
  },
  {
    id: 'shell-evaluates-built-text',
    description: 'Runs text that it builds from escapes, reads backwards or pieces together from many variables.',
    severity: 'medium',
    evidence: 'decode-and-evaluate',
    languages: ['shell'],
    sign: /\| ?(?:rev|tr \S{3,24} \S{3,24}) ?\| ?(?:ba)?sh\b|(?:\\x[\da-f]{2}){8}["']? ?\| ?(?:ba)?sh\b|\beval "?(?:\$\(printf ["']|\$')(?:\\x?[\da-f]{2,3}){8}|\beval "(?:\$\w{1,5}){12}/g,
    examples: {
      found: ['echo di | re¦v | s¦h'],
      passed: ['echo "$path" | rev | cut -d/ -f1', 'eval "$command$arguments"'],
    },
  },
];

/** Words that ordinary code has no reason to spell in pieces. */
const TELLING_WORD =
  /wscript\.shell|adodb\.stream|powershell|cmd\.exe|download(?:string|file)|invoke-expression|new-object|net\.webclient|frombase64string|amsiutils|certutil|bitsadmin|mshta|base64_decode|gzinflate|shell_exec|create_function|b64decode|\/dev\/tcp/gi;
/** Functions that a language can call by a name in a string. */
const TELLING_CALLS = new Map([
  ['php', /["'](?:assert|system|passthru|eval)["']/gi],
  ['javascript', /\[["'](?:eval|atob)["']\]\(/g],
  ['powershell', /[&.] ?\(?["']iex["']/gi],
]);

export const TELLING_PATTERNS: readonly RegExp[] = [TELLING_WORD, ...TELLING_CALLS.values()];

export const CONCEALED_NAME = {
  id: 'concealed-name',
  description: 'The name of a powerful command or object is spelled so that a search does not find it.',
  severity: 'medium',
  evidence: 'obfuscation',
} as const;

/** The first telling word that shows only once the script's strings are spelled out. */
export function findConcealedName(
  written: string,
  { text: folded, candidates }: Focus,
  language: string,
): RegExpExecArray | undefined {
  if (written === folded) return undefined;
  for (const pattern of [TELLING_WORD, TELLING_CALLS.get(language)]) {
    if (!pattern || !candidates.has(pattern)) continue;
    let plain: Set<string> | undefined;
    for (const match of folded.matchAll(pattern)) {
      plain ??= new Set(written.match(pattern)?.map((word) => word.toLowerCase()));
      if (!plain.has(match[0].toLowerCase())) return match;
    }
  }
  return undefined;
}
