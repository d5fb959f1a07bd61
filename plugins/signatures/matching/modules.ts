// What a condition that uses a module asks of the bytes. A module's fields are undefined in a file of another format,
// and so is all that is computed from them, which counts as false.
import type { Expression } from '../source/condition.js';
import { ALWAYS, allOf, type Prefilter } from './prefilter.js';

const startingWith = (magic: string): Prefilter => ({ kind: 'bytes', offset: 0, values: [...Buffer.from(magic)] });

const FORMATS = new Map([
  ['pe', startingWith('MZ')],
  ['dotnet', startingWith('MZ')],
  ['elf', startingWith('\x7fELF')],
]);

/** Constants have capitals. */
const FIELD = /^\w+\.[a-z_][a-z\d_.]*$/;
/** These are false in another format, and not undefined. */
const FLAG = /^\w+\.is_\w+$/;
const TEST_FUNCTION = /^pe\.(?:imports|exports|is_dll|is_32bit|is_64bit|locale|language)$/;
const SERIAL_NUMBER = /^"[\da-f]{2}(?::[\da-f]{2})*"$/;

const formatOf = (name: string): Prefilter => FORMATS.get(name.slice(0, name.indexOf('.'))) ?? ALWAYS;

export function neededToBeDefined(value: Expression): Prefilter {
  if (value.kind === 'arithmetic') return allOf(value.operands.map(neededToBeDefined));
  if (value.kind === 'call') return value.name === 'pe.imphash' ? formatOf(value.name) : ALWAYS;
  return value.kind === 'name' && FIELD.test(value.name) && !FLAG.test(value.name) ? formatOf(value.name) : ALWAYS;
}

export function neededToBeTrue(value: Expression): Prefilter {
  if (value.kind === 'call' && TEST_FUNCTION.test(value.name)) return formatOf(value.name);
  return value.kind === 'name' && FLAG.test(value.name) ? formatOf(value.name) : neededToBeDefined(value);
}

/** Block lists of certificates have thousands of rules, each for a serial number. Its bytes stand in the signature. */
export function neededToEqual(field: Expression, value: Expression): Prefilter {
  const isSerial = field.kind === 'name' && field.name === 'pe.signatures.serial';
  if (!isSerial || value.kind !== 'string' || !SERIAL_NUMBER.test(value.source)) return ALWAYS;
  return { kind: 'pattern', definition: `{${value.source.replace(/[":]/g, ' ')}}` };
}
