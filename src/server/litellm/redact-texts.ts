// Redacts a request's texts together, so that one value has one placeholder in all of them.
import type { Turn } from './conversation.js';

const PLACEHOLDER = /(<[A-Z][A-Z\d_]{0,200}_\d{1,9}>)/;

/** Pieces at even places are redacted, and those at odd places stay. */
function piecesOf(texts: readonly string[], turns: readonly Turn[]): string[][] {
  const textsOf = (isWanted: (role: Turn['role']) => boolean): Set<string> =>
    new Set(turns.filter(({ role }) => isWanted(role)).flatMap((turn) => turn.texts));
  const prompts = textsOf((role) => role === 'system');
  const answers = textsOf((role) => role === 'assistant');
  const others = textsOf((role) => role !== 'system');
  return texts.map((text) => {
    if (prompts.has(text) && !others.has(text)) return ['', text];
    // The model repeats the placeholders that it was given. If they counted as taken, every turn would renumber them.
    return answers.has(text) ? text.split(PLACEHOLDER) : [text];
  });
}

/** The system prompt stays as it is. Undefined when `redact` could not do it. */
export async function redactTexts(
  texts: readonly string[],
  turns: readonly Turn[],
  redact: (json: string) => Promise<string | undefined>,
): Promise<string[] | undefined> {
  const pieces = piecesOf(texts, turns);
  const open = pieces.flatMap((ofText) => ofText.filter((_, index) => index % 2 === 0));
  const json = await redact(JSON.stringify(open));
  const redacted = json === undefined ? [] : (JSON.parse(json) as string[]);
  if (redacted.length !== open.length) return undefined;
  let next = 0;
  return pieces.map((ofText) => ofText.map((piece, index) => (index % 2 === 0 ? redacted[next++] : piece)).join(''));
}
