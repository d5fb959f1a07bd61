// A binary formula is a list of tokens in reverse Polish order. Only what matters to a scan is written back out:
// strings, joined as the formula joins them, and the functions that reach outside the workbook.
import { ByteCursor } from '../ole/byte-cursor.js';

const FUNCTIONS = new Map([
  [110, 'EXEC'],
  [132, 'FOPEN'],
  [137, 'FWRITELN'],
  [138, 'FWRITE'],
  [149, 'REGISTER'],
  [150, 'CALL'],
  [175, 'INITIATE'],
  [178, 'EXECUTE'],
  [267, 'REGISTER.ID'],
  [0x8060, 'FORMULA'],
  [0x8061, 'FORMULA.FILL'],
]);
/** Functions that only show a message, move about the workbook or compute a value. None writes or runs a formula. */
const SIMPLE_FUNCTIONS = new Map([
  [1, 'IF'],
  [4, 'SUM'],
  [48, 'TEXT'],
  [54, 'HALT'],
  [55, 'RETURN'],
  [74, 'NOW'],
  [87, 'ECHO'],
  [221, 'TODAY'],
  [0x8000, 'BEEP'],
  [0x801f, 'CALCULATE.NOW'],
  [0x8067, 'ACTIVATE'],
  [0x806d, 'SELECT'],
  [0x8076, 'ALERT'],
  [0x807a, 'MESSAGE'],
  [0x8123, 'WORKBOOK.SELECT'],
  [0x8124, 'WORKBOOK.ACTIVATE'],
]);
const SIMPLE_WORDS = new Set([...SIMPLE_FUNCTIONS.values()].map((name) => `${name}(`).concat('TRUE', 'FALSE'));
/** Operators, truth values, numbers and cells. A name is not among them, since it stands for any formula. */
const isSimpleOperand = (token: number): boolean =>
  (token >= 0x03 && token <= 0x16) || [0x1d, 0x1f, 0x24, 0x25].includes(token);
const CHAR_FUNCTION = 111;
const TOKEN = { concatenate: 0x08, string: 0x17, attribute: 0x19, integer: 0x1e, fixedCall: 0x21, variableCall: 0x22 };
const ATTRIBUTE_CHOOSE = 0x04;

/** The tokens that are only stepped over, by how many bytes follow them. Operators have none. */
const TOKENS_BY_OPERAND_BYTES = {
  1: [0x1c, 0x1d],
  2: [0x29],
  4: [0x01, 0x02, 0x23, 0x24, 0x2a, 0x2c],
  6: [0x26, 0x27, 0x28, 0x39, 0x3a, 0x3c],
  7: [0x20],
  8: [0x1f, 0x25, 0x2b, 0x2d],
  10: [0x3b, 0x3d],
};
const OPERAND_BYTES = new Map(
  Object.entries(TOKENS_BY_OPERAND_BYTES).flatMap(([bytes, tokens]) => tokens.map((token) => [token, Number(bytes)])),
);

/** Whether a formula, as XML has it, holds only simple functions, constants and cells of its own sheet. */
export function isSimpleFormula(formula: string): boolean {
  const code = formula
    .replace(/"[^"]*"/g, '0')
    .replace(/\s+/g, '')
    .toUpperCase();
  const words = code.match(/[^()+\-*/^&=<>,:%]+\(?|\)\(/g) ?? [];
  return words.every((word) => SIMPLE_WORDS.has(word) || /^(?:[\d.]+|\$?[A-Z]{1,2}\$?\d{1,5})$/.test(word));
}

export function describeFormula(tokens: Buffer): { text: string; isSimple: boolean } {
  const cursor = new ByteCursor(tokens);
  const strings: string[] = [];
  const calls: string[] = [];
  let integer = 0;
  let isSimple = true;
  while (cursor.remaining > 0) {
    const written = cursor.uint8();
    // From 0x20 up, two bits give the token's class and do not change its layout.
    const token = written < 0x20 ? written : (written & 0x1f) | 0x20;
    if (token === TOKEN.string) strings.push(cursor.characters(cursor.uint8(), (cursor.uint8() & 1) === 1));
    else if (token === TOKEN.integer) integer = cursor.uint16();
    else if (token === TOKEN.concatenate && strings.length > 1) strings.push(strings.splice(-2).join(''));
    else if (token === TOKEN.attribute) {
      const isChoose = (cursor.uint8() & ATTRIBUTE_CHOOSE) !== 0;
      const cases = cursor.uint16();
      if (isChoose) cursor.skip((cases + 1) * 2);
    } else if (token === TOKEN.fixedCall || token === TOKEN.variableCall) {
      const id = cursor.skip(token === TOKEN.variableCall ? 1 : 0).uint16();
      isSimple &&= SIMPLE_FUNCTIONS.has(id);
      if (id === CHAR_FUNCTION) strings.push(String.fromCharCode(integer));
      if (FUNCTIONS.has(id)) calls.unshift(`${FUNCTIONS.get(id)}(`);
    } else {
      isSimple &&= isSimpleOperand(token);
      cursor.skip(OPERAND_BYTES.get(token) ?? 0);
    }
  }
  const values = strings.map((text) => `"${text}"`).join(',');
  return { text: `${calls.join('')}${values}${')'.repeat(calls.length)}`, isSimple: isSimple && !cursor.overran };
}
