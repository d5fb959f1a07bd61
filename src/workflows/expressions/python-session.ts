// Runs a snippet for item after item in one interpreter, which holds the loop's large data. Handing that data to a
// fresh interpreter would cost far more than most snippets do. The snippet becomes a function, so it keeps nothing.
import { Monty, type MontySnapshot } from '@pydantic/monty';
import type { Context } from './context.js';
import { SNIPPET_NAMES } from './python-reads.js';

/** Whatever could change the shared data, or would mean something else in a function. It errs towards matching. */
const UNSUITED = [
  /\b(?:append|extend|insert|pop|popitem|remove|clear|sort|reverse|update|setdefault)\b/,
  /\b(?:getattr|setattr|global|nonlocal|del)\b|__/,
  /[+*|]=/,
  // An assignment after a subscript on the same line.
  /\][^\n\]]{0,200}?(?:[^=!<>\n]|<<|>>)=(?!=)|\]=(?!=)/,
  /\bfor\s[\w\s,(]{0,200}?(?<!\sin\s[\w\s,(]{0,200})\[/,
  /"""|'''|\\\r?\n|^return\b/m,
];
const MAX_LINES_OF_RESULT = 50;

function parses(code: string): boolean {
  try {
    return Boolean(new Monty(code));
  } catch {
    return false;
  }
}

/** The snippet as the body of a function that returns its last expression, if it is suited to be one. */
export function functionBodyOf(code: string): string | undefined {
  if (UNSUITED.some((pattern) => pattern.test(code)) || !parses(code)) return undefined;
  const lines = code.trimEnd().split(/\r\n?|\n/);
  for (let at = lines.length - 1; at >= Math.max(0, lines.length - MAX_LINES_OF_RESULT); at--) {
    const [head, tail] = [lines.slice(0, at), lines.slice(at)];
    if (!/^[^\s#]/.test(tail[0] as string) || !parses(head.join('\n'))) continue;
    if (!parses(`(${tail.join('\n')}\n)`)) return undefined;
    return [...head, 'return (', ...tail, ')'].map((line) => `        ${line}`).join('\n');
  }
  return undefined;
}

const programOf = (body: string): string => `
def __serve(__paths, __texts, __json):
    def __snippet(${SNIPPET_NAMES.join(', ')}):
${body}
    __values = [__json.loads(__text) for __text in __texts]
    __result = None
    while True:
        __context = __next(__result)
        for __path, __value in zip(__paths, __values):
            __holder = __context
            for __name in __path[:-1]:
                __holder = __holder[__name]
            __holder[__path[-1]] = __value
        __result = __snippet(${SNIPPET_NAMES.map((name) => `__context.get("${name}")`).join(', ')})
import json as __json
__serve(__paths, __texts, __json)`;

export class PythonSession {
  #paused: MontySnapshot;

  /** Each of `texts` is the JSON of the value at that one of `paths`. */
  constructor(body: string, paths: (readonly string[])[], texts: string[], options: Parameters<Monty['start']>[0]) {
    const program = new Monty(programOf(body), { inputs: ['__paths', '__texts'] });
    this.#paused = program.start({ ...options, inputs: { __paths: paths, __texts: texts } }) as MontySnapshot;
  }

  /** After a throw, the session is of no further use. */
  run(context: Context): unknown {
    this.#paused = this.#paused.resume({ returnValue: context }) as MontySnapshot;
    if (this.#paused.functionName !== '__next') throw new Error('The snippet names something that does not exist.');
    return this.#paused.args[0];
  }
}
