const ASCII_PUNCTUATION =
  'space exclam quotedbl numbersign dollar percent ampersand quotesingle parenleft parenright asterisk plus comma ' +
  'hyphen period slash zero one two three four five six seven eight nine colon semicolon less equal greater question at';

const CHARACTERS = new Map<string, string>([
  ...ASCII_PUNCTUATION.split(' ').map((name, index): [string, string] => [name, String.fromCharCode(0x20 + index)]),
  ...Object.entries({
    bracketleft: '[',
    backslash: '\\',
    bracketright: ']',
    asciicircum: '^',
    underscore: '_',
    grave: '`',
    braceleft: '{',
    bar: '|',
    braceright: '}',
    asciitilde: '~',
    quoteleft: '‘',
    quoteright: '’',
    quotedblleft: '“',
    quotedblright: '”',
    endash: '–',
    emdash: '—',
    minus: '-',
    bullet: '•',
    ellipsis: '…',
    germandbls: 'ß',
    dotlessi: 'ı',
    oslash: 'ø',
    Oslash: 'Ø',
    ae: 'æ',
    AE: 'Æ',
    oe: 'œ',
    OE: 'Œ',
    Euro: '€',
    sterling: '£',
  }),
]);

const ACCENTS = new Map(
  Object.entries({
    grave: '\u0300',
    acute: '\u0301',
    circumflex: '\u0302',
    tilde: '\u0303',
    dieresis: '\u0308',
    ring: '\u030a',
    caron: '\u030c',
    cedilla: '\u0327',
    ogonek: '\u0328',
  }),
);

const MAX_NAME_LENGTH = 127;

function characterOf(name: string): string {
  if (/^(?:[A-Za-z]|f[fil]|ff[il])$/.test(name)) return name;
  const code = /^u(?:ni)?([0-9A-F]{4,5})$/.exec(name)?.[1];
  if (code) return String.fromCodePoint(Number.parseInt(code, 16));
  const accent = ACCENTS.get(name.slice(1));
  return CHARACTERS.get(name) ?? (accent ? `${name[0]}${accent}`.normalize() : '');
}

/** The characters that a glyph's name stands for, such as `eacute`, `uni00E9` or `f_i.alt`; empty when unknown. */
export function charactersOfGlyph(name: string): string {
  const [base = ''] = name.slice(0, MAX_NAME_LENGTH).split('.');
  return base.split('_').map(characterOf).join('');
}
