// Most of a program in a general language is nowhere near anything that a rule looks for. One cheap pass finds the
// places that are, and the rules read only those. The tests check that every rule's examples hold a cue.

const FOCUSED_LANGUAGES = new Set(['javascript', 'python', 'php']);
/** More than any rule reaches from its cue. */
const RADIUS_CHARACTERS = 2000;
const HASHED_CHARACTERS = 4;

/** In lower case, and at least four characters long. `␣` is a space. A leading `^` means: not as a method or inside a word. */
const CUES = `
  ^eval .eval( ^exec( ^exec␣( ^execute new␣function vm.runin ^assert($ ^assert(@ system( popen passthru shell_exec
  child_process subprocess .spawn( ^spawn( detached virtualalloc no_window creationflags sw_hide

  ^atob b64decode base64_decode "base64") 'base64') "hex") 'hex') base64␣- base32␣- ^xxd␣ openssl␣ gzinflate
  document.write ![]+ =~[] #@~^ ﾟωﾟﾉ

  ^curl␣ ^curl. ^wget ^tftp lwp-download ^fetch␣- urlretrieve urlopen requests.get createwritestream writefilesync
  file_put_contents create_function $_get $_post $_request $_cookie process.env) os.environ) document.cookie

  powershell pwsh cmd.exe wscript adodb savetofile urldownload downloadstring downloadfile downloaddata invoke- ^iwr␣
  ^irm␣ ^iex␣ ^iex( new-object net.webclient frombase64string amsiutils bitsadmin start-bits certutil mshta regsvr32
  rundll32 sockets.tcp schtasks @reboot

  /dev/ /bin/ ^rm␣- ^rm␣/ ^rm␣~ os.walk(' os.walk(" os.walk(os find␣/ find␣~ find␣$ rmtree rm_rf rimraf rmsync rmdirsync fs.rm remove-item ^del␣/ ^rd␣/ rmdir␣/
  erase␣/ vssadmin wmic␣ wbadmin format␣c: :|:& :␣|␣:

  netcat ncat␣ ^nc␣- ^nc␣1 ^nc␣2 ^nc.exe socat telnet␣ fsockopen dup2 .recv net.connect net.createconnection
  net.socket .fileno( .ssh/ .aws/ /etc/shadow /etc/passwd .kube/ .git-cred`
  .trim()
  .split(/\s+/)
  .map((cue) => ({
    word: Buffer.from(cue.replace(/^\^/, '').replaceAll('␣', ' '), 'latin1'),
    standsAlone: cue.startsWith('^'),
  }));

/** Older characters are shifted out, so the hash is of the last four. Case is ignored. */
const roll = (hash: number, code: number): number => ((hash << 4) ^ (code | 0x20)) & 0xffff;

const CUES_BY_HASH = new Map<number, typeof CUES>();
const IS_CUE_HASH = new Uint8Array(0x10000);
for (const cue of CUES) {
  const hash = cue.word.subarray(0, HASHED_CHARACTERS).reduce(roll, 0);
  CUES_BY_HASH.set(hash, [...(CUES_BY_HASH.get(hash) ?? []), cue]);
  IS_CUE_HASH[hash] = 1;
}

function isCueAt(units: Buffer, start: number, hash: number): boolean {
  for (const { word, standsAlone } of CUES_BY_HASH.get(hash) ?? []) {
    let same = 0;
    while (same < word.length && ((units[start + same] ?? 0) | 0x20) === ((word[same] as number) | 0x20)) same++;
    if (same === word.length && !(standsAlone && /[\w.]/.test(String.fromCharCode(units[start - 1] ?? 0)))) return true;
  }
  return false;
}

export function surroundingsOfCues(code: string): string {
  // One byte a character keeps the offsets, and bytes are much faster to walk than a string.
  const units = Buffer.from(code, 'latin1');
  const isCueHash = IS_CUE_HASH;
  const pieces: string[] = [];
  let from = 0;
  let until = 0;
  for (let at = 0, hash = 0, end = units.length; at < end; at++) {
    hash = roll(hash, units[at] as number);
    if (isCueHash[hash] === 0 || !isCueAt(units, at + 1 - HASHED_CHARACTERS, hash)) continue;
    if (at - RADIUS_CHARACTERS > until) {
      if (until > 0) pieces.push(code.slice(from, until));
      from = at - RADIUS_CHARACTERS;
    }
    until = at + RADIUS_CHARACTERS;
  }
  return [...pieces, code.slice(from, until)].join('\n');
}

/** The parts of `code` that rules need to read. Short code, and languages made of commands, are read whole. */
export function focusOf(code: string, language: string): string {
  return FOCUSED_LANGUAGES.has(language) && code.length > RADIUS_CHARACTERS ? surroundingsOfCues(code) : code;
}
