const NONE: readonly RegExpExecArray[] = [];

function* following(pattern: RegExp, text: string, first: RegExpExecArray): Generator<RegExpExecArray> {
  for (let match: RegExpExecArray | null = first; match; match = pattern.exec(text)) {
    yield match;
    pattern.lastIndex = match.index + (match[0].length || 1);
  }
}

/**
 * The matches of a global pattern. Unlike `matchAll` it does not copy the pattern, which costs more than searching a
 * short text. The pattern may be used elsewhere between two matches.
 */
export function matchesOf(pattern: RegExp, text: string): Iterable<RegExpExecArray> {
  pattern.lastIndex = 0;
  const first = pattern.exec(text);
  return first ? following(pattern, text, first) : NONE;
}
