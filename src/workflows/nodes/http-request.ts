import { z } from 'zod';
import { retryAfterMs } from '../../base/retry-after.js';
import { SECOND_MS } from '../../base/units.js';
import type { OutboundResponse } from '../../outbound/client.js';
import { headerNameSchema, headerValueSchema } from '../../outbound/request-schema.js';
import { connectedTarget, plainTarget } from '../connectors/http-target.js';
import { writeBody } from '../connectors/request-body.js';
import { readAsField, readBody } from '../connectors/response-body.js';
import type { Escape } from '../expressions/template.js';
import { textOf } from '../json-value.js';
import { BusyAnswer, PermanentFailure, RefusedAnswer } from '../outcomes.js';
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
  // Half a surrogate pair would make it throw.
  return encodeURIComponent(Buffer.from(text).toString());
};

/** `said` is the answer's body, masked. */
function failureOf({ statusCode: status, headers }: OutboundResponse, said: string): Error {
  const answered = `The server answered ${status}`;
  if (status < 400) {
    const target = headers.location ? `to ${headers.location}` : 'without a Location';
    return new PermanentFailure(`${answered}, a redirect ${target}, which cannot be followed safely.`);
  }
  const ending = said ? `: ${said.slice(0, BODY_CHARS_IN_ERROR)}` : '.';
  const waitMs = retryAfterMs(headers['retry-after']?.toString(), headers.date?.toString());
  if (status < 500 && !RETRYABLE_STATUSES.has(status)) return new RefusedAnswer(answered + ending, status);
  const asked = waitMs ? `, and asked for a wait of ${Math.ceil(waitMs / SECOND_MS)} s` : '';
  return new BusyAnswer(answered + asked + ending, status, waitMs);
}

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
      body: valueField
        .optional()
        .describe('A string is sent as it is, and anything else as JSON, or as the form that `Content-Type` names.'),
      readAs: readAsField,
      failOnError: z.boolean().default(true).describe('Whether a status of 400 or above fails the node.'),
    })
    .refine(({ url, connection }) => url || connection, { path: ['url'], error: 'is required without a connection' }),
  compile(config, compiler) {
    const { connection, method = config.body === undefined ? 'GET' : 'POST' } = config;
    const urlTemplate = compiler.template('url', config.url ?? '', escapeInUrl);
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      const { connections, outbound, vault } = step.services;
      const url = String(await step.render(urlTemplate));
      step.showInput({ method, url });
      const { query, headers, body } = await fieldsOf(step);
      const target = connection
        ? connectedTarget(connections.open(step.account.id, connection, 'http'), url)
        : plainTarget(url);
      for (const [name, values] of Object.entries(query)) {
        for (const value of values) target.url.searchParams.append(name, value);
      }
      const given = Object.entries({ 'idempotency-key': step.idempotencyKey, ...headers, ...target.headers });
      const sent = Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value]));
      const written = body === undefined ? undefined : await writeBody(body, sent);
      const response = await outbound.send({
        url: target.url.href,
        secretInUrl: target.secretInUrl,
        method,
        headers: written ? { ...sent, 'content-type': written.contentType } : sent,
        body: written?.bytes,
        signal: step.signal,
      });
      const { statusCode: status, headers: answered } = response;
      const mask = vault.maskOf(step.account.id);
      const coding = answered['content-encoding']?.toString();
      const reading = readBody(response.body, String(answered['content-type']), config.readAs, mask, coding);
      // A redirect that comes back here was not followed, so the request has not been served.
      const isServed = status < 300 || status === 304;
      if (isServed || !config.failOnError) return { status, headers: answered, ...(await reading) };
      // The status decides about a retry, whatever is wrong with the body.
      const read = await reading.catch(() => undefined);
      throw failureOf(response, mask.text(textOf(read?.body)));
    };
  },
});
