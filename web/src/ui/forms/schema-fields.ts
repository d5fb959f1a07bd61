// Makes a form from a JSON Schema, so that what the server accepts is described in one place.
import type { JsonSchema } from '../../api/openapi';
import { humanise } from '../format';
import type { FieldSpec } from './field-spec';

const BY_FORMAT: Readonly<Record<string, Partial<FieldSpec>>> = {
  jsonata: { kind: 'code', placeholder: 'JSONata, over input and steps' },
  python: { kind: 'code', rows: 8, placeholder: 'Python; the last expression is the output' },
  template: { placeholder: 'Text, with {{ expressions }}' },
  'json-template': { kind: 'value', rows: 2, placeholder: 'Text or JSON, with {{ expressions }}' },
};

function shapeOf(schema: JsonSchema): Partial<FieldSpec> {
  const forms = schema.anyOf ?? [schema];
  const [only, ...others] = forms.filter(({ type }) => type !== 'null');
  if (!only || others.length > 0) return { kind: 'json' };
  const types = [only.type].flat();
  const blank = forms.length > 1 || types.includes('null') ? null : undefined;
  if (only.enum?.every((value) => typeof value === 'string')) return { choices: only.enum as string[], blank };
  switch (types.find((type) => type !== 'null')) {
    case 'boolean':
      return { kind: 'checkbox', tickedByDefault: schema.default === true };
    case 'integer':
    case 'number':
      return { kind: 'number', blank };
    case 'string':
      return { blank };
    case 'array':
      if (only.items?.enum) return { kind: 'choices', choices: only.items.enum.map(String) };
      return { kind: only.items?.type === 'string' ? 'list' : 'json' };
    default:
      return { kind: 'json', rows: 2, blank, placeholder: 'A JSON object' };
  }
}

function placeholderOf({ default: usual, enum: choices }: JsonSchema): string | undefined {
  if (usual === undefined) return choices && 'Not set';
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
    ...shapeOf(property),
    ...BY_FORMAT[property.format ?? ''],
    ...overrides[name],
  }));
}

/** For a schema of several forms that differ by `type`: that choice, and the fields of the chosen form. */
export function variantFields(
  schema: JsonSchema | undefined,
  fieldsOf: (variant: JsonSchema) => FieldSpec[],
  keepsOnly: readonly string[] = [],
): FieldSpec[] {
  const variants = (schema?.oneOf ?? schema?.anyOf ?? []).map((variant) => ({
    variant,
    type: String(variant.properties?.type?.const),
  }));
  const choices = variants.map(({ type }) => ({ value: type, label: humanise(type) }));
  const own = variants.flatMap(({ variant, type }) =>
    fieldsOf(variant)
      .filter(({ name }) => name !== 'type')
      .map((field): FieldSpec => ({ ...field, shownIf: (values) => values.type === type })),
  );
  return [{ name: 'type', label: 'Type', required: true, choices, keepsOnly }, ...own];
}
