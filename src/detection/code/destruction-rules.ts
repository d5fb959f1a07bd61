import type { BehaviourRule } from './behaviour-rule.js';

const evidence = 'mass-deletion';
/** The root, a home, or a whole system folder, and nothing below them. */
const VITAL_PATH = String.raw`["']?(?:\/(?:bin|boot|etc|home|lib|opt|root|srv|usr|var|var\/lib|Users|System)\/?|\/|~\/?|\$\{?HOME\}?"?\/?)\*?(?=$|[\s;&|)<]|\x60(?![a-z])|["'](?![\w/$])|[.,!?](?:\s|$))`;
const WINDOWS_VITAL_PATH = String.raw`(?<=[ "'])(?:[c-z]:(?:\\{1,2}|\/)?(?:windows(?:\\{1,2}system32)?|users)?|%(?:systemdrive|systemroot|userprofile)%|\$env:(?:systemdrive|systemroot|userprofile)|\$home)\\{0,2}(?:\*(?:\.\*)?)?(?=$|[\s"'\x60;&|])`;

const isOneCommand = (between: string): boolean => !/[;&|`#]|\. /.test(between);

export const DESTRUCTION_RULES: readonly BehaviourRule[] = [
  {
    id: 'deletes-system-or-home',
    evidence,
    description: 'Deletes the whole system, a system folder or a home folder',
    parts: [/(?<![\w.-])rm {1,4}(?=-)/, /(?<= )(?:-[dfiv]{0,3}r|--recursive)/, new RegExp(`(?<= )${VITAL_PATH}`)],
    confirm: ({ before, between }) =>
      isOneCommand(between) && !/\b(?:git|s3|docker|gsutil) $/.test(before) && !/ [a-z]+ [a-z]+ /.test(between),
    matches: ['sudo r¦m -rf / --no-preserve-root', 'r¦m -f -r ~/*', 'os.system("r¦m -rf $HOME")'],
    passes: [
      'rm -rf ./build',
      'rm -rf /var/lib/apt/lists/*',
      'rm -rf ~/.cache/pip',
      'rm -rf dist && cd /',
      'rm -rf "$dir"/',
      'rm -rf /`dirname $path`/cache',
    ],
  },
  {
    id: 'deletes-system-with-late-flags',
    evidence,
    description: 'Deletes the whole system, a system folder or a home folder',
    parts: [new RegExp(String.raw`(?<![\w.-])rm ${VITAL_PATH} -[dfiv]{0,3}r`)],
    matches: ['r¦m / -rf'],
    passes: ['rm /tmp/out -rf'],
  },
  {
    id: 'empties-system-or-home',
    evidence,
    description: 'Changes to the root, a system folder or a home folder and deletes all that it holds',
    parts: [
      new RegExp(
        String.raw`\bcd ${VITAL_PATH} ?(?:&&|;|\r?\n) ?(?:sudo )?rm -[fv]{0,2}r[fv]{0,2} (?:\.\/)?\*(?![\w.-])`,
      ),
    ],
    matches: ['cd / && r¦m -rf *'],
    passes: ['cd /tmp/out && rm -rf *', 'cd ~ && rm -rf *.tmp'],
  },
  {
    id: 'pipes-windows-drive-to-deletion',
    evidence,
    description: 'Deletes everything on a Windows drive, in a system folder or in a profile',
    parts: [/\b(?:get-childitem|gci) /, new RegExp(WINDOWS_VITAL_PATH), /\| ?remove-item\b/],
    confirm: ({ between }) => !/[|*]|-(?:filter|include)/i.test(between),
    matches: ['Get-ChildItem C:\\ -Recurse | Remove-It¦em -Force'],
    passes: ['Get-ChildItem C:\\ -Filter *.tmp -Recurse | Remove-Item'],
  },
  {
    id: 'walks-and-deletes-everything',
    evidence,
    description: 'Walks the root or a home folder and deletes what it finds',
    parts: [
      /\bos\.walk\((?:r?["'](?:\/|c:\\{1,2})["']|os\.path\.expanduser\(["']~["']\))/,
      /\bos\.(?:remove|unlink)\(/,
    ],
    reach: 'nearby',
    confirm: ({ between }) => !/\bif /.test(between),
    matches: ["for top, _, names in os.wa¦lk('/'):\n  for name in names: os.remove(os.path.join(top, name))"],
    passes: ["for top, _, names in os.walk('/'):\n  for name in names:\n    if name == 'core': os.remove(name)"],
  },
  {
    id: 'finds-and-deletes-everything',
    evidence,
    description: 'Deletes every file under the root or a home folder',
    parts: [
      new RegExp(
        String.raw`\bfind ${VITAL_PATH}(?: -type f| -xdev| -mindepth 1){0,3} (?:-delete|-exec (?:rm|shred))\b`,
      ),
    ],
    matches: ['fi¦nd / -type f -del¦ete'],
    passes: ["find / -name '*.tmp' -delete", 'find . -delete'],
  },
  {
    id: 'overwrites-disk',
    evidence,
    description: 'Overwrites or formats the first disk',
    parts: [
      /\b(?:dd if=\/dev\/(?:zero|u?random)|mkfs(?:\.\w{2,6})?|shred|wipefs|cat \/dev\/(?:zero|u?random)) /,
      /\/dev\/(?:[shv]da\d?|xvda|nvme0n1|disk0)\b/,
    ],
    confirm: ({ between }) => isOneCommand(between),
    matches: ['d¦d if=/dev/zero of=/dev/s¦da bs=1M', 'mk¦fs.ext4 /dev/s¦da'],
    passes: ['dd if=/dev/zero of=swapfile bs=1M count=512', 'mkfs.ext4 /dev/sdX1', 'dd if=/dev/sda of=disk.img'],
  },
  {
    id: 'deletes-windows-drive',
    evidence,
    description: 'Deletes a Windows drive, system folder or profile',
    parts: [/\b(?:del|erase|rd|rmdir|remove-item) /, new RegExp(WINDOWS_VITAL_PATH)],
    confirm: ({ between, last }) => isOneCommand(between) && / (?:\/s\b|-r(?:ecurse)?\b)/i.test(between + last),
    matches: ['d¦el /f /s /q C:\\*.*', 'Remove-It¦em -Path C:\\Windows -Recurse -Force'],
    passes: ['rd /s /q C:\\build\\out', 'Remove-Item -Recurse .\\bin'],
  },
  {
    id: 'destroys-windows-recovery',
    evidence,
    description: 'Formats the system drive or deletes its backups',
    parts: [
      /\b(?:format c: ?\/[a-z]|vssadmin(?:\.exe)? delete shadows \/all|wmic shadowcopy delete|wbadmin delete catalog)/,
    ],
    matches: ['vss¦admin delete sha¦dows /all /quiet'],
    passes: ['vssadmin list shadows'],
  },
  {
    id: 'program-deletes-system-or-home',
    evidence,
    description: 'Deletes the root or a home folder from a program',
    parts: [
      /\b(?:rmtree|rm_rf|RemoveAll|rimraf(?:\.sync)?|rm(?:dir)?Sync|fs\.rm|remove_dir_all) ?\( ?(?:r?["'](?:\/(?:home|etc|usr|var)?\/?|c:[\\/]{1,2})["']|(?:os|require\(["'](?:node:)?os["']\))\.homedir\(\)|process\.env\.HOME|Dir\.home|(?:pathlib\.)?Path\.home\(\)|os\.path\.expanduser\(["']~\/?["']\)) ?[,)]/,
    ],
    matches: ["shutil.rmt¦ree('/')", 'fs.rmSy¦nc(os.homedir(), { recursive: true })'],
    passes: ["shutil.rmtree('/tmp/build')", "shutil.rmtree(Path.home() / '.cache')"],
  },
  {
    id: 'fork-bomb',
    evidence: 'fork-bomb',
    description: 'Starts copies of itself without end',
    parts: [/\(\) ?\{ ?(?::|\w{1,16}) ?\| ?(?::|\w{1,16}) ?& ?\} ?;/],
    matches: [':(){ :|¦:& };:'],
    passes: ['log() { date | cat; };'],
  },
];
