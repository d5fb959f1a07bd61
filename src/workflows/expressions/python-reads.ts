import { type Reads, readsOf } from './context.js';

export const SNIPPET_NAMES = ['input', 'steps', 'item', 'index', 'config', 'run'] as const;

const USE = new RegExp(
  String.raw`\b(${SNIPPET_NAMES.join('|')})\b(?:\[(["'])([\w-]{1,64})\2\]|\.get\((["'])([\w-]{1,64})\4[,)])?`,
  'g',
);

/** The parts of the context that a snippet may read: `steps["a"]` reads one member, and any other mention all. */
export function readsOfSnippet(code: string): Reads {
  const paths = [...code.matchAll(USE)].map(([, name = '', , subscript, , got]) => {
    const member = subscript ?? got;
    return member === undefined ? [name] : [name, member];
  });
  return readsOf(paths);
}
