// More real rules than the test data has: ReversingLabs' set, and then copies of it that look for other bytes.
import { publicRules } from '../test-data.js';

const RULE_START = /(?<=^|\})(?=[ \t]*rule \w+)/m;
const HEX_PATTERN_OR_SERIAL = /= *\{[^}]*\}|serial == "[^"]*"/g;
/** Not the bounds of a jump, as in [10-20]. */
const BYTE = /(?<![[\w?-])[\da-f]{2}(?![\]\w?-])/gi;

/** Keeps a rule's shape, and shares no pattern with it that a compiler could hold once. */
function copyOf(rule: string, copy: number): string {
  const shifted = (byte: string): string => ((Number.parseInt(byte, 16) + copy) & 0xff).toString(16).padStart(2, '0');
  return rule.replace(/rule \w+/, `$&_${copy}`).replace(HEX_PATTERN_OR_SERIAL, (bytes) => bytes.replace(BYTE, shifted));
}

export function realRules(count: number): { source: string; originals: number } {
  const originals = publicRules()
    .replaceAll('import "pe"', '\n')
    .split(RULE_START)
    .filter((part) => /^\s*rule /.test(part));
  // The last copy is spread over the set, whose kinds of rule differ greatly in size.
  const rules = Array.from({ length: count }, (_, index) => {
    const copy = Math.floor(index / originals.length);
    const inCopy = Math.min(originals.length, count - copy * originals.length);
    const rule = originals[Math.floor(((index % originals.length) * originals.length) / inCopy)] as string;
    return copy === 0 ? rule : copyOf(rule, copy);
  });
  return { source: ['import "pe"', ...rules].join('\n'), originals: originals.length };
}
