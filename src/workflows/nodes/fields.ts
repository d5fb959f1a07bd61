// The kinds of field that configs are made of. `format` tells an editor which control to show.
import { z } from 'zod';
import { describeIssues } from '../../base/validation.js';
import { MAX_SOURCE_CHARS } from '../limits.js';
import { PermanentFailure } from '../outcomes.js';
import type { NodeCompiler, Step } from './node-type.js';

export const expressionField = z.string().trim().min(1).max(MAX_SOURCE_CHARS).meta({ format: 'jsonata' });

/** Text in which `{{ expression }}` is filled in. */
export const textField = z.string().max(MAX_SOURCE_CHARS).meta({ format: 'template' });

/** Any JSON value, in whose strings `{{ expression }}` is filled in. */
export const valueField = z.unknown().meta({ format: 'json-template' });

export const requiredValueField = valueField
  .refine((value) => value !== undefined, 'is required')
  .meta({ format: 'json-template' });

export const listField = z.union([textField, z.array(textField).max(100)]).meta({ format: 'json-template' });

export const textsByNameField = z.record(z.string().max(200), z.union([textField, z.number(), z.boolean()]));

export const connectionField = z
  .string()
  .min(1)
  .max(200)
  .meta({ format: 'connection' })
  .describe("A connection's name or id.");

export const entityField = textField.min(1).describe("An entity's name, id or resource path.");

/** What a text field may come to once it is filled in. */
export const renderedText = z
  .union([z.string(), z.number(), z.boolean()], 'must come to text, and its expression gave none')
  .transform(String);

export const renderedList = z.union(
  [renderedText.transform((text) => [text]), z.array(renderedText)],
  'must come to text or a list of texts',
);

/** An optional field, which counts as left out when its expression gives nothing. */
export const orNothing = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);

/** Compiles the fields of `config` that `rendered` names. The result fills them in, and checks what they came to. */
export function compileFields<Shape extends z.ZodRawShape>(
  compiler: NodeCompiler,
  config: Readonly<Partial<Record<keyof Shape, unknown>>>,
  rendered: z.ZodObject<Shape>,
): (step: Step) => Promise<z.output<z.ZodObject<Shape>>> {
  const templates = Object.keys(rendered.shape).map((name) => [name, compiler.template(name, config[name])] as const);
  return async (step) => {
    const values: Record<string, unknown> = {};
    for (const [name, template] of templates) values[name] = await step.render(template);
    step.showInput(values);
    const parsed = rendered.safeParse(values);
    if (!parsed.success) throw new PermanentFailure(describeIssues(parsed.error));
    return parsed.data;
  };
}
