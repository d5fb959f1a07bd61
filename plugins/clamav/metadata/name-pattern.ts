// The names in .cdb signatures are POSIX extended regular expressions, which (?i) may open. There, `\d` is the letter d,
// and a backslash between brackets is itself.

const TOKEN = /\\(.)|\[(\^?)(\]?[^\]]*)\]?|(\{\d+(?:,\d*)?\})|(.)/gs;
const WORD_EDGES: Readonly<Record<string, string>> = { '<': '\\b(?=\\w)', '>': '\\b(?<=\\w)' };

const literal = (character: string): string => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;

function translate(token: string, escaped?: string, not?: string, set?: string, count?: string, plain = ''): string {
  if (escaped !== undefined) return WORD_EDGES[escaped] ?? literal(escaped);
  if (set !== undefined) return `[${not}${set.replace(/[^-]/gs, literal)}${token.endsWith(']') ? ']' : ''}`;
  return count ?? (/[.^$|()*+?[\\]/.test(plain) ? plain : literal(plain));
}

/** Undefined when it is no such expression. Names are given with one character a byte. */
export function compileNamePattern(pattern: string): ((name: string) => boolean) | undefined {
  const ignoresCase = pattern.startsWith('(?i)');
  const source = pattern.slice(ignoresCase ? 4 : 0).replace(TOKEN, translate);
  if (source === '') return undefined;
  try {
    const expression = new RegExp(source, ignoresCase ? 'is' : 's');
    return (name) => expression.test(name);
  } catch {
    return undefined;
  }
}
