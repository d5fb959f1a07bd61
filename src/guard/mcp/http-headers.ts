// The headers of requests to a Streamable HTTP server: the user's own, and those that mirror a message.
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { isObject, type JsonObject } from '../context.js';
import { type Message, objectAt } from './message.js';

/** Reads `Name: value`. `${NAME}` is taken from the environment, so that no secret stands on a command line. */
export function parseHeaders(lines: readonly string[], env = process.env): Record<string, string> {
  const entries = lines.map((line) => {
    const [, name = '', template = ''] = /^([^:]*):(.*)$/s.exec(line) ?? [];
    const value = template.replace(/\$\{(\w+)\}/g, (_whole, variable: string) => {
      if (!env[variable]) throw new Error(`--header: ${variable} is not set.`);
      return env[variable];
    });
    const entry = [name.trim().toLowerCase(), value.trim()] as const;
    try {
      validateHeaderName(entry[0]);
      validateHeaderValue(...entry);
    } catch {
      throw new Error('--header takes "Name: value", on one line.');
    }
    return entry;
  });
  return Object.fromEntries(entries);
}

function encoded(value: unknown): string {
  const text = String(value);
  const isPlain = /^[\t -~]+$/.test(text) && text === text.trim() && !text.startsWith('=?base64?');
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** A tool's schema can ask with `x-mcp-header` for an argument to be repeated as a header. */
function argumentHeaders(schema: JsonObject, values: JsonObject): [string, string][] {
  return Object.entries(objectAt(schema, 'properties')).flatMap(([key, property]): [string, string][] => {
    const value = values[key];
    if (!isObject(property) || value === undefined || value === null) return [];
    if (isObject(value)) return argumentHeaders(property, value);
    const name = property['x-mcp-header'];
    return typeof name === 'string' ? [[`mcp-param-${name}`, encoded(value)]] : [];
  });
}

/** From the revision 2026-07-28 on, a server refuses a request whose headers do not agree with it. */
export function mirroredHeaders({ revision, method, params }: Message, schema: JsonObject): Record<string, string> {
  if (!revision || !method) return {};
  const name = params.name ?? params.uri ?? params.taskId;
  return {
    'mcp-protocol-version': revision,
    'mcp-method': method,
    ...(typeof name === 'string' && { 'mcp-name': encoded(name) }),
    ...(method === 'tools/call' && Object.fromEntries(argumentHeaders(schema, objectAt(params, 'arguments')))),
  };
}
