import { matchesOf } from '../text/matches.js';
import { modulo97 } from './checksums.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';

const COUNTRIES_BY_LENGTH = {
  15: 'NO',
  16: 'BE',
  18: 'DK FI FK FO GL NL SD',
  19: 'MK SI',
  20: 'AT BA EE KZ LT LU MN XK',
  21: 'CH HR LI LV',
  22: 'BG BH CR DE GB GE IE ME RS VA',
  23: 'AE GI IL IQ OM SO TL',
  24: 'AD CZ ES MD PK RO SA SE SK TN VG',
  25: 'LY PT ST',
  26: 'IS TR',
  27: 'BI DJ FR GR IT MC MR SM',
  28: 'AL AZ BY CY DO GT HN HU LB NI PL SV',
  29: 'BR EG PS QA UA',
  30: 'JO KW MU YE',
  31: 'MT SC',
  32: 'LC',
  33: 'RU',
};
const LENGTHS = new Map(
  Object.entries(COUNTRIES_BY_LENGTH).flatMap(([length, countries]) =>
    countries.split(' ').map((country) => [country, Number(length)] as const),
  ),
);

const IBAN_START = /\b[A-Za-z]{2}\d\d(?=[ \u00a0-]?[A-Za-z\d]{4}[ \u00a0-]?[A-Za-z\d]{4})/g;
const SEPARATORS = ' \u00a0-';

export function findIbans(text: string, found: SecretMatch[]): void {
  for (const { 0: lead, index: start } of matchesOf(IBAN_START, text)) {
    const length = LENGTHS.get(lead.slice(0, 2).toUpperCase());
    if (length === undefined) continue;
    let iban = '';
    let end = start;
    while (iban.length < length && end < text.length) {
      if (SEPARATORS.includes(text.charAt(end))) end++;
      iban += text.charAt(end++);
    }
    if (iban.length < length || !/^(?:[A-Z\d]+|[a-z\d]+)$/.test(iban) || /\w/.test(text.charAt(end))) continue;
    const isValid = modulo97(iban.slice(4) + iban.slice(0, 4)) === 1;
    const isNamed = /iban/i.test(text.slice(Math.max(0, start - 32), start));
    // One piece of hex in 97 passes the check by chance.
    if (!isNamed && (!isValid || /^[a-f\d]+$/.test(iban))) continue;
    if (!isValid && /x{4}|0{12}/i.test(iban)) continue;
    const confidence = isValid ? CONFIDENCE.checksum : CONFIDENCE.doubtful;
    found.push({ start, end, type: 'iban', label: 'IBAN', kind: 'financial', confidence });
  }
}
