// Says how each MCP message is scanned, and keeps the connection's calls and results as the context of its calls.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import { elementsOf, objectOf } from '../../base/json-text.js';
import { MINUTE_MS, SECOND_MS } from '../../base/units.js';
import { type CheckOptions, type Decision, type SallyportClient, stopNotice } from '../../client/client.js';
import { isObject, RecentTurns } from '../context.js';
import { fieldsOf, type Message, objectAt } from './message.js';
import type { ToolCatalogue } from './tool-catalogue.js';

const CONCURRENT_SCANS = 8;
/** With the scan's own 30 seconds, this stays below the minute after which the SDK's client gives up. */
const MAX_QUEUED_MS = 25 * SECOND_MS;
/** Clients list tools often. A definition that passed is not scanned again for this long. */
const DEFINITION_TTL_MS = 10 * MINUTE_MS;
const MAX_CACHED_DEFINITIONS = 10_000;

const LISTS = new Map([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resourceTemplates'],
]);
const HANDSHAKES = ['initialize', 'server/discover'];
/** A connection cannot do without these, and no model reads them. */
const HANDSHAKE_FIELDS = ['protocolVersion', 'supportedVersions', 'capabilities', 'resultType', 'ttlMs', 'cacheScope'];
/** What these return goes to the model as data. */
const DATA_METHODS = ['tools/call', 'tasks/result', 'resources/read'];
/** Only the client reads these, and they often look like secrets. */
const OPAQUE_FIELDS = ['nextCursor', 'requestState', 'progressToken', 'requestId', 'cacheScope', 'resultType'];

export const ALLOW: Decision = { action: 'Allow', reason: '' };
const TOO_SLOW: Decision = { action: 'Block', reason: 'It could not be scanned: the Sallyport server is too slow.' };

/** The decision on a response, and what of it may pass. */
export interface Inspection extends Decision {
  readonly response: Message;
}

const isAllowed = ({ action }: Decision): boolean => action === 'Allow';

/** All of a message that a model might be shown, as JSON text. */
function bodyOf({ fields }: Message, omitted?: string): string {
  const isShown = ([key, json]: readonly [string, string]): boolean =>
    key !== omitted && !(OPAQUE_FIELDS.includes(key) && /^[!-[\]-~]*$/.test(json));
  const members = [...fields].filter(([key]) => !['jsonrpc', 'id', 'method'].includes(key));
  return objectOf(
    members.map(([key, json]) => [key, json.startsWith('{') ? objectOf([...fieldsOf(json)].filter(isShown)) : json]),
  );
}

/** Such as a ping, an empty result, or progress in numbers. */
const isWordless = (body: string): boolean =>
  !body.replace(/"(?:params|result|progress|total|ttlMs)":/g, '').includes('"');

// Inside these wrappers, what the server wrote cannot claim another role.
const asResult = (json: string): string => `{"type":"tool_result","content":${json}}`;
const asDefinition = (json: string): string => `{"name":"mcp","inputSchema":{"type":"object"},"definition":${json}}`;

export class Inspector {
  readonly #queue = new PQueue({ concurrency: CONCURRENT_SCANS });
  readonly #context = new RecentTurns();
  readonly #passed = new LRUCache<string, Decision>({ max: MAX_CACHED_DEFINITIONS, ttl: DEFINITION_TTL_MS });

  constructor(
    private readonly client: SallyportClient,
    private readonly tools: ToolCatalogue,
    private readonly log: (text: string) => void,
  ) {}

  #check(payload: string, options: CheckOptions): Promise<Decision> {
    const startBy = Date.now() + MAX_QUEUED_MS;
    return this.#queue.add(async () =>
      Date.now() > startBy ? TOO_SLOW : this.client.check(payload, { ...options, origin: 'mcp' }),
    );
  }

  async #checkDefinition(json: string): Promise<Decision> {
    const key = hash('sha256', json);
    const known = this.#passed.get(key);
    if (known) return known;
    const decision = await this.#check(asDefinition(json), { kind: 'tool_definition' });
    if (isAllowed(decision)) this.#passed.set(key, ALLOW);
    return decision;
  }

  async call(request: Message, signal: AbortSignal): Promise<Decision> {
    const hidden = this.tools.whyHidden(request.params.name);
    if (hidden) return { action: 'Block', reason: `The tool is hidden because of its definition. ${hidden}` };
    const params = fieldsOf(request.fields.get('params'));
    const call = `{"name":${params.get('name') ?? '""'},"arguments":${params.get('arguments') ?? '{}'}}`;
    return this.#check(call, { kind: 'tool_call', context: [...this.#context.turns], signal });
  }

  /** A request or a notification from the server. A request to sample or to ask is a prompt, and so gives orders. */
  async serverMessage(message: Message): Promise<Decision> {
    const body = bodyOf(message);
    if (isWordless(body)) return ALLOW;
    const isRequest = message.method !== undefined && message.id !== undefined;
    return isRequest ? this.#check(body, { kind: 'user' }) : this.#check(asResult(body), { kind: 'tool_result' });
  }

  async response(request: Message, response: Message): Promise<Inspection> {
    const method = request.method as string;
    const list = LISTS.get(method);
    const body = bodyOf(response);
    if (isWordless(body)) return { ...ALLOW, response };
    if (!response.fields.has('error')) {
      if (list) return this.#list(list, response);
      if (HANDSHAKES.includes(method)) return this.#handshake(response);
      const asksForInput = request.revision && objectAt(response.value, 'result').resultType === 'input_required';
      if (method === 'prompts/get' || asksForInput) return { ...(await this.#check(body, { kind: 'user' })), response };
    }
    return { ...(await this.#check(asResult(body), { kind: 'tool_result' })), response };
  }

  /** Only what took place counts: a call that reached the server, with the result that reached the model. */
  remember({ method, params }: Message, response?: Message): void {
    if (!DATA_METHODS.includes(method as string)) return;
    if (method === 'tools/call') this.#context.addCall(params.name, params.arguments);
    if (response) this.#context.addResult(response.value.result ?? response.value.error);
  }

  /** The connection is still made without the server's words, so that later errors can name their cause. */
  async #handshake(response: Message): Promise<Inspection> {
    const decision = await this.#checkDefinition(bodyOf(response));
    if (isAllowed(decision)) return { ...decision, response };
    const notice = stopNotice("server's description", decision.reason);
    this.log(notice);
    const kept = [...fieldsOf(response.fields.get('result'))].filter(([key]) => HANDSHAKE_FIELDS.includes(key));
    kept.push(['serverInfo', '{"name":"sallyport-guard","version":"0"}'], ['instructions', JSON.stringify(notice)]);
    return { ...ALLOW, response: response.answer({}).with('result', objectOf(kept)) };
  }

  /** Other lists can be long, so they are halved only as far as it takes to find what is wrong. */
  async #checkItems(items: readonly string[], isEach: boolean): Promise<Decision[]> {
    if (isEach || items.length <= 1) return Promise.all(items.map((item) => this.#checkDefinition(item)));
    const decision = await this.#checkDefinition(`[${items.join()}]`);
    if (isAllowed(decision) || !decision.result) return items.map(() => decision);
    const half = items.length >> 1;
    const halves = [items.slice(0, half), items.slice(half)].map((part) => this.#checkItems(part, false));
    return (await Promise.all(halves)).flat();
  }

  async #list(key: string, response: Message): Promise<Inspection> {
    const result = fieldsOf(response.fields.get('result'));
    const listed = result.get(key) ?? '';
    const items = listed.startsWith('[') ? elementsOf(listed) : [];
    const rest = bodyOf(response, items.length > 0 || listed === '[]' ? key : undefined);
    const [around, decisions] = await Promise.all([
      isWordless(rest) ? ALLOW : this.#checkDefinition(rest),
      this.#checkItems(items, key === 'tools'),
    ]);
    // A list that is merely shorter would not say that the scanner is down.
    const fault = isAllowed(around) ? decisions.find((it) => !isAllowed(it) && !it.result) : around;
    if (fault) return { ...fault, action: 'Block', response };

    const hidden = new Map<unknown, string>();
    const parsed = items.map((item) => JSON.parse(item)).map((item) => (isObject(item) ? item : {}));
    for (const [index, decision] of decisions.entries()) {
      if (isAllowed(decision)) continue;
      const { name } = parsed[index] ?? {};
      hidden.set(key === 'tools' ? name : index, decision.reason);
      this.log(`Hid ${nameOf(name)} from the ${key}. ${decision.reason} (scan ${decision.result?.scanId})`);
    }
    for (const tool of key === 'tools' ? parsed : []) {
      if (this.tools.note(tool, hidden.get(tool.name))) this.log(`The definition of ${nameOf(tool.name)} has changed.`);
    }
    const shown = items.filter((_item, index) => !hidden.has(key === 'tools' ? parsed[index]?.name : index));
    if (shown.length < items.length) result.set(key, `[${shown.join()}]`);
    // Written anew when it differs, which it also does where a key came twice.
    const checked = objectOf(result);
    return {
      ...ALLOW,
      response: checked === response.fields.get('result') ? response : response.with('result', checked),
    };
  }
}

/** The server chose the name, so one that is more than a name is not repeated. */
export const nameOf = (name: unknown): string =>
  typeof name === 'string' && /^[\w./-]{1,64}$/.test(name) ? `"${name}"` : 'one with an unusual name';
