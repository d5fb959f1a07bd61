// Scripts hide a word by spelling it as character codes, in pieces, backwards or through variables. These rewrites put
// such words back, without running anything. The result is for searching: it need not be valid code.

type Rewrite = (source: string) => string;

const MAX_VALUE_LENGTH = 256;
/** Variables may make a text at most this much longer. */
const MAX_GROWTH = 4;
const QUOTED = String.raw`(?:"([^"\n]{0,8192})"|'([^'\n]{0,8192})')`;
const NUMBER = '(?:0x[\\da-f]{1,6}|&h[\\da-f]{1,6}|\\d{1,7})';
const SUM = `${NUMBER}(?: ?(?:[-+]|xor|-bxor|\\^) ?${NUMBER}){0,3}`;

const pattern = (source: string): RegExp => new RegExp(source, 'gi');
const reversed = (text: string): string => [...text].reverse().join('');

function evaluate(sum: string): number {
  let total = 0;
  for (const [, operator = '+', number = ''] of sum.matchAll(/(-bxor|xor|[-+^])? ?((?:0x|&h)[\da-f]+|\d+)/gi)) {
    const value = Number(number.replace(/^&h/i, '0x'));
    total = operator === '+' ? total + value : operator === '-' ? total - value : total ^ value;
  }
  return total;
}

/** Quotes and control characters become blanks, so that they do not end the string being joined. */
function character(code: number): string {
  return code < 0x20 || code > 0x7e || code === 0x22 || code === 0x27 ? ' ' : String.fromCharCode(code);
}

const CHR_CALL = String.raw`\bchr[wb]?\$?\( ?(${SUM}) ?\)`;
const CHAR_CAST = String.raw`\[char\] ?\(?(${SUM})\)?`;

/** Skips a text without the hint, which is much quicker to search for than the rewrite's pattern. */
const ifHolding =
  (hint: string | RegExp, rewrite: Rewrite): Rewrite =>
  (source) =>
    (typeof hint === 'string' ? source.includes(hint) : hint.test(source)) ? rewrite(source) : source;

function characterCode(form: string): Rewrite {
  const call = pattern(form);
  return (source) => source.replace(call, (_, sum: string) => `"${character(evaluate(sum))}"`);
}

const chrCalls = ifHolding(/chr/i, characterCode(CHR_CALL));

/** `opening` is what stands before a list of character codes. */
function codeLists(opening: RegExp): Rewrite {
  const list = new RegExp(String.raw`${opening.source}\s{0,8}(\d[\da-fx,\s]*)[\])]{1,2}`, `g${opening.flags}`);
  const spell = (codes: string): string =>
    codes
      .split(',')
      .map((code) => character(Number(code) || 0x20))
      .join('');
  return (source) => source.replace(list, (_, codes: string) => `"${spell(codes)}"`);
}

const escapes: Rewrite = (source) =>
  source.replace(/\\(?:x([2-7][\da-f])|u00([2-7][\da-f])|(0[4-7][0-7]|1[0-7]{2}))/gi, (_, hex, wide, octal) =>
    character(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex ?? wide, 16)),
  );

const joins = (operator: string): Rewrite => without(pattern(String.raw`["'][ \t]{0,8}${operator}\s{0,64}["']`));

const REVERSE_CALL = pattern(String.raw`\b(?:StrReverse|strrev)\( ?${QUOTED} ?\)`);
const REVERSE_SUFFIX = pattern(String.raw`${QUOTED}(?:\[::-1\]|\.split\((?:''|"")\)\.reverse\(\)\.join\((?:''|"")\))`);
const reversals =
  (call: RegExp): Rewrite =>
  (source) =>
    source.replace(call, (_, double, single) => `"${reversed(double ?? single)}"`);

const REPLACE_CALL = /\bReplace\( ?"([^"\n]{1,8192})" ?, ?"([^"\n]{1,64})" ?, ?"([^"\n]{0,4})" ?\)/gi;
const replacements: Rewrite = (source) =>
  source.replace(REPLACE_CALL, (_, text: string, from: string, to: string) => `"${text.split(from).join(to)}"`);

const FORMAT = /\(?["']((?:\{\d{1,3}\}){2,256})["'] ?-f ?((?:'[^'\n]{0,256}' ?,? ?){2,256})\)?/gi;
const formatOperator: Rewrite = (source) =>
  source.replace(FORMAT, (written, template: string, list: string) => {
    const pieces = list.split("'").filter((_, index) => index % 2 === 1);
    const text = template.replace(/\{(\d+)\}/g, (_, index) => pieces[Number(index)] ?? '');
    return text.length <= written.length ? `'${text}'` : written;
  });

const STATEMENT = /[^\r\n;&]+/g;
const MAY_USE_VARIABLE = /[$%!]/;

/** Writes the value of each variable in its place, as it stands on that line. */
function variables(assignment: RegExp, use: RegExp): Rewrite {
  return (source) => {
    const values = new Map<string, string>();
    let room = source.length * MAX_GROWTH;
    const expand = (written: string, name: string, start?: string, length?: string): string => {
      const whole = values.get(name.toLowerCase());
      if (whole === undefined || room < whole.length) return written;
      const rest = typeof start === 'string' ? whole.slice(Number(start)) : whole;
      const value = typeof length === 'string' ? rest.slice(0, Number(length)) : rest;
      room -= value.length;
      return value;
    };
    return source.replace(STATEMENT, (statement) => {
      const expanded = values.size > 0 && MAY_USE_VARIABLE.test(statement) ? statement.replace(use, expand) : statement;
      const assigned = assignment.exec(expanded);
      if (assigned && (assigned[2] as string).length <= MAX_VALUE_LENGTH)
        values.set((assigned[1] as string).toLowerCase(), assigned[2] as string);
      return expanded;
    });
  };
}

const batchVariables = variables(
  /^\s{0,64}@?set "?([^\s="]{1,64})=([^"\r]*)/i,
  /[%!]([^\s%!:]{1,64})(?::~(-?\d{1,4})(?:,(-?\d{1,4}))?)?[%!]/g,
);
const shellVariables = variables(
  /^\s{0,64}(\w{1,64})=["']?([^"'`$()]*)["']?\s?$/,
  /\$\{?(\w{1,64})(?::(\d{1,4}):(\d{1,4}))?\}?/g,
);

const without =
  (noise: RegExp, replacement = ''): Rewrite =>
  (source) =>
    source.replace(noise, replacement);

const BASIC: Rewrite[] = [
  without(/ _[ \t]{0,8}\r?\n/g, ' '),
  chrCalls,
  joins('[&+]'),
  ifHolding(/StrReverse/i, reversals(REVERSE_CALL)),
  replacements,
  joins('[&+]'),
];

const REWRITES = new Map<string, Rewrite[]>([
  [
    'javascript',
    [
      escapes,
      ifHolding('String.fromCharCode(', codeLists(/String\.fromCharCode\(/)),
      joins('\\+'),
      ifHolding(').reverse().join', reversals(REVERSE_SUFFIX)),
    ],
  ],
  [
    'python',
    [
      escapes,
      chrCalls,
      ifHolding(/map\(chr|bytes\(\[/, codeLists(/(?:map\(chr, ?[[(]|bytes\(\[)/)),
      joins('\\+'),
      ifHolding('[::-1]', reversals(REVERSE_SUFFIX)),
    ],
  ],
  ['php', [escapes, chrCalls, joins('\\.'), ifHolding(/strrev/i, reversals(REVERSE_CALL))]],
  [
    'powershell',
    [
      without(/`\r?\n/g, ' '),
      without(/`(?=\w)/g),
      characterCode(CHAR_CAST),
      codeLists(/\[char\[\]\] ?@?\(/i),
      formatOperator,
      joins('\\+'),
    ],
  ],
  ['batch', [without(/\^(?:\r?\n)?|""(?<=\w..)(?=\w)/g), ifHolding(/set /i, batchVariables)]],
  [
    'shell',
    [
      without(/\\\n|\$\{IFS\}|\$IFS(?:\$9)?/g, ' '),
      escapes,
      without(/(?:(?:''|""|\$@)(?<=\w..)|\\(?<=\w.))(?=\w)/g),
      ifHolding('$', shellVariables),
    ],
  ],
  ['vbscript', BASIC],
  ['vba', BASIC],
]);

/** `source` with its disguised strings spelled out. `language` is a file type's id; an unknown one changes nothing. */
export function foldStrings(source: string, language: string): string {
  let text = source;
  for (const rewrite of REWRITES.get(language) ?? []) text = rewrite(text);
  return text;
}
