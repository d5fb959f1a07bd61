/** XML's entities, and those of HTML that stand for ASCII and so can spell out code. */
const NAMED = new Map(
  Object.entries({
    amp: '&',
    lt: '<',
    gt: '>',
    quot: '"',
    apos: "'",
    nbsp: '\u00a0',
    Tab: '\t',
    NewLine: '\n',
    colon: ':',
    semi: ';',
    comma: ',',
    period: '.',
    sol: '/',
    bsol: '\\',
    lpar: '(',
    rpar: ')',
    lsqb: '[',
    rsqb: ']',
    plus: '+',
    equals: '=',
    grave: '`',
  }),
);

const MAX_CODE_POINT = 0x10ffff;

export function decodeEntities(text: string): string {
  if (!text.includes('&')) return text;
  return text.replace(/&(?:#x([\da-f]+);?|#(\d+);?|([a-z]{2,7});)/gi, (written, hex, decimal, name) => {
    if (name) return NAMED.get(name) ?? written;
    const code = hex ? Number.parseInt(hex, 16) : Number(decimal);
    return code <= MAX_CODE_POINT ? String.fromCodePoint(code) : written;
  });
}
