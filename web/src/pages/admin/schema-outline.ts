// Writes a JSON Schema as the outline of a value, which is quicker to read.
import { type JsonSchema, type OpenApi, resolve } from '../../api/openapi';

/** Schemas may refer to themselves. */
const MAX_DEPTH = 5;

export function outlineOf(document: OpenApi, given: JsonSchema | undefined, depth = 0): string {
  const schema = resolve(document, given);
  if (depth > MAX_DEPTH) return '…';
  const literals = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (literals) return literals.map((value) => JSON.stringify(value)).join(' | ');
  const forms = schema.anyOf ?? schema.oneOf;
  if (forms) return forms.map((form) => outlineOf(document, form, depth + Number(Boolean(form.$ref)))).join(' | ');
  if (schema.type === 'array')
    return `[${outlineOf(document, schema.items, depth + Number(Boolean(schema.items?.$ref)))}]`;
  if (!schema.properties) return schema.format === 'binary' ? 'file' : [schema.type ?? 'any'].flat().join(' | ');

  const lines = Object.entries(schema.properties).map(([name, property]) => {
    const mark = schema.required?.includes(name) ? '' : '?';
    const usual = property.default === undefined ? '' : ` = ${JSON.stringify(property.default)}`;
    const note = property.description ? `  // ${property.description}` : '';
    return `${name}${mark}: ${outlineOf(document, property, depth + 1)}${usual}${note}`;
  });
  return `{\n  ${lines.join('\n').replaceAll('\n', '\n  ')}\n}`;
}
