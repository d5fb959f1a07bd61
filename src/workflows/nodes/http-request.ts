import { z } from 'zod';
import { headerNameSchema, headerValueSchema } from '../../outbound/request-schema.js';
import { connectedTarget, plainTarget } from '../connectors/http-target.js';
import { readAsField, readBody } from '../connectors/response-body.js';
import type { Escape } from '../expressions/template.js';
import { textOf } from '../json-value.js';
import { PermanentFailure } from '../outcomes.js';
import {
  compileFields,
  connectionField,
  renderedList,
  renderedText,
  textField,
  textsByNameField,
  valueField,
} from './fields.js';
import { defineNode } from './node-type.js';

const RETRYABLE_STATUSES = new Set([408, 425, 429]);
const BODY_CHARS_IN_ERROR = 300;

const rendered = z.object({
  query: z.record(z.string(), renderedList).default({}),
  headers: z.record(headerNameSchema, renderedText.pipe(headerValueSchema)).default({}),
  body: z.unknown(),
});

/** A value at the very start is a URL of its own. Any other stays one segment or one parameter. */
const escapeInUrl: Escape = (text, before) => {
  if (before === '') return text;
  if (/^\.\.?$/.test(text) && before.endsWith('/')) throw new PermanentFailure(`url: a value may not be "${text}"`);
  return encodeURIComponent(text);
};

export const httpRequestNode = defineNode({
  type: 'http.request',
  category: 'connectors',
  summary: 'Makes an HTTP request, and gives `{status, headers, body, encoding}`.',
  kind: 'external',
  config: z
    .strictObject({
      url: textField.optional().describe("With a connection, a path beneath the connector's base URL."),
      method: z
        .enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'])
        .optional()
        .describe('Default GET, or POST with a body.'),
      connection: connectionField.optional(),
      query: textsByNameField.optional(),
      headers: textsByNameField.optional(),
      body: valueField.optional().describe('A string is sent as it is, and anything else as JSON.'),
      readAs: readAsField,
      failOnError: z.boolean().default(true).describe('Whether a status of 400 or above fails the node.'),
    })
    .refine(({ url, connection }) => url || connection, { path: ['url'], error: 'is required without a connection' }),
  compile(config, compiler) {
    const { connection, method = config.body === undefined ? 'GET' : 'POST' } = config;
    if (connection) compiler.refer('connection', connection);
    const urlTemplate = compiler.template('url', config.url ?? '', escapeInUrl);
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      const { connections, outbound, vault } = step.services;
      const url = String(await step.render(urlTemplate));
      const { query, headers, body } = await fieldsOf(step);
      const target = connection
        ? connectedTarget(connections.open(step.account.id, connection, 'http'), url)
        : plainTarget(url);
      for (const [name, values] of Object.entries(query)) {
        for (const value of values) target.url.searchParams.append(name, value);
      }
      const contentType = typeof body === 'string' ? 'text/plain; charset=utf-8' : 'application/json';
      const response = await outbound.send({
        url: target.url.href,
        method,
        headers: {
          'idempotency-key': step.idempotencyKey,
          ...(body !== undefined && { 'content-type': contentType }),
          ...headers,
          ...target.headers,
        },
        body: body === undefined ? undefined : textOf(body),
        keepMethod: method !== 'GET' && method !== 'HEAD',
        signal: step.signal,
      });
      const status = response.statusCode;
      const mask = vault.maskOf(step.account.id);
      const read = await readBody(response.body, String(response.headers['content-type']), config.readAs, mask);
      // These redirects would have dropped the body, so the request has not been served.
      const isUnfollowed = status === 301 || status === 302;
      if (!config.failOnError || (status < 400 && !isUnfollowed)) return { status, headers: response.headers, ...read };
      const said = mask.text(textOf(read.body)).slice(0, BODY_CHARS_IN_ERROR);
      const Failure = status >= 500 || RETRYABLE_STATUSES.has(status) ? Error : PermanentFailure;
      throw new Failure(`The server answered ${status}${said ? `: ${said}` : '.'}`);
    };
  },
});
