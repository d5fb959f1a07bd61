// The OpenAPI 3.1 document, made from the very schemas that check requests.
import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { VERSION } from '../base/package.js';
import { errorSchema } from './answers.js';
import { takesIfMatch } from './entity-tags.js';
import type { Route } from './route.js';

type JsonSchema = { readonly [keyword: string]: unknown };

const JSON_TYPE = 'application/json';
const ETAG = { description: 'Changes when the record is edited.', schema: { type: 'string' } };
const IF_MATCH = {
  name: 'If-Match',
  in: 'header',
  description: 'The `ETag` that was read. If the record has been edited since, the answer is 412 and nothing changes.',
  schema: { type: 'string' },
};

/** Converts schemas, and gathers those that have an id as components. */
class Components {
  readonly schemas: Record<string, JsonSchema> = {};

  convert(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
    // Wrapped in a list, so that a named schema comes out as a reference at the top too.
    const converted = z.toJSONSchema(z.array(schema), {
      io,
      unrepresentable: 'any',
      override: ({ jsonSchema }) => {
        // Later releases add fields to answers.
        if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      },
    });
    const relinked = JSON.stringify(converted).replaceAll('"#/$defs/', '"#/components/schemas/');
    const { items, $defs = {} } = JSON.parse(relinked) as { items: JsonSchema; $defs?: Record<string, JsonSchema> };
    for (const [name, { id: _id, ...definition }] of Object.entries($defs)) this.schemas[name] = definition;
    return items;
  }
}

function parametersOf(route: Route, components: Components): object[] {
  const { path, query } = route;
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const { properties = {}, required = [] } = (query ? components.convert(query, 'input') : {}) as {
    properties?: Record<string, JsonSchema>;
    required?: string[];
  };
  const inQuery = Object.entries(properties).map(([name, { description, ...schema }]) => {
    return { name, in: 'query', required: required.includes(name), description, schema };
  });
  const headers = takesIfMatch(route) ? ['IfMatch', 'RequestId'] : ['RequestId'];
  return [...inPath, ...inQuery, ...headers.map((name) => ({ $ref: `#/components/parameters/${name}` }))];
}

function requestBodyOf({ body, textBody, form }: Route, components: Components): object | undefined {
  const schema = form ?? body ?? textBody;
  if (!schema) return undefined;
  const content = { [form ? 'multipart/form-data' : JSON_TYPE]: { schema: components.convert(schema, 'input') } };
  return { required: !schema.safeParse(undefined).success, content };
}

function responsesOf(route: Route, components: Components): object {
  const { status = 200, answer, produces, otherAnswers = {}, record } = route;
  const json = (schema: z.ZodType): object => ({ [JSON_TYPE]: { schema: components.convert(schema, 'output') } });
  const usual = answer ? json(answer) : produces && Object.fromEntries(produces.map((type) => [type, {}]));
  const others = Object.entries(otherAnswers).map(([code, schema]) => [
    code,
    { description: STATUS_CODES[code], content: json(schema) },
  ]);
  return {
    [status]: { description: STATUS_CODES[status], content: usual, headers: record && answer && { ETag: ETAG } },
    412: takesIfMatch(route) ? { description: 'The record has changed.', content: json(errorSchema) } : undefined,
    ...Object.fromEntries(others),
    default: { description: 'The request was refused or failed.', content: json(errorSchema) },
  };
}

function accessNote({ access, feature, keyHeader }: Route): string {
  const who = { public: 'Needs no key.', authenticated: 'Needs any key.', operator: 'Only for the operator.' };
  const note = access in who ? who[access as keyof typeof who] : `Needs the permission \`${access}\`.`;
  if (keyHeader) return `${note} The key may be sent as \`${keyHeader}\`.`;
  return feature ? `${note} The plan must include \`${feature}\`.` : note;
}

function operationIdOf({ method, path }: Route): string {
  const words = path
    .replace('/api/', '')
    .replaceAll(':', 'by-')
    .split(/[^a-zA-Z0-9]+/)
    .filter(Boolean);
  return method + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
}

export function openApiDocument(routes: readonly Route[]): object {
  const components = new Components();
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    const operation = {
      operationId: operationIdOf(route),
      tags: [route.tag],
      summary: route.summary,
      description: accessNote(route),
      'x-access': route.access,
      security: route.access === 'public' ? [] : undefined,
      parameters: parametersOf(route, components),
      requestBody: requestBodyOf(route, components),
      responses: responsesOf(route, components),
    };
    paths[path] = { ...paths[path], [route.method]: operation };
  }
  const requestId = {
    name: 'X-Request-ID',
    in: 'header',
    description: 'Echoed if it is 1 to 128 printable ASCII characters; otherwise one is made.',
    schema: { type: 'string' },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Sallyport', version: VERSION, license: { name: 'Apache-2.0', identifier: 'Apache-2.0' } },
    servers: [{ url: '/' }],
    security: [{ apiKey: [] }],
    paths,
    components: {
      schemas: components.schemas,
      parameters: { RequestId: requestId, IfMatch: IF_MATCH },
      securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } },
    },
  };
}
