const IS_IN_RUN = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w+/]/.test(String.fromCharCode(code))));

function isInRun(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code < 128 && IS_IN_RUN[code] === 1;
}

/**
 * The first match of a sticky pattern at the start of a run of `minLength` or more word or base64 characters. Such runs
 * are rare, and looking for one from its far end skips most of the text, which a regular expression does not.
 */
export function matchLongRun(pattern: RegExp, minLength: number, text: string, from: number): RegExpExecArray | null {
  for (let start = from; start + minLength <= text.length; ) {
    let at = start + minLength - 1;
    while (at >= start && isInRun(text, at)) at--;
    if (at < start) {
      pattern.lastIndex = start;
      const match = pattern.exec(text);
      if (match) return match;
      for (at = start + minLength; at < text.length && isInRun(text, at); ) at++;
    }
    start = at + 1;
  }
  return null;
}
