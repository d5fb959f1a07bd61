// The part of the OpenAPI document that the reference and the generated forms read.
import type { UseQueryResult } from '@tanstack/react-query';
import { useApi } from './queries';

export interface JsonSchema {
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly format?: string;
  readonly default?: unknown;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly items?: JsonSchema;
  readonly anyOf?: readonly JsonSchema[];
  readonly oneOf?: readonly JsonSchema[];
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, JsonSchema>>;
}

export type Content = Readonly<Record<string, { readonly schema?: JsonSchema }>>;

export interface Operation {
  readonly tags: readonly string[];
  readonly summary: string;
  readonly description: string;
  readonly parameters: readonly { name?: string; required?: boolean; description?: string; schema?: JsonSchema }[];
  readonly requestBody?: { readonly content: Content };
  readonly responses: Readonly<Record<string, { readonly description: string; readonly content?: Content }>>;
}

export interface OpenApi {
  readonly info: { readonly version: string };
  readonly paths: Readonly<Record<string, Readonly<Record<string, Operation>>>>;
  readonly components: { readonly schemas: Readonly<Record<string, JsonSchema>> };
}

export const useOpenApi = (): UseQueryResult<OpenApi> => useApi<OpenApi>('/openapi.json');

export function resolve(document: OpenApi | undefined, schema: JsonSchema = {}): JsonSchema {
  return schema.$ref ? (document?.components.schemas[schema.$ref.split('/').at(-1) as string] ?? {}) : schema;
}

export function bodySchemaOf(document: OpenApi | undefined, method: string, path: string): JsonSchema {
  return resolve(document, document?.paths[path]?.[method]?.requestBody?.content['application/json']?.schema);
}
