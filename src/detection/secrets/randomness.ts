/** For each letter from a to z, the letters that often follow it in English words and identifiers. */
const FOLLOWERS = [
  ...['bcdgiklmnprstuvy', 'aeiloruy', 'acehiklortu', 'adeiorsu', 'acdeflmnpqrstvwxy', 'aefiloru', 'aehinoru'],
  ...['aeiot', 'abcdefglmnoprstvz', 'eos', 'ei', 'adeilostuy', 'abeimopu', 'acdegiostuv', 'bcdfgklmnoprstuvw'],
  ...['aehiloprtu', 'u', 'acdegimnorstuy', 'acehiopstuw', 'aehioprstuy', 'abceilmnprst', 'aei', 'aehio', 'pt'],
  ...['op', 'e'],
];
const WORDS = /[A-Z]{2,64}(?![a-z])|[A-Za-z][a-z]{1,64}/g;
const IDENTIFIER = /^[A-Za-z][a-z]{1,20}(?:[A-Z][a-z]{2,20}|[_.-][a-z]{2,20}){1,12}\d{0,2}$/;
const MIN_WORD_SHARE = 0.6;

const PLACEHOLDER_WORDS =
  /your|placeholder|redacted|changeme|change[_-]me|replace[_-]?me|insert[_-]|[_-]here$|dummy|(?:test|fake|sample|example)[_-](?:api|key|token|secret)|not[_-]?a?[_-]?real/i;
const FILLER = /x{6}|X{6}|\*{3}|•{3}|\.{3}|…|0{12}|#{4}/;

/** Whether `value` is mostly made of words, as an identifier is and a generated key is not. */
export function readsAsWords(value: string): boolean {
  if (/^[\da-f-]+$/i.test(value)) return false;
  if (IDENTIFIER.test(value) && !/[b-df-hj-np-tv-xz]{6}/.test(value)) return true;
  let inWords = 0;
  for (const [match] of value.matchAll(WORDS)) {
    const word = match.toLowerCase();
    let usual = 0;
    for (let at = 1; at < word.length; at++) {
      if (FOLLOWERS[word.charCodeAt(at - 1) - 97]?.includes(word.charAt(at))) usual++;
    }
    if (usual >= (word.length - 1) * 0.65) inWords += word.length > 2 ? word.length : 1;
  }
  return inWords >= value.replace(/[^A-Za-z\d]/g, '').length * MIN_WORD_SHARE;
}

/** Shannon entropy, in bits a character. */
export function entropyOf(value: string): number {
  const counts = new Map<string, number>();
  for (const character of value) counts.set(character, (counts.get(character) ?? 0) + 1);
  let bits = 0;
  for (const count of counts.values()) bits -= (count / value.length) * Math.log2(count / value.length);
  return bits;
}

/** Whether `value` only shows where a secret would go. */
export function isPlaceholder(value: string): boolean {
  // A long random key may spell a short word by chance.
  return FILLER.test(value) || (PLACEHOLDER_WORDS.test(value) && (value.length < 32 || readsAsWords(value)));
}
