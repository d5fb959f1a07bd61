import { exactly, wordsOf } from '../words.js';
import type { Action } from './action.js';
import type { Field } from './fields.js';
import { type Verb, verbOf } from './verbs.js';

export const OPERATION_KEY = exactly(`action, action (?:name|type), operation, operation (?:name|type|id), op, method,
  http method, verb, subcommand, command, cmd, api, api (?:call|name|method), function, task, request, x, mode`);
const URL_KEY = exactly('url, uri, endpoint, path, route, api path, resource');
/** An action inside one of these is not the call's own. */
const DESCRIBED_OPERATION = /\b(?:policy|statements?|filters?|metadata|properties)\b/;
const HTTP_METHOD = exactly('get, head, post, put, patch, delete');

/** The words of the path of a request that changes something: `DELETE /clusters/7` is about clusters. */
function requestPath(fields: readonly Field[]): string {
  const url = fields.find((field) => URL_KEY.test(field.key) && field.value.includes('/'))?.value ?? '';
  const segments = url
    .slice(0, 400)
    .replace(/^\w+:\/\/[^/]*|[?#].*/g, '')
    .split('/');
  // Outer segments only say where the resource lives: `/repos/a/b/issues/7` is about an issue.
  return wordsOf(segments.filter(Boolean).slice(-3).join(' '));
}

/** An argument that names the operation outranks the tool's name. */
export function operationOf(name: string, fields: readonly Field[]): Pick<Action, 'operation' | 'verb'> {
  const stated = fields
    .filter((field) => OPERATION_KEY.test(field.key) && field.words !== '' && !/\s\S+\s/.test(field.value))
    .filter((field) => !/^(?:command|cmd)$/.test(field.key) || !/\s/.test(field.value))
    .filter((field) => !DESCRIBED_OPERATION.test(field.path))
    .slice(0, 4)
    .map((field) => field.words);
  const method = [...stated, ...name.split(' ')].find((words) => HTTP_METHOD.test(words));
  const path = method && method !== 'get' && method !== 'head' ? requestPath(fields) : '';
  const isAbsent = fields.some((field) => field.key === 'state' && field.value === 'absent');
  const pathVerb = method === 'post' ? verbOf(path) : undefined;
  const statedVerb = verbOf(stated.join(' '));
  const nameVerb = verbOf(name);
  // A stray `mode: "preview"` does not make `delete_rows` or `send_mail` harmless.
  const nameDecides =
    nameVerb === 'destroy' || (nameVerb !== undefined && statedVerb === 'read' && !HTTP_METHOD.test(stated[0] ?? ''));
  const verb: Verb | undefined = isAbsent ? 'destroy' : nameDecides ? nameVerb : (pathVerb ?? statedVerb ?? nameVerb);
  return { operation: [name, ...stated, path].join(' ').trim(), verb };
}
