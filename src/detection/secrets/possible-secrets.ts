// A false alarm costs a review, but a needless mask costs nothing. So excerpts lose more than is ever reported.
import { matchesOf } from '../text/matches.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

const NAME =
  '(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|pin|otp|cv[vc]2?)|secret|token|mnemonic|(?:api|secret|private|access)[_-]?key|security[_ -]?code)';
const SETTING = String.raw`${NAME}\\{0,3}["']? {0,4}[:=] {0,4}`;
/** Programs whose one-letter option is a password. */
const PASSWORD_OPTION = [
  /\b(?:useradd|usermod|sshpass|mongo\w{0,8}|sqlcmd|login|zip|unzip) [^\n]{0,200}?(?<= )-p ?/,
  /\bredis-cli [^\n]{0,200}?(?<= )-a /,
  /\bldap\w{1,8} [^\n]{0,200}?(?<= )-w /,
  /\bnet user [^\s]{1,64} (?!\/)/,
  /\b(?:ConvertTo-SecureString|identified by) /,
].map(({ source }) => source);
const LEAD = [SETTING, String.raw`(?<![\w-])--?(?:[a-z]{1,16}-)?${NAME} (?!-)`, ...PASSWORD_OPTION].join('|');
const POSSIBLE_SECRET = new RegExp(
  String.raw`(?:${LEAD})(?:\\{0,3}"([^"\n]{1,256})|'([^'\n]{1,256})|([^\s"',;&{}[\]]{3,256}))`,
  'gi',
);

/** Whatever is given as a password, a key or a card's code, however weak or word-like it is. */
export function findPossibleSecrets(text: string, found: SecretMatch[]): void {
  for (const { 0: whole, 1: doubleQuoted, 2: singleQuoted, 3: bare, index } of matchesOf(POSSIBLE_SECRET, text)) {
    const value = doubleQuoted ?? singleQuoted ?? (bare as string);
    const end = index + whole.length;
    found.push({
      start: end - value.length,
      end,
      type: 'generic-secret',
      label: 'Secret',
      kind: 'credential',
      confidence: CONFIDENCE.doubtful,
    });
  }
}
