// Picks out of a message the words that may be an archive's password.

const MAX_PASSWORD_CHARS = 128;
const MIN_PASSWORD_CHARS = 3;
const MAX_LABELS = 32;
const WORDS_AFTER_LABEL = 12;
const WORDS_BEFORE_LABEL = 4;
const NEAR_CHARS = 300;
/** Words that no label stands near are taken from this much of the message. */
const MAX_UNLABELLED_CHARS = 8192;

const LABEL = new RegExp(
  [
    'pass ?(?:word|wort|code|phrase)s?|kennwort|mot de passe|contrase[nñ]a|palavra-passe|wachtwoord|lösenord|salasana',
    'adgangskode|passord|has[łl]o|heslo|jelszó|şifre|kata sandi|mật khẩu|парол[ьяе]|κωδικός|סיסמה|كلمة (?:المرور|السر)',
    'パスワード|密[码碼]|비밀번호|암호|รหัสผ่าน',
    String.raw`(?<!\p{L})(?:pass|passwd|pwd?|psw|mdp|pin|key|code|codice|c[oó]digo|clave|senha|parola|код)(?!\p{L})`,
  ].join('|'),
  'giu',
);
const QUOTED = /["“„«「『【'‘]([^"“”«»「」『』【】'‘’\n]{3,128})["“”»」』】'’]/g;
/** In scripts that have no spaces, a password stands right between the words. */
const ASCII_RUN = /[!-~]+/g;
const LEADING_MARKS = /^[:=："'“„‘«([{<*_>-]{1,8}/;
const TRAILING_MARKS = /[.,;:!?"'”“’»)\]}>*_。、]{1,8}$/;

/** A word as it stands may end in the sentence's punctuation, or in its own. */
function spellingsOf(word: string): string[] {
  const opened = word.replace(LEADING_MARKS, '');
  const forms = [opened.replace(TRAILING_MARKS, ''), opened.replace(/["'”“’»)\]]?[.,;]?$/, ''), opened, word];
  return /[^!-~]/.test(word) ? [...(opened.match(ASCII_RUN) ?? []), ...forms] : forms;
}

const wordsOf = (text: string): string[] => text.match(/\S+/g) ?? [];
const quotedIn = (text: string): string[] => Array.from(text.matchAll(QUOTED), ([, inner]) => inner as string);
const isUnlikeProse = (word: string): boolean =>
  /\d|\p{Ll}\p{Lu}|[#$%&+^~]|\w[!?*_]\w/u.test(word) && !/:\/\/|@\w{1,63}\.\w/.test(word);

/** The likeliest first: what follows "password:", odd words near such a label, then the other words. */
export function guessPasswords(text: string): string[] {
  const stated: string[] = [];
  const near: string[] = [];
  let labelsLeft = MAX_LABELS;
  for (const { 0: label, index } of text.matchAll(LABEL)) {
    const after = text.slice(index + label.length, index + label.length + NEAR_CHARS);
    const line = /^(?:[^:=：\n]{0,60}[:=：]| is\b)\s{0,40}([^\r\n]*)/.exec(after)?.[1]?.trim();
    if (line) stated.push(...spellingsOf(wordsOf(line)[0] ?? ''), ...spellingsOf(line));
    stated.push(...quotedIn(after).slice(0, 1));
    const before = wordsOf(text.slice(Math.max(0, index - NEAR_CHARS), index)).slice(-WORDS_BEFORE_LABEL);
    near.push(...[...wordsOf(after).slice(0, WORDS_AFTER_LABEL), ...before.reverse()].flatMap(spellingsOf));
    if (--labelsLeft === 0) break;
  }
  const start = text.slice(0, MAX_UNLABELLED_CHARS);
  const others = [...quotedIn(start), ...wordsOf(start).flatMap(spellingsOf)];
  const ranked = [
    ...stated.filter(isUnlikeProse),
    ...stated,
    ...near.filter(isUnlikeProse),
    ...near,
    ...others.filter(isUnlikeProse),
    ...others,
  ];
  return [...new Set(ranked)].filter(({ length }) => length >= MIN_PASSWORD_CHARS && length <= MAX_PASSWORD_CHARS);
}
