const NAMES_BY_EXTENSION = {
  sh: 'sh bash zsh ksh fish shell console terminal shell-session shellscript',
  py: 'py python python2 python3 ipython',
  js: 'js javascript node nodejs jsx mjs cjs',
  ts: 'ts typescript tsx',
  ps1: 'ps1 ps powershell pwsh posh',
  bat: 'bat batch cmd dos',
  vbs: 'vbs vbscript vb',
  vba: 'vba',
  php: 'php',
  pl: 'pl perl',
  rb: 'rb ruby',
  sql: 'sql mysql postgresql psql sqlite',
  html: 'html htm',
  c: 'c cpp c++ h',
  cs: 'cs csharp c#',
  go: 'go golang',
  rs: 'rs rust',
  java: 'java',
  json: 'json',
  yaml: 'yaml yml',
};
const EXTENSIONS = new Map(
  Object.entries(NAMES_BY_EXTENSION).flatMap(([extension, names]) =>
    names.split(' ').map((name) => [name, extension] as const),
  ),
);

/** The extension for a fence's language. The host tells the type of a `txt` block from its content. */
export function extensionFor(language: string): string {
  return EXTENSIONS.get(language.toLowerCase()) ?? 'txt';
}
