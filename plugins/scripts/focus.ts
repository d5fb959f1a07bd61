// Most of a program in a general language is nowhere near anything that a rule looks for. One cheap pass finds the
// places that are, and the rules read only those. The tests check that every rule's examples hold a cue.
import { LiteralMatcher } from '#formats';

/** The parts of a script that rules need to read. */
export interface Focus {
  readonly text: string;
  /** The patterns that are worth running on it. */
  readonly candidates: ReadonlySet<RegExp>;
}

const FOCUSED_LANGUAGES = new Set(['javascript', 'python', 'php']);
/** More than any rule reaches from its cue. */
const RADIUS_CHARACTERS = 2000;

/** Case is ignored. `␣` is a space. A leading `^` means: not as a method or inside a word. */
const CUES = `
  ^eval .eval( ^exec( ^exec␣( ^execute new␣function vm.runin ^assert($ ^assert(@ system( popen passthru shell_exec
  child_process subprocess .spawn( ^spawn( detached virtualalloc no_window creationflags sw_hide
  'assert' "assert" 'system' "system"

  ^atob b64decode base64_decode "base64") 'base64') "hex") 'hex') base64␣- base32␣- ^xxd␣ openssl␣ gzinflate
  document.write ![]+ =~[] #@~^ (o^_^o)

  ^curl␣ ^curl. ^wget ^tftp lwp-download ^fetch␣- urlretrieve urlopen requests.get createwritestream writefilesync
  file_put_contents create_function $_get $_post $_request $_cookie process.env) os.environ) document.cookie

  powershell pwsh cmd.exe wscript adodb savetofile urldownload downloadstring downloadfile downloaddata invoke- ^iwr␣
  ^irm␣ ^iex␣ ^iex( new-object net.webclient frombase64string amsiutils bitsadmin start-bits certutil mshta regsvr32
  rundll32 sockets.tcp schtasks @reboot

  /dev/ /bin/ ^rm␣- ^rm␣/ ^rm␣~ os.walk(' os.walk(" os.walk(os find␣/ find␣~ find␣$ rmtree rm_rf rimraf rmsync
  rmdirsync fs.rm remove-item ^del␣/ ^rd␣/ rmdir␣/ erase␣/ vssadmin wmic␣ wbadmin format␣c: :|:& :␣|␣:

  netcat ncat␣ ^nc␣- ^nc␣1 ^nc␣2 ^nc.exe socat telnet␣ fsockopen dup2 .recv net.connect net.createconnection
  net.socket .fileno( .ssh/ .aws/ /etc/shadow /etc/passwd .kube/ .git-cred`
  .trim()
  .split(/\s+/)
  .map((cue) => ({ word: cue.replace(/^\^/, '').replaceAll('␣', ' '), standsAlone: cue.startsWith('^') }));

const matcher = new LiteralMatcher(CUES.map(({ word }) => word));

export function passagesAroundCues(code: string): string {
  const pieces: string[] = [];
  let from = 0;
  let until = 0;
  matcher.scan(code, (index, end) => {
    const cue = CUES[index];
    if (cue?.standsAlone && /[\w.]/.test(code[end - cue.word.length - 1] ?? '')) return;
    if (end - RADIUS_CHARACTERS > until) {
      if (until > 0) pieces.push(code.slice(from, until));
      from = end - RADIUS_CHARACTERS;
    }
    until = end + RADIUS_CHARACTERS;
  });
  return [...pieces, code.slice(from, until)].join('\n');
}

/** The parts of `code` that rules need to read. Short code, and languages made of commands, are read whole. */
export function focusOf(code: string, language: string): string {
  return FOCUSED_LANGUAGES.has(language) && code.length > RADIUS_CHARACTERS ? passagesAroundCues(code) : code;
}
