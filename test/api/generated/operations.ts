// The server's own OpenAPI document, as a list that tests walk, so that a new route is covered without a word here.
import type { Client } from '../../support/client.js';

export type Schema = Record<string, any>;

export interface Operation {
  /** Such as `GET /api/keys/{id}`. */
  name: string;
  method: string;
  template: string;
  access: string;
  isForDevices: boolean;
  query: Schema;
  body?: Schema;
  isForm: boolean;
}

/** The document leaves a node's config open, and another route describes it for each type. */
function typedNodes(node: Schema, nodeTypes: Schema[]): Schema {
  const oneOf = nodeTypes.map(({ type, config }) => ({
    ...node,
    properties: { ...node.properties, type: { const: type }, config },
    required: [...node.required, 'config'],
  }));
  return { oneOf };
}

export async function operationsOf(admin: Client): Promise<Operation[]> {
  const { paths, components } = (await admin.get('/openapi.json')).body;
  const { nodeTypes } = (await admin.get('/api/workflows/node-types')).body;
  const inline = (schema: Schema, types: Schema[] = nodeTypes): Schema =>
    JSON.parse(JSON.stringify(schema), (_key, value) => {
      const name = value?.$ref?.split('/').at(-1);
      if (name !== 'WorkflowNode') return name ? inline(components.schemas[name], types) : value;
      // A loop holds nodes. Those inside are of one type, or the schema would have no end.
      const inside = types.filter(({ type }) => type === 'transform');
      return inline(typedNodes(components.schemas.WorkflowNode, types), inside);
    });
  return Object.entries<Schema>(paths).flatMap(([template, methods]) =>
    Object.entries<Schema>(methods).map(([method, { parameters, requestBody, tags, 'x-access': access }]) => {
      const inQuery: Schema[] = parameters.filter((parameter: Schema) => parameter.in === 'query');
      const [type, content] = Object.entries<Schema>(requestBody?.content ?? {})[0] ?? [];
      return {
        name: `${method.toUpperCase()} ${template}`,
        method: method.toUpperCase(),
        template,
        access,
        isForDevices: tags.includes('Devices'),
        query: inline({
          type: 'object',
          properties: Object.fromEntries(inQuery.map(({ name, schema }) => [name, schema])),
          required: inQuery.filter(({ required }) => required).map(({ name }) => name),
        }),
        body: content && inline(content.schema),
        isForm: type === 'multipart/form-data',
      };
    }),
  );
}

export const pathOf = ({ template }: Operation, id: string) =>
  template.replace(/\{\w+\}/, () => id).replace(/\{\w+\}/g, '1');

/** The schemas of which a value must fit one. */
export function alternativesOf(schema: Schema): Schema[] {
  if (Array.isArray(schema.type)) return schema.type.map((type) => ({ ...schema, type }));
  return (schema.anyOf ?? schema.oneOf)?.flatMap(alternativesOf) ?? [schema];
}
