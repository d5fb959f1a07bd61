// Too like an ordinary word or number to hold a text for review, but no redacted text may keep one.
import { matchesOf } from '../text/matches.js';
import { withoutHarmless } from './harmless-secrets.js';
import { isPlaceholder } from './randomness.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';
import { REFERENCE, STOCK_PASSWORD } from './secret-values.js';

const ASSIGNS = `["']? {0,4}[:=] {0,4}`;
/** Each ends with its one group, the value. */
const PASSWORD = new RegExp(
  [
    String.raw`pass(?:word|wd|phrase|code)${ASSIGNS}(?:"((?:[^"\\\n]|\\.){4,128})(?=")|'([^'\n]{4,128})(?='))`,
    String.raw`pass(?:word|wd)=(?<=(?:^|\n|export )\w{8,64}=)([^\s"']{4,128})(?=[\r\n]|$)`,
  ].join('|'),
  'gi',
);
const CODE = new RegExp(
  String.raw`(?<![a-z])(?:(?:cv[vc]2?|security[_ -]?code)(?:${ASSIGNS}| is | )["']?(\d{3,4})|pin(?:[_ -]?code)?(?:${ASSIGNS}| is )["']?(\d{4,8}))(?![\w-]|[.,]\d)`,
  'gi',
);
/** A label, a sentence or a type, as forms and schemas have under such a name. */
const DESCRIBES = /^\p{L}+[,:]? [\p{L} ,]{2}|^(?:pass\p{L}*|true|false|null|none|text|hidden|required|optional)$/iu;

/** Whatever a setting or a field gives as a password, a PIN or a card's code. */
export function findWeakSecrets(text: string): SecretMatch[] {
  const found: SecretMatch[] = [];
  for (const [pattern, type, label] of [
    [PASSWORD, 'password', 'Password'],
    [CODE, 'security-code', "PIN or card's code"],
  ] as const) {
    for (const match of matchesOf(pattern, text)) {
      const value = match.slice(1).find(Boolean) as string;
      if (isPlaceholder(value) || [REFERENCE, STOCK_PASSWORD, DESCRIBES].some((it) => it.test(value))) continue;
      const end = match.index + match[0].length;
      found.push({ start: end - value.length, end, type, label, kind: 'credential', confidence: CONFIDENCE.doubtful });
    }
  }
  return withoutHarmless(text, found);
}
