import { matchesOf } from '../text/matches.js';
import { passesLuhn } from './checksums.js';
import type { NumberContext } from './number-context.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

interface Issuer {
  readonly name: string;
  readonly prefix: RegExp;
  readonly lengths: readonly number[];
  /** Lengths that are rare for cards or usual for other numbers. They count only beside a word for a card. */
  readonly rareLengths?: readonly number[];
}

const ISSUERS: readonly Issuer[] = [
  { name: 'Visa', prefix: /^4/, lengths: [16], rareLengths: [13, 19] },
  { name: 'Mastercard', prefix: /^(?:5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720)/, lengths: [16] },
  { name: 'American Express', prefix: /^3[47]/, lengths: [15] },
  { name: 'Discover', prefix: /^(?:6011|64[4-9]|65)/, lengths: [16], rareLengths: [19] },
  { name: 'Diners Club', prefix: /^3(?:0[0-5]|[689])/, lengths: [14], rareLengths: [16] },
  { name: 'JCB', prefix: /^35(?:2[89]|[3-8])/, lengths: [16], rareLengths: [19] },
  { name: 'JCB', prefix: /^(?:35|2131|1800)/, lengths: [], rareLengths: [15, 16] },
  { name: 'UnionPay', prefix: /^62/, lengths: [16], rareLengths: [17, 18, 19] },
  { name: 'Mir', prefix: /^220[0-4]/, lengths: [16] },
  { name: 'RuPay', prefix: /^(?:60|8[12]|508)/, lengths: [], rareLengths: [16] },
  { name: 'Maestro', prefix: /^(?:5[06-8]|6[37]|0604)/, lengths: [], rareLengths: [12, 13, 14, 15, 16, 17, 18, 19] },
];

const CARD_NUMBER =
  /(?<![A-Za-z\d_]|\d[.-])(?:\d{12,19}|\d{4}([ .\u00a0-])(?:\d{4}\1\d{4}\1\d{1,4}(?:\1\d{3})?|\d{6}\1\d{4,5}))(?![A-Za-z\d_]|[.-]\d)/g;
const CARD_WORD =
  /card|\bcc|\bpan\b|visa|amex|american express|maestro|discover|diners|jcb|unionpay|cvv|cvc|\bexp|credit|debit|karte|carte|tarjeta|cart[aã]|карт|卡|カード|카드/i;

function matchCard(context: NumberContext, number: string, start: number): SecretMatch | undefined {
  const digits = number.replace(/\D/g, '');
  if (!passesLuhn(digits)) return undefined;
  const end = start + number.length;
  const isNamed = CARD_WORD.test(context.wordsAround(start, end));
  const issuer = ISSUERS.find(
    ({ prefix, lengths, rareLengths }) =>
      prefix.test(digits) && (lengths.includes(digits.length) || (isNamed && rareLengths?.includes(digits.length))),
  );
  if (!issuer || context.namesOtherNumber(start, CARD_WORD)) return undefined;
  const confidence = isNamed ? CONFIDENCE.checksum : CONFIDENCE.context;
  return { start, end, type: 'credit-card', label: `${issuer.name} card number`, kind: 'financial', confidence };
}

export function findCards(text: string, context: NumberContext, found: SecretMatch[]): void {
  for (const { 0: number, 1: separator, index } of matchesOf(CARD_NUMBER, text)) {
    // A fifth group may be the security code.
    const hasFifthGroup = separator !== undefined && number.length > 19;
    const match =
      matchCard(context, number, index) ?? (hasFifthGroup && matchCard(context, number.slice(0, -4), index));
    if (match) found.push(match);
  }
}
