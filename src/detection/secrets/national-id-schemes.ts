import { modulo97, passesLuhn, passesVerhoeff, weightedSum } from './checksums.js';

export interface NationalIdScheme {
  readonly type: string;
  readonly label: string;
  /** Every way to write the number, without flags or capturing groups. */
  readonly pattern: RegExp;
  /** A way to write it that says enough alone. Any other needs `name` nearby. */
  readonly distinct?: RegExp;
  readonly name: RegExp;
  /** Takes the number without separators. */
  readonly isValid?: (compact: string) => boolean;
}

const ALWAYS = /./;
const digitAt = (digits: string, index: number): number => Number(digits[index]);
const countdown = (from: number, to: number): number[] => Array.from({ length: from - to + 1 }, (_, i) => from - i);

function isCpf(digits: string): boolean {
  const holds = (place: number): boolean =>
    ((weightedSum(digits, countdown(place + 1, 2)) * 10) % 11) % 10 === digitAt(digits, place);
  return new Set(digits).size > 1 && holds(9) && holds(10);
}

function isGermanTaxId(digits: string): boolean {
  let product = 10;
  for (const digit of digits.slice(0, 10)) product = (((Number(digit) + product) % 10 || 10) * 2) % 11;
  return (11 - product) % 10 === digitAt(digits, 10);
}

const FISCAL_CODE_ODD_VALUES = 'BAFHJNPRTVCESULDGIMOQKWZYX';

function isFiscalCode(code: string): boolean {
  let sum = 0;
  for (let at = 0; at < 15; at++) {
    const rank = /\d/.test(code.charAt(at)) ? digitAt(code, at) : code.charCodeAt(at) - 65;
    sum += at % 2 === 0 ? FISCAL_CODE_ODD_VALUES.charCodeAt(rank) - 65 : rank;
  }
  return code.charCodeAt(15) - 65 === sum % 26;
}

function isSpanishId(id: string): boolean {
  const number = Number(id.slice(0, -1).replace(/^[XYZ]/, (letter) => String('XYZ'.indexOf(letter))));
  return 'TRWAGMYFPDXBNJZSQVHLCKE'[number % 23] === id.at(-1);
}

function isTurkishId(digits: string): boolean {
  const tenth = weightedSum(digits, [7, 9, 7, 9, 7, 9, 7, 9, 7]) % 10;
  return tenth === digitAt(digits, 9) && weightedSum(digits, Array(10).fill(1)) % 10 === digitAt(digits, 10);
}

function isMyNumber(digits: string): boolean {
  const remainder = weightedSum(digits, [6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2]) % 11;
  return (remainder <= 1 ? 0 : 11 - remainder) === digitAt(digits, 11);
}

export const NATIONAL_ID_SCHEMES: readonly NationalIdScheme[] = [
  {
    type: 'us-ssn',
    label: 'US Social Security number',
    pattern: /\d{3}[ -]\d\d[ -]\d{4}|\d{9}/,
    distinct: /^[0-8]\d\d-\d\d-/,
    name: /(?<![a-z])ssn|social.?security|\bmy social\b|\bitin\b|taxpayer/i,
    isValid: (digits) => !/^(?:000|666|\d{3}00|\d{5}0000)/.test(digits),
  },
  {
    type: 'canada-sin',
    label: 'Canadian Social Insurance Number',
    pattern: /\d{3}[ -]?\d{3}[ -]?\d{3}/,
    name: /\b(?:SIN|NAS)\b|"sin"|[Ss]ocial.[Ii]nsurance|assurance sociale/,
    isValid: passesLuhn,
  },
  {
    type: 'uk-nino',
    label: 'UK National Insurance number',
    pattern: /[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]/,
    distinct: /^[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]/,
    name: /national.?insurance|\bnino?\b|\bni\b/i,
  },
  {
    type: 'uk-nhs-number',
    label: 'UK NHS number',
    pattern: /\d{3}[ -]?\d{3}[ -]?\d{4}/,
    name: /\bnhs/i,
    isValid: (digits) => weightedSum(digits, countdown(10, 1)) % 11 === 0,
  },
  {
    type: 'germany-tax-id',
    label: 'German tax id',
    pattern: /[1-9]\d ?\d{3} ?\d{3} ?\d{3}/,
    name: /steuer.?id|idnr|identifikationsnummer|tax.?id/i,
    isValid: isGermanTaxId,
  },
  {
    type: 'france-nir',
    label: 'French social security number',
    pattern: /[12] ?\d\d ?[01]\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d/,
    distinct: /^\d \d\d /,
    name: /s[ée]curit[ée] sociale|s[ée]cu\b|\bnir\b|insee|social.?security/i,
    isValid: (id) => 97 - modulo97(id.slice(0, 13).replace('2A', '19').replace('2B', '18')) === Number(id.slice(13)),
  },
  {
    type: 'italy-fiscal-code',
    label: 'Italian fiscal code',
    pattern: /[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]/,
    distinct: ALWAYS,
    name: /codice.?fiscale|fiscal.?code/i,
    isValid: isFiscalCode,
  },
  {
    type: 'spain-dni',
    label: 'Spanish DNI or NIE',
    pattern: /(?:\d{8}|[XYZ]-?\d{7})-?[A-Z]/,
    distinct: /^(?!(?:19|20)\d\d[01]\d[0-3]\d[TZ])/,
    name: /\b(?:dni|nie|nif)\b/i,
    isValid: isSpanishId,
  },
  {
    type: 'netherlands-bsn',
    label: 'Dutch citizen service number',
    pattern: /\d{9}|\d{4}\.\d\d\.\d{3}/,
    name: /\bbsn\b|burgerservice/i,
    isValid: (digits) => weightedSum(digits, [...countdown(9, 2), -1]) % 11 === 0,
  },
  {
    type: 'poland-pesel',
    label: 'Polish PESEL',
    pattern: /\d{11}/,
    name: /pesel/i,
    isValid: (digits) => weightedSum(digits, [1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1]) % 10 === 0,
  },
  {
    type: 'sweden-personnummer',
    label: 'Swedish personal identity number',
    pattern: /(?:19|20)?\d{6}-?\d{4}/,
    name: /personnummer|personnr/i,
    isValid: (digits) => passesLuhn(digits.slice(-10)),
  },
  {
    type: 'russia-snils',
    label: 'Russian SNILS',
    pattern: /\d{3}-\d{3}-\d{3}[ -]\d\d|\d{11}/,
    distinct: /-/,
    name: /снилс|snils/i,
    isValid: (digits) => (weightedSum(digits, countdown(9, 1)) % 101) % 100 === Number(digits.slice(9)),
  },
  {
    type: 'turkey-id',
    label: 'Turkish identity number',
    pattern: /[1-9]\d{10}/,
    name: /kimlik|tckn/i,
    isValid: isTurkishId,
  },
  {
    type: 'brazil-cpf',
    label: 'Brazilian CPF',
    pattern: /\d{3}\.\d{3}\.\d{3}-\d\d|\d{11}/,
    distinct: /-/,
    name: /\bcpf/i,
    isValid: isCpf,
  },
  {
    type: 'mexico-curp',
    label: 'Mexican CURP',
    pattern: /[A-Z][AEIOUX][A-Z]{2}\d\d[01]\d[0-3]\d[HMX][A-Z]{5}[A-Z\d]\d/,
    distinct: ALWAYS,
    name: /\bcurp/i,
  },
  {
    type: 'china-resident-id',
    label: 'Chinese resident identity number',
    pattern: /[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx]/,
    distinct: ALWAYS,
    name: /身份证|身份證|resident.?id|id.?card/i,
    isValid: (id) =>
      '10X98765432'[weightedSum(id, [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]) % 11] ===
      id.charAt(17).toUpperCase(),
  },
  {
    type: 'india-aadhaar',
    label: 'Indian Aadhaar number',
    pattern: /[2-9]\d{3}[ -]?\d{4}[ -]?\d{4}/,
    name: /aadha{1,2}r|uidai|आधार/i,
    isValid: passesVerhoeff,
  },
  {
    type: 'india-pan',
    label: 'Indian permanent account number',
    pattern: /[A-Z]{5}\d{4}[A-Z]/,
    name: /\bpan(?![a-z])|permanent account/i,
  },
  {
    type: 'japan-my-number',
    label: 'Japanese My Number',
    pattern: /\d{4}[ -]?\d{4}[ -]?\d{4}/,
    name: /マイナンバー|個人番号|My ?Number|my_number/,
    isValid: isMyNumber,
  },
  {
    type: 'korea-rrn',
    label: 'Korean resident registration number',
    pattern: /\d\d(?:0[1-9]|1[0-2])[0-3]\d-?[1-8]\d{6}/,
    name: /주민|\brrn\b|resident registration/i,
  },
  { type: 'indonesia-nik', label: 'Indonesian NIK', pattern: /[1-9]\d{15}/, name: /\b(?:nik|ktp)\b/i },
  { type: 'pakistan-cnic', label: 'Pakistani CNIC', pattern: /[1-7]\d{4}-?\d{7}-?\d/, name: /\bcnic/i },
  {
    type: 'south-africa-id',
    label: 'South African identity number',
    pattern: /\d\d(?:0[1-9]|1[0-2])[0-3]\d{5}[01][89]\d/,
    name: /south africa|\b(?:sa|rsa) id\b|identity number/i,
    isValid: passesLuhn,
  },
  {
    type: 'australia-tfn',
    label: 'Australian tax file number',
    pattern: /\d{3} ?\d{3} ?\d{3}/,
    name: /\btfn\b|tax.?file/i,
    isValid: (digits) => weightedSum(digits, [1, 4, 3, 7, 5, 8, 6, 9, 10]) % 11 === 0,
  },
  {
    type: 'passport-number',
    label: 'Passport number',
    pattern: /[A-Z]{1,2}\d{7,8}|\d{9}|\d\d[A-Z]{2}\d{5}/,
    name: /passport.?(?:n[ou]|#|is\b|:)|reisepass|pasaporte|passeport|паспорт|护照/i,
  },
];
