import {
  type BehaviourRule,
  EVALUATES,
  evaluatesResult,
  INVOKE_EXPRESSION,
  isStillOpen,
  PIPE_TO_INTERPRETER,
  passesVariable,
} from './behaviour-rule.js';

const evidence = 'decode-and-evaluate';
const SHELL_DECODER =
  /\b(?:base(?:64|32) (?:-[a-z]?d|--decode)|xxd -(?:r|p -r)|openssl (?:enc|base64) (?:-\w{1,8} )?-d)/;
const DECODES =
  /\b(?:(?:urlsafe_)?b(?:64|32|16|85)decode|decodebytes|fromhex|unhexlify|zlib\.decompress|marshal\.loads|codecs\.decode|atob|unescape|fromCharCode|base64_decode|gz(?:inflate|uncompress|decode)|str_rot13|hex2bin|decode_?(?:base)?64) ?\(|\bBuffer\.from\((?=[^()]{0,400}["'](?:base64|hex)["']|["'][\w+/]{400})/;

export const DECODE_RULES: readonly BehaviourRule[] = [
  {
    id: 'decoded-text-piped-to-shell',
    evidence,
    description: 'Decodes text and pipes it into a shell or an interpreter',
    parts: [SHELL_DECODER, PIPE_TO_INTERPRETER],
    matches: ['echo aWQK | base¦64 -d | ba¦sh', 'xx¦d -r -p <<< 6964 | s¦h'],
    passes: ['echo aWQK | base64 -d | jq .', 'base64 -d key.txt > key.bin'],
  },
  {
    id: 'decoded-text-substituted-into-shell',
    evidence,
    description: 'Hands decoded text to a shell as its script',
    parts: [/\b(?:eval|(?:ba|z)?sh(?: -c| <<<)?) \\?["']?[$<]\(/, SHELL_DECODER],
    confirm: isStillOpen,
    matches: ['ev¦al "$(echo aWQK | base¦64 --decode)"'],
    passes: ['eval "$(ssh-agent)"; base64 -d key.txt'],
  },
  {
    id: 'evaluates-decoded-text',
    evidence,
    description: 'Evaluates text that it decodes',
    parts: [
      new RegExp(String.raw`${EVALUATES.source}|\bos\.(?:system|popen)\(|\bset(?:Timeout|Interval)\((?=atob|unescape)`),
      DECODES,
    ],
    reach: 'nearby',
    confirm: isStillOpen,
    matches: [
      "ex¦ec(base64.b64de¦code('cHJpbnQoMSk='))",
      "ev¦al(at¦ob('MQ=='))",
      "ev¦al(Buffer.from(s, 'hex').toString())",
    ],
    passes: ['eval(expression)\ndata = base64.b64decode(text)', 'pattern.exec(atob(token))'],
  },
  {
    id: 'decodes-then-evaluates',
    evidence,
    description: 'Decodes text and then evaluates it',
    parts: [DECODES, EVALUATES],
    reach: 'nearby',
    confirm: passesVariable,
    matches: ["code = base64.b64de¦code('cHJpbnQoMSk=')\nex¦ec(code)"],
    passes: ['image = base64.b64decode(text)\nresult = eval(formula)'],
  },
  {
    id: 'powershell-encoded-command',
    evidence,
    description: 'Gives PowerShell an encoded command',
    parts: [/\b(?:powershell|pwsh)(?:\.exe)? /, /(?<= )[-/]e(?:c|n[a-z]{0,12})? {1,4}["']?[a-z\d+/]{12}/],
    matches: ['power¦shell -nop -w hidden -e¦nc ZQBjAGgAbwAgADEA'],
    passes: ['powershell -ExecutionPolicy RemoteSigned -File build.ps1', 'pwsh -EncodedCommand $encoded'],
  },
  {
    id: 'powershell-evaluates-decoded-text',
    evidence,
    description: 'Evaluates decoded text in PowerShell',
    parts: [INVOKE_EXPRESSION, /\bFromBase64String\b/],
    confirm: evaluatesResult,
    matches: [
      "ie¦x ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64¦String('MQ==')))",
      '& ([script¦block]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64¦String($text))))',
    ],
    passes: [
      '$bytes = [Convert]::FromBase64String($text)',
      '$job = [scriptblock]::Create($filter); $key = [Convert]::FromBase64String($text)',
      `$job = [scriptblock]::Create("[Convert]::FromBase64String('$key').Length")`,
    ],
  },
  {
    id: 'powershell-decodes-then-evaluates',
    evidence,
    description: 'Decodes text in PowerShell and then evaluates it',
    parts: [/\bFromBase64String\b/, INVOKE_EXPRESSION],
    reach: 'nearby',
    matches: ['$s = $utf8.GetString([Convert]::FromBase64¦String($b))\nInvoke-Expre¦ssion $s'],
    passes: ['[IO.File]::WriteAllBytes($path, [Convert]::FromBase64String($text))'],
  },
];
