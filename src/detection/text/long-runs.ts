import type { TextRange } from './text-view.js';

/** Finds runs of at least `minLength` of the ASCII characters that `member` matches. */
export function runFinder(member: RegExp, minLength: number): (text: string) => Generator<TextRange> {
  const table = Uint8Array.from({ length: 128 }, (_, code) => Number(member.test(String.fromCharCode(code))));
  const isMember = (code: number): boolean => code < 128 && table[code] === 1;
  // Looking back from where a run would end skips most of ordinary text, which a regular expression cannot do.
  return function* (text) {
    for (let start = 0; start + minLength <= text.length; ) {
      let probe = start + minLength - 1;
      while (probe >= start && isMember(text.charCodeAt(probe))) probe--;
      if (probe >= start) {
        start = probe + 1;
        continue;
      }
      let end = start + minLength;
      while (end < text.length && isMember(text.charCodeAt(end))) end++;
      yield { start, end };
      start = end + 1;
    }
  };
}
