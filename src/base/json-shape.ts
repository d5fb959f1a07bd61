const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
/** Square and curly brackets differ by this one bit. */
const CASE_BIT = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;

/** Where the string that opens at `opening` has its closing quote. */
export function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/**
 * How deep JSON text nests, and about how many values it holds, without building any of them. It stops counting once
 * either is past its limit.
 */
export function measureJson(
  text: string,
  maxDepth = Infinity,
  maxValues = Infinity,
): { depth: number; values: number } {
  let level = 0;
  let depth = 0;
  let values = 1;
  for (let at = 0; at < text.length && depth <= maxDepth && values <= maxValues; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === COMMA) values++;
    else if ((code | CASE_BIT) === CLOSE) level--;
    else if ((code | CASE_BIT) === OPEN) {
      depth = Math.max(depth, ++level);
      values++;
    }
  }
  return { depth, values };
}
