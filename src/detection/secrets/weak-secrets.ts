// Too like an ordinary word or number to hold a text for review, but no redacted text may keep one.
import { matchesOf } from '../text/matches.js';
import { exampleTester } from './example-values.js';
import { withoutHarmless } from './harmless-secrets.js';
import { findCandidates } from './identify-secrets.js';
import { isPlaceholder } from './randomness.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';
import { REFERENCE, STOCK_PASSWORD } from './secret-values.js';

const ASSIGNS = `["']? {0,4}[:=] {0,4}`;
const WORD = 'pass(?:word|wd|phrase|code)';
/** A setting's name, at the start of its line. */
const SETTING = String.raw`(?:${WORD}|[_.](?:pass|pwd))(?<=(?:^|\n|export )[ \t-]{0,24}[\w.-]{4,64})`;
const END_OF_SETTING = String.raw`(?=[ \t]{0,24}(?:[\r\n]|$)|[ \t]{1,24}#)`;
/** Where code may have a variable or a type, a value has no brackets, commas or underscores. */
const BARE_VALUE = String.raw`([^\s"'()[\]{}<>,;_|]{4,128})${END_OF_SETTING}`;
const AFTER_STRING = String.raw`(?:[,} ]|\\{1,4}[nr])`;
/** Each ends with its one group, the value. */
const PASSWORD = new RegExp(
  [
    String.raw`(?:${WORD}|${SETTING})${ASSIGNS}(?:"((?:[^"\\\n]|\\.){4,128})(?=")|'([^'\n]{4,128})(?='))`,
    // JSON inside a string, where undoing the escapes would end a value at its own quote.
    String.raw`${WORD}\\{1,7}": ?\\{1,7}"((?:[^"\n]|"(?!${AFTER_STRING})){4,128}?)(?<!\\)(?=\\{1,7}"${AFTER_STRING})`,
    String.raw`${SETTING}=([^\s"']{4,128})${END_OF_SETTING}`,
    `${SETTING}: {1,24}${BARE_VALUE}`,
    String.raw`${WORD}>([^\s<>]{4,128})(?=</\w{0,32}${WORD}>)`,
  ].join('|'),
  'gi',
);
/** Outside an INI file, this assigns a variable. */
const INI_PASSWORD = new RegExp(`${SETTING} {1,24}= {1,24}${BARE_VALUE}`, 'gi');
const INI_SECTION = /^\[[\w .-]{1,64}\]\r?$/m;
const CODE = new RegExp(
  String.raw`(?<![a-z])(?:(?:cv[vc]2?|security[_ -]?code)(?:${ASSIGNS}| is | )["']?(\d{3,4})|pin(?:[_ -]?code)?(?:${ASSIGNS}| is )["']?(\d{4,8}))(?![\w-]|[.,]\d)`,
  'gi',
);
/** A label, a sentence or a type, as forms and schemas have under such a name. */
const DESCRIBES =
  /^\p{L}+[,:]? [\p{L} ,]{2}|^(?:\p{L}{0,24}pass(?:word|wd)\p{L}*|true|false|null|none|text|hidden|required|optional|undefined|bytes|secretstr|boolean|number)$/iu;

/** What follows a string that ends in the label, as in `ask("Password: ", "x")`. */
const CODE_BETWEEN_STRINGS = /^(?:\)| ?[,+] )/;
const NO_VALUE = [REFERENCE, STOCK_PASSWORD, DESCRIBES, CODE_BETWEEN_STRINGS];

/** Whatever a setting or a field gives as a password, a PIN or a card's code, and the examples in a manual. */
export function findWeakSecrets(text: string): SecretMatch[] {
  const found: SecretMatch[] = [];
  for (const [pattern, type, label] of [
    [PASSWORD, 'password', 'Password'],
    ...(INI_SECTION.test(text) ? [[INI_PASSWORD, 'password', 'Password'] as const] : []),
    [CODE, 'security-code', "PIN or card's code"],
  ] as const) {
    for (const match of matchesOf(pattern, text)) {
      const value = match.slice(1).find(Boolean) as string;
      if (isPlaceholder(value) || NO_VALUE.some((it) => it.test(value))) continue;
      const end = match.index + match[0].length;
      found.push({ start: end - value.length, end, type, label, kind: 'credential', confidence: CONFIDENCE.doubtful });
    }
  }
  const isExample = exampleTester(text);
  return withoutHarmless(text, isExample ? found.concat(findCandidates(text).filter(isExample)) : found);
}
