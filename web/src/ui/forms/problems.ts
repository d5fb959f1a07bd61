// Takes the server's "field: problem; field[0].part: problem" apart, so that each problem stands at its field.
import { type FieldSpec, shownFields, type Values } from './field-spec';

/** By the path of a field, as in `actions.0.name`. What belongs to no field is under ''. */
export type Problems = Readonly<Record<string, string>>;

const PLACED_PROBLEM = /^(\w[\w.[\]"-]*): (.*)$/s;

/** How many of the path's steps lead to a field that is shown. */
function depthOf([name, ...rest]: readonly string[], fields: readonly FieldSpec[], values: Values = {}): number {
  const field = shownFields(fields, values).find((it) => it.name === name);
  if (!field) return 0;
  const value = values[field.name] ?? undefined;
  if (!field.itemNoun) return 1 + depthOf(rest, field.parts ?? [], value as Values);
  const inItem = depthOf(rest.slice(1), field.parts ?? [], (value as Values[] | undefined)?.[Number(rest[0])]);
  return inItem > 0 ? 2 + inItem : 1;
}

const stepInWords = (step: string): string => (/^\d+$/.test(step) ? `entry ${Number(step) + 1}:` : `"${step}":`);

export function problemsOf(message: string | undefined, fields: readonly FieldSpec[], values: Values): Problems {
  const problems: Record<string, string> = {};
  for (const part of message?.split('; ') ?? []) {
    const [, place = '', problem = ''] = PLACED_PROBLEM.exec(part) ?? [];
    const steps = place.match(/[\w-]+/g) ?? [];
    // A form may send its fields inside an object, as in `webhook.url`.
    const path = fields.some(({ name }) => name === steps[0]) ? steps : steps.slice(1);
    const depth = depthOf(path, fields, values);
    const key = path.slice(0, depth).join('.');
    const text = depth > 0 ? [...path.slice(depth).map(stepInWords), problem].join(' ') : part;
    problems[key] = problems[key] ? `${problems[key]}; ${text}` : text.charAt(0).toUpperCase() + text.slice(1);
  }
  return problems;
}

/** Those inside one field or item, by the rest of their paths. */
export function problemsWithin(problems: Problems = {}, step: string | number): Problems {
  const inner = Object.entries(problems).filter(([path]) => path.startsWith(`${step}.`));
  return Object.fromEntries(inner.map(([path, text]) => [path.slice(`${step}.`.length), text]));
}
