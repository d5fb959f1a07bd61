import { matchesOf } from '../text/matches.js';
import { isPlaceholder } from './randomness.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

const PASSPHRASE =
  /pass(?:word|wd|[ _-]?phrase)\\?["']? {0,4}(?:=>|:=|[=:]|is:?) {0,4}\\?(["'])([!#-&(-[\]-~]{1,32}(?: [!#-&(-[\]-~]{1,32}){2,11})\\?\1/gi;
/** A wallet's recovery phrase: 12 to 24 words of 3 to 8 letters. */
const RECOVERY_PHRASE =
  /(?:mnemonic|(?:seed|recovery)[ _-]?(?:phrase|words))\\?["']?(?: is)?[\s:=]{1,8}\\?["'`]?([a-z]{3,8}(?: [a-z]{3,8}){11,23})(?![a-z])/gi;
/** Labels, hints and error messages stand under the same names, but they are sentences about the password. */
const SENTENCE_WORD =
  /\b(?:the|an?|is|are|to|of|or|and|for|your?|that|this|with|not|no|must|should|please|enter|type|new|old|current|confirm|required|invalid|incorrect|wrong|empty|optional|characters|string|pass\w{0,6}|de|la|le|du|der|die|das|ist|di)\b/i;
const MARKUP_OR_SENTENCE = /[{}<>()|+%$]|[.:?]$|,/;
/** A label starts with a capital and goes on without one. */
const LABEL = /^[A-Z][a-z]+(?: [a-z]+)+$/;

function add(found: SecretMatch[], end: number, phrase: string, type: string, label: string): void {
  found.push({ start: end - phrase.length, end, type, label, kind: 'credential', confidence: CONFIDENCE.context });
}

/** Secrets that are made of words with spaces between them. */
export function findPassphrases(text: string, found: SecretMatch[]): void {
  for (const { 0: whole, 2: phrase = '', index } of matchesOf(PASSPHRASE, text)) {
    if (SENTENCE_WORD.test(phrase) || MARKUP_OR_SENTENCE.test(phrase) || LABEL.test(phrase)) continue;
    if (isPlaceholder(phrase) || !/[a-z]{3}/i.test(phrase)) continue;
    add(found, index + whole.lastIndexOf(phrase) + phrase.length, phrase, 'password', 'Password');
  }
  for (const { 0: whole, 1: phrase = '', index } of matchesOf(RECOVERY_PHRASE, text)) {
    const words = phrase.split(' ');
    if (/\b(?:the|and|your|are|for|with)\b/i.test(phrase) || new Set(words).size < words.length / 2) continue;
    add(found, index + whole.length, phrase, 'recovery-phrase', "Wallet's recovery phrase");
  }
}
