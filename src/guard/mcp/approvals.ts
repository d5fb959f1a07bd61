// Asks the person behind an MCP client whether to go on, by elicitation.
import { randomUUID } from 'node:crypto';
import { MINUTE_MS } from '../../base/units.js';
import { isObject, type JsonObject } from '../context.js';
import type { Exchange } from './exchange.js';
import { Message, objectAt } from './message.js';

const ANSWER_TIMEOUT_MS = 10 * MINUTE_MS;
/** Each holds a call or a result in memory. */
const MAX_OPEN_QUESTIONS = 64;

export interface Approval {
  readonly isApproved: boolean;
  /** The exchange to go on with. From the revision 2026-07-28 on, the answer comes with a repeat of the request. */
  readonly exchange: Exchange;
}

export class Approvals {
  /** What the client declared in its handshake. */
  capabilities: JsonObject = {};
  /** The server never sees it, so it can neither use one of our ids nor cancel a question. */
  readonly #prefix = `sallyport-${randomUUID()}-`;
  readonly #open = new Map<unknown, (answer?: JsonObject, retry?: Exchange) => void>();
  #count = 0;

  constructor(private readonly toClient: (message: Message) => void) {}

  canAsk({ revision, params }: Message): boolean {
    const declared = objectAt(objectAt(params, '_meta'), 'io.modelcontextprotocol/clientCapabilities');
    const { elicitation } = revision ? declared : this.capabilities;
    const hasForms = isObject(elicitation) && (elicitation.form !== undefined || elicitation.url === undefined);
    return hasForms && this.#open.size < MAX_OPEN_QUESTIONS;
  }

  ask(exchange: Exchange, message: string): Promise<Approval> {
    const id = `${this.#prefix}${++this.#count}`;
    const question = {
      method: 'elicitation/create',
      params: { message, requestedSchema: { type: 'object', properties: {} } },
    };
    const { request } = exchange;
    return new Promise((resolve) => {
      const settle = (answer?: JsonObject, retry = exchange): void => {
        if (!this.#open.delete(id)) return;
        clearTimeout(timer);
        if (!answer && !request.revision) {
          this.toClient(Message.of({ method: 'notifications/cancelled', params: { requestId: id } }));
        }
        resolve({ isApproved: answer?.action === 'accept', exchange: retry });
      };
      const timer = setTimeout(settle, ANSWER_TIMEOUT_MS);
      this.#open.set(id, settle);
      if (request.revision) {
        const inputRequests = { sallyport: question };
        exchange.end(request.answer({ resultType: 'input_required', inputRequests, requestState: id }));
      } else {
        exchange.signal.addEventListener('abort', () => settle());
        this.toClient(Message.of({ id, ...question }));
      }
    });
  }

  #isOurs(id: unknown): boolean {
    return typeof id === 'string' && id.startsWith(this.#prefix);
  }

  /** Takes a client's response if it is to one of our questions, however late. */
  takeResponse({ value }: Message): boolean {
    this.#open.get(value.id)?.(objectAt(value, 'result'));
    return this.#isOurs(value.id);
  }

  /** Takes a client's request if it repeats one in order to answer our question. */
  takeRetry(exchange: Exchange): boolean {
    const { request } = exchange;
    if (!this.#isOurs(request.params.requestState)) return false;
    const settle = this.#open.get(request.params.requestState);
    if (settle) settle(objectAt(objectAt(request.params, 'inputResponses'), 'sallyport'), exchange);
    else exchange.end(request.refuse("Sallyport's question has expired. Send the request again."));
    return true;
  }

  /** The client has left, so nobody will answer. */
  close(): void {
    this.capabilities = {};
    for (const settle of this.#open.values()) settle();
  }
}
