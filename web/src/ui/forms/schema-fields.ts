// Makes a form from a JSON Schema, so that what the server accepts is described in one place.
import type { JsonSchema } from '../../api/openapi';
import { humanise } from '../format';
import type { FieldSpec } from './field-spec';

/** Strings that usually run to several lines. */
const CODE_NAMES = /^(code|body|text|template|condition|filter)$|expression$/i;

function shapeOf(name: string, schema: JsonSchema): Partial<FieldSpec> {
  const forms = schema.anyOf ?? [schema];
  const [only, ...others] = forms.filter(({ type }) => type !== 'null');
  if (!only || others.length > 0) return { kind: 'json' };
  const types = [only.type].flat();
  const blank = forms.length > 1 || types.includes('null') ? null : undefined;
  if (only.enum?.every((value) => typeof value === 'string')) return { choices: only.enum as string[], blank };
  switch (types.find((type) => type !== 'null')) {
    case 'boolean':
      return { kind: 'checkbox' };
    case 'integer':
    case 'number':
      return { kind: 'number', blank };
    case 'string':
      return { kind: CODE_NAMES.test(name) ? 'code' : 'text', blank };
    case 'array':
      if (only.items?.enum) return { kind: 'choices', choices: only.items.enum.map(String) };
      return { kind: only.items?.type === 'string' ? 'list' : 'json' };
    default:
      return { kind: 'json', blank };
  }
}

function placeholderOf({ default: usual }: JsonSchema): string | undefined {
  if (usual === undefined) return undefined;
  return typeof usual === 'string' ? usual : JSON.stringify(usual);
}

export function fieldsOfSchema(
  schema: JsonSchema,
  overrides: Readonly<Record<string, Partial<FieldSpec>>> = {},
): FieldSpec[] {
  return Object.entries(schema.properties ?? {}).map(([name, property]) => ({
    name,
    label: humanise(name),
    hint: property.description?.replaceAll('`', '').replace('Null for', 'Empty for'),
    required: schema.required?.includes(name) && property.default === undefined,
    placeholder: placeholderOf(property),
    ...shapeOf(name, property),
    ...overrides[name],
  }));
}

/** A checkbox cannot show a default as a placeholder, so it starts with it. */
export function checkboxDefaults({ properties = {} }: JsonSchema): Record<string, unknown> {
  const ticked = Object.entries(properties).filter(([, property]) => property.default === true);
  return Object.fromEntries(ticked.map(([name]) => [name, true]));
}
