// Generates YARA rules from the whole grammar, and samples made of the words that those rules look for.
import fc from 'fast-check';
import { list, optional, type Text, text, word } from './grammar.js';

const WORDS = [
  'MZ',
  'aaaa',
  'xyz',
  'short',
  'first literal',
  'Another one, longer than 16 bytes',
  'q\0\xe1"\\\t\nz 1@[`{',
  'año más',
];
const ALPHABET = 'ZYXWVUTSRQPONMLKJIHGFEDCBAzyxwvutsrqponmlkjihgfedcba9876543210-_';

const hex = (byte: number) => byte.toString(16).padStart(2, '0');
const bytesOf = (plain: string) => [...Buffer.from(plain, 'latin1')];
const escaped = (plain: string, pattern: RegExp) => plain.replace(pattern, (char) => `\\x${hex(char.charCodeAt(0))}`);

const HEX_FORMS = [
  ...Array(60).fill(hex),
  (byte: number) => `${hex(byte)[0]}?`,
  (byte: number) => `?${hex(byte)[1]?.toUpperCase()}`,
  (byte: number) => `~${hex(byte ^ 1)}`,
  (byte: number) => `~?${hex(byte ^ 1)[1]}`,
  (byte: number) => `( ${hex(byte)} | 01 ( 02 | 03 [1-2] 04 ) )`,
  (byte: number) => `/* 41 ( } */ ${hex(byte)} // 42 }\n`,
  ...['??', '[1]', '[ 1 ]', '[0x1]', '[0-2]', '[1-]', '[-]', '[1-300]', '[1][0-1]'].map((gap) => () => gap),
];
const TEXT_FORMS = [
  (plain: string) => `"${escaped(plain, /[^\w ]/g)}"`,
  (plain: string) => `"${escaped(plain, /./gs)}"`,
  (plain: string) => JSON.stringify(plain).replace('\\u0000', '\\0'),
  (plain: string) => `"${escaped(plain, /[^\w ]/g).replaceAll('\\x0', '\\x+')}"`,
  (plain: string) => `"""${plain.replace(/["\\]/g, '\\$&')}"""`,
];
const modifiers = (...choices: string[]) =>
  fc.shuffledSubarray(choices, { maxLength: Math.min(3, choices.length) }).map((all) => all.join(' '));
const COMMON = ['ascii', 'wide', 'private', 'fullword'];
const textModifiers = fc.oneof(
  fc.constant(''),
  modifiers(...COMMON, 'nocase'),
  text`${modifiers(...COMMON)} ${word('xor xor(0) xor(5) xor(0x1-9) xor(6-255)')}`,
  text`${modifiers('ascii', 'wide', 'private')} ${word('base64 base64wide')}${optional(fc.constant(`("${ALPHABET}")`))}`,
);
const definition = fc.constantFrom(...WORDS).chain((plain) => {
  const quoted = text`${fc.constantFrom(...TEXT_FORMS).map((form) => form(plain))} ${textModifiers}`;
  const bytes = bytesOf(plain).map((byte) => fc.constantFrom(...HEX_FORMS).map((form) => form(byte)));
  const [first, last] = [hex(plain.charCodeAt(0)), hex(plain.charCodeAt(plain.length - 1))];
  const body = fc.tuple(...bytes.slice(1, -1)).map((parts) => [first, ...parts, last].join(' '));
  const regex = text`/${optional(word('^ \\b'))}${fc.constant(escaped(plain, /\W/g))}${optional(word('+ ? $ |zz .{0,3}a'))}/`;
  return fc.oneof(
    quoted,
    quoted,
    text`{ ${optional(word('?? (00|2e)'))} ${body} } ${modifiers('private')}`,
    text`${regex}${optional(word('i s is'))} ${modifiers(...COMMON, 'nocase')}`,
  );
});

const name = word('_a1 _a2 _b _c');
const small = word('0 0 0 1 1 2 3 4 13 0x2 0o3 1_0 70 1KB');
const order = word('== != < <= > >=');
const patternSet = fc.oneof(word('them ($*)'), text`(${list(word('$_a1 $_a2 $_b $_c $_a* $_*'), ', ')})`);
const stringValue = word('"a" "or" ")" "A.txt" """\\"and""" filename');
const stringTest = word('== != < contains icontains startswith istartswith endswith iendswith iequals');
const MAGIC = ['uint8(0) == 0x4d', 'uint16(0) == 0x5A4D', 'uint16be(0) == 0x4d5a', 'uint32(0) == 0x61616161'];

const integerOf = (depth: number): Text => {
  const plain = [small, small, word('filesize pe.entry_point'), text`${word('# @ !')}${name}`];
  if (depth === 0) return fc.oneof(...plain);
  const inner = integerOf(depth - 1);
  return fc.oneof(
    ...plain,
    text`${inner} ${word('+ - * \\ % & | ^ << >>')} ${inner}`,
    text`${word('- ~')}${inner}`,
    text`(${inner})`,
    text`#${name} in (${small}..filesize)`,
    text`${word('@ !')}${name}[${word('1 2 #_b')}]`,
    text`${word('uint int')}${word('8 16 32')}${optional(word('be'))}(${inner})`,
    text`math.max(${inner}, ${inner})`,
    text`pe.sections[${small}].raw_data_size`,
  );
};
const integer = integerOf(2);
const range = fc.oneof(word('(0..0) (0..16) (1..3) (2..200) (3..filesize)'), text`(${integer} .. ${integer})`);
const anchor = fc.oneof(text`at ${small}`, text`at ${integer}`, text`in ${range}`);
const quantifier = fc.oneof(word('all any any none 0 1 2 3 (1) 0% 50% 100% #_b 1+1'), integer);

const match = text`$${name} ${optional(text`at ${small}`)}`;

const leaf = fc.oneof(
  { weight: 3, arbitrary: text`${word('all any any 1 2')} of (${list(match, ', ')})` },
  { weight: 8, arbitrary: text`$${name}` },
  { weight: 3, arbitrary: text`${word('all any 1 2')} of ${patternSet}` },
  { weight: 4, arbitrary: text`$${name} ${optional(anchor)}` },
  { weight: 3, arbitrary: text`${quantifier} of ${patternSet} ${optional(anchor)}` },
  text`#${name} ${optional(text`in ${range}`)} ${order} ${small}`,
  text`filesize ${order} ${small}`,
  fc.constantFrom(...MAGIC),
  text`${integer} ${order} ${integer}`,
  integer,
  word('true false helper pe.is_pe'),
  fc.oneof(
    text`${stringValue} ${stringTest} ${stringValue}`,
    text`${stringValue} matches ${word('/a\\)|or/ /\\/a/is')}`,
    text`math.entropy(0, filesize) ${order} 2.5`,
  ),
  text`for ${quantifier} of ${patternSet} : (${fc.oneof(text`$ ${optional(anchor)}`, text`${word('# @ ! @[2]')} ${order} ${small}`)})`,
);

const conditionOf = (depth: number): Text => {
  if (depth === 0) return leaf;
  const inner = conditionOf(depth - 1);
  const variable = word('i r0');
  return fc.oneof(
    { weight: 3, arbitrary: leaf },
    { weight: 7, arbitrary: text`${inner} ${word('and and or')} ${inner}` },
    { weight: 2, arbitrary: text`(${inner})` },
    text`${word('not not defined')} ${inner}`,
    { weight: 2, arbitrary: text`${quantifier} of (${list(inner, ', ')})` },
    fc.oneof(
      text`for ${quantifier} ${variable} in ${word('(0..2) (1,5) (1..#_b) pe.sections')} : (${inner})`,
      text`for ${quantifier} i in (0..3) : ($${name} at i ${word('and or')} ${inner})`,
      text`for ${quantifier} key, value in pe.version_info : (${inner})`,
      text`for ${quantifier} of ${patternSet} : (${inner})`,
      text`with ${variable} = ${integer}, j = 1 : (${inner})`,
    ),
  );
};

/** One of its spaces becomes a comment, a line break or nothing. */
const condition = fc
  .tuple(conditionOf(3), fc.nat(), fc.constantFrom(' ', ' /* or ) */ ', ' // or (\n', '\u00a0', ''))
  .map(([source, place, gap]) => {
    const parts = source.split(/ +/);
    const at = 1 + (place % parts.length);
    return parts.slice(0, at).join(' ') + gap + parts.slice(at).join(' ');
  });

/** What follows a rule's name. It may name the rule `helper`, and some are not valid. */
export const ruleBody = text`{ strings: $_a1 = ${definition} $_a2 = ${definition} $_b = ${definition}
  $_c = ${definition} condition: ${condition}\n}`;

const base64 = (plain: string) => Buffer.from(`${plain}..`, 'latin1').toString('base64');
const wide = (plain: string) => plain.replace(/./gs, '$&\0');
const xor = (plain: string) => String.fromCharCode(...bytesOf(plain).map((byte) => byte ^ 5));
const SPELLINGS = [
  ...Array(8).fill((plain: string) => plain),
  (plain: string) => plain.replace(/[a-z]/g, (letter) => letter.toUpperCase()),
  (plain: string) => Buffer.from(plain).toString('latin1'),
  (plain: string) => plain.slice(0, -1),
  (plain: string) => xor(wide(plain)),
  (plain: string) => wide(base64(plain)),
  base64,
  wide,
  xor,
];
const piece = fc.tuple(
  fc.constantFrom(...WORDS),
  fc.constantFrom(...SPELLINGS),
  fc.constantFrom('', '', '.', 'k', '. .'),
);

export const sample = fc
  .array(piece, { maxLength: 6 })
  .map((pieces) => Buffer.from(pieces.map(([plain, spell, before]) => before + spell(plain)).join(''), 'latin1'));

/** A piece of a regular expression, and a text that it probably matches. */
type Piece = readonly [source: string, match: string];

const REGEX_ATOMS: Piece[] = [
  ...['abc', 'Word', 'longer text', 'x', '7', ']', '}', '-', ',', '#'].map((plain): Piece => [plain, plain]),
  ...[...'./\\$([{|*?-" <>'].map((mark): Piece => [`\\${mark}`, mark]),
  ...(
    [
      ['\\x41\\xe1\\x00', 'A\xe1\0'],
      ['\\n\\t\\r\\f\\v\\a', '\n\t\r\f\v\x07'],
      ['\\x{41}', 'A'],
      ['\\Q', 'Q'],
      ['{a', '{a'],
      ['é', '\xc3\xa9'],
      ['.', 'k'],
      ['\\d', '4'],
      ['\\W', '('],
      ['\\b', ''],
      ['\\B', ''],
      ['[Aa]', 'a'],
      ['[b1_]', '_'],
      ['[^abc]', 'z'],
      ['[a-c]', 'b'],
      ['[|)(\\]]', ')'],
      ['[]abc]', 'b'],
      ['[^]abc]', 'z'],
      ['[[:digit:]abc]', '5'],
      ['[a[bc]def]', 'b'],
      ['(?i:word)', 'WORD'],
      ['(?i)word', 'WORD'],
      ['()', ''],
    ] as const
  ).map((it): Piece => it),
];
const REPEATS: readonly (readonly [string, number[]])[] = [
  ['?', [0, 1]],
  ['??', [0, 1]],
  ['*', [0, 2]],
  ['+', [1, 3]],
  ['+?', [1, 2]],
  ['{0}', [0]],
  ['{2}', [2]],
  ['{ 2 }', [2]],
  ['{40}', [40]],
  ['{2,}', [2, 4]],
  ['{,2}', [0, 2]],
  ['{1,3}', [1, 3]],
  ['{2}{0,1}', [0, 2]],
  ['{2}?', [2]],
];

function regexPiece(depth: number): fc.Arbitrary<Piece> {
  const plain = fc.constantFrom(...REGEX_ATOMS.slice(0, 3));
  const atom = fc.oneof(plain, plain, fc.constantFrom(...REGEX_ATOMS));
  if (depth === 0) return atom;
  const sequence = fc
    .array(regexPiece(depth - 1), { minLength: 1, maxLength: 4 })
    .map((pieces): Piece => [pieces.map(([source]) => source).join(''), pieces.map(([, match]) => match).join('')]);
  const group = fc
    .tuple(fc.array(sequence, { minLength: 1, maxLength: 3 }), fc.nat(), word('( (?:'))
    .map(
      ([branches, taken, opening]): Piece => [
        `${opening}${branches.map(([source]) => source).join('|')})`,
        branches[taken % branches.length]![1],
      ],
    );
  const repeat = fc
    .tuple(fc.oneof(atom, group), fc.constantFrom(...REPEATS), fc.nat())
    .map(([[source, match], [quantifier, counts], taken]): Piece => {
      const cut = source.endsWith(')') ? 0 : -1;
      return [source + quantifier, match.slice(0, cut) + match.slice(cut).repeat(counts[taken % counts.length]!)];
    });
  return fc.oneof(atom, sequence, sequence, group, repeat);
}

/** A pattern, which may not be valid, and samples of which some match it. */
export const regexWithSamples = fc
  .tuple(regexPiece(3), optional(word('i s')), modifiers('ascii', 'wide', 'nocase', 'fullword'))
  .map(([[source, match], flags, words]) => ({
    definition: `/${source}/${flags} ${words}`,
    samples: [match, match.toUpperCase(), wide(match), wide(match).slice(0, -1)].flatMap((spelled) =>
      ['', '.', '. .'].map((before) => Buffer.from(before + spelled, 'latin1')),
    ),
  }));
