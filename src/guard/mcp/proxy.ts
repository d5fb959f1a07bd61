// Passes messages between an MCP client and its server, and acts on the decision about each.
import { messageOf } from '../../base/errors.js';
import { objectOf } from '../../base/json-text.js';
import { type Decision, type SallyportClient, stopNotice } from '../../client/client.js';
import { type Approval, Approvals } from './approvals.js';
import { Exchange } from './exchange.js';
import { ALLOW, type Inspection, Inspector, nameOf } from './inspector.js';
import { Lane } from './lane.js';
import {
  errorMessage,
  fieldsOf,
  INTERNAL_ERROR,
  INVALID_REQUEST,
  type Message,
  objectAt,
  PARSE_ERROR,
  parseMessages,
} from './message.js';
import { ToolCatalogue } from './tool-catalogue.js';
import type { Upstream, UpstreamListener } from './upstream.js';

const MAX_OPEN_REQUESTS = 1000;
const CHANGED = "The tool's definition has changed since it was first listed on this connection.";
/** What a person is asked about on Review. Nobody waits for any other response, such as a list. */
const SUBJECTS = new Map([
  ['tools/call', 'result'],
  ['tasks/result', 'result'],
  ['resources/read', 'resource'],
  ['prompts/get', 'prompt'],
]);

export interface ProxyOptions {
  readonly client: SallyportClient;
  readonly connect: (listener: UpstreamListener, tools: ToolCatalogue) => Upstream;
  /** Writes one line to the client. */
  readonly write: (line: string) => void;
  readonly log: (text: string) => void;
}

const failure = (error: unknown): Decision => ({ action: 'Block', reason: messageOf(error) });

/** A tool error lets the model go on. A call that starts a task has no such result. */
function stopped(request: Message, notice: string, code?: unknown): Message {
  const { method, params } = request;
  const result = { content: [{ type: 'text', text: notice }], isError: true };
  if (method === 'tools/call' && !params.task) return request.answer(result);
  if (method !== 'tasks/result') return request.refuse(notice, Number.isInteger(code) ? Number(code) : INTERNAL_ERROR);
  return request.answer({ ...result, _meta: { 'io.modelcontextprotocol/related-task': { taskId: params.taskId } } });
}

/** What was approved is what is sent, under the id and progress token of the request that brought the answer. */
function repeated(request: Message, retry: Message): Message {
  if (request === retry) return request;
  const params = fieldsOf(request.fields.get('params'));
  params.set('_meta', JSON.stringify(objectAt(retry.params, '_meta')));
  return retry.with('params', objectOf(params));
}

export class McpProxy implements UpstreamListener {
  readonly upstream: Upstream;
  readonly log: (text: string) => void;
  readonly #write: (line: string) => void;
  readonly #tools = new ToolCatalogue();
  readonly #inspector: Inspector;
  readonly #approvals = new Approvals((message) => this.#write(message.text));
  readonly #exchanges = new Map<string, Exchange>();
  readonly #toServer = new Lane();
  readonly #toClient = new Lane();

  constructor({ client, connect, write, log }: ProxyOptions) {
    this.log = log;
    this.#write = write;
    this.#inspector = new Inspector(client, this.#tools, log);
    this.upstream = connect(this, this.#tools);
  }

  /** Takes a line from the client, and resolves when there is room for more. */
  async fromClient(line: string): Promise<void> {
    let parsed: ReturnType<typeof parseMessages>;
    try {
      parsed = parseMessages(line);
    } catch {
      return this.#write(errorMessage('The line is not JSON.', PARSE_ERROR).text);
    }
    // A batch goes to the server as single messages, and is answered as a batch.
    const responses: string[] = [];
    const messages = [parsed].flat();
    let open = messages.length;
    const onEnd = (response?: Message): void => {
      if (response) responses.push(response.text);
      if (--open > 0 || responses.length === 0) return;
      this.#write(Array.isArray(parsed) ? `[${responses.join()}]` : responses.join());
    };
    for (const message of messages) {
      if (!message) onEnd(errorMessage('This is no JSON-RPC message.', INVALID_REQUEST));
      else if (message.method !== undefined && message.id !== undefined) this.#begin(message, onEnd);
      else {
        this.#pass(message);
        onEnd();
      }
      await this.#toServer.room();
    }
  }

  /** A client's notification, or its response to the server. */
  #pass(message: Message): void {
    if (message.method === undefined && this.#approvals.takeResponse(message)) return;
    if (message.method === 'tools/call') {
      this.log('Dropped a tool call that had no id.');
      return;
    }
    const cancelled = this.#exchanges.get(message.cancels ?? '');
    cancelled?.end();
    if (cancelled?.stage !== 'held') this.#toServer.add(message, () => this.upstream.send(message));
  }

  #begin(request: Message, onEnd: (response?: Message) => void): void {
    if (this.#exchanges.has(request.key) || this.#exchanges.size >= MAX_OPEN_REQUESTS) {
      const why = this.#exchanges.has(request.key) ? 'This id is in use.' : `${MAX_OPEN_REQUESTS} requests are open.`;
      onEnd(request.refuse(why, INVALID_REQUEST));
      return;
    }
    const exchange = new Exchange(request, (response) => {
      this.#exchanges.delete(request.key);
      onEnd(response);
    });
    this.#exchanges.set(request.key, exchange);
    if (this.#approvals.takeRetry(exchange)) return;
    if (request.method === 'initialize') this.#approvals.capabilities = objectAt(request.params, 'capabilities');
    if (request.method !== 'tools/call') {
      this.#toServer.add(ALLOW, () => this.#send(exchange, request));
      return;
    }
    const scan = this.#inspector.call(request, exchange.signal).catch(failure);
    this.#toServer.add(scan, (decision) => this.#decideCall(exchange, decision));
  }

  #send(exchange: Exchange, request: Message): void {
    if (exchange.signal.aborted) return;
    exchange.stage = 'sent';
    this.upstream.send(request);
  }

  #decideCall(exchange: Exchange, scanned: Decision): void {
    const { request } = exchange;
    const isEnforced = scanned.action !== 'Block' && scanned.result?.mode !== 'monitor';
    const acceptChange = isEnforced ? this.#tools.changeOf(request.params.name) : undefined;
    const reason = scanned.action === 'Allow' ? CHANGED : `${CHANGED} ${scanned.reason}`;
    const decision: Decision = acceptChange ? { ...scanned, action: 'Review', reason } : scanned;
    this.#decide(exchange, 'call', decision, (current) => {
      acceptChange?.();
      this.#send(current, repeated(request, current.request));
    });
  }

  /** While a person is asked, later messages go ahead. */
  #decide(
    exchange: Exchange,
    what: string,
    decision: Decision,
    proceed: (current: Exchange) => void,
    code?: unknown,
  ): void {
    const { request } = exchange;
    if (exchange.signal.aborted) return;
    const subject = request.method === 'tools/call' ? `the ${what} of ${nameOf(request.params.name)}` : `a ${what}`;
    const scan = decision.result ? ` (scan ${decision.result.scanId})` : '';
    const finish = ({ isApproved, exchange: current }: Approval): void => {
      if (decision.action !== 'Allow')
        this.log(`${isApproved ? 'The user approved' : 'Stopped'} ${subject}. ${decision.reason}${scan}`);
      if (isApproved) proceed(current);
      else current.end(stopped(current.request, stopNotice(what, decision.reason), code));
    };
    if (decision.action === 'Review' && SUBJECTS.has(request.method as string) && this.#approvals.canAsk(request)) {
      const question = `Sallyport is holding ${subject}. ${decision.reason}${scan}\nAccept to let it through.`;
      void this.#approvals.ask(exchange, question).then(finish);
    } else finish({ isApproved: decision.action === 'Allow', exchange });
  }

  async receive(text: string): Promise<void> {
    let messages: (Message | undefined)[] = [undefined];
    try {
      messages = [parseMessages(text)].flat();
    } catch {
      // Reported below, like any other line that is no message.
    }
    for (const message of messages) {
      if (!message) this.log(`Dropped ${text.length} characters from the server that are no JSON-RPC message.`);
      else if (message.method === undefined && message.id !== 'null') this.#receiveResponse(message);
      else this.#receiveOther(message);
      await this.#toClient.room();
    }
  }

  #receiveResponse(response: Message): void {
    const exchange = this.#exchanges.get(response.key);
    // It is late, or a second answer, or an answer to a call that the server has not been sent.
    if (exchange?.stage !== 'sent') return;
    exchange.stage = 'answered';
    const { request } = exchange;
    const scan = this.#inspector
      .response(request, response)
      .catch((error): Inspection => ({ ...failure(error), response }));
    this.#toClient.add(scan, (inspection) => {
      if (inspection.action !== 'Allow') this.#inspector.remember(request);
      const proceed = (current: Exchange): void => {
        this.#inspector.remember(request, inspection.response);
        current.end(inspection.response);
      };
      const what = SUBJECTS.get(request.method as string) ?? 'response';
      this.#decide(exchange, what, inspection, proceed, objectAt(response.value, 'error').code);
    });
  }

  #receiveOther(message: Message): void {
    this.#toClient.add(this.#inspector.serverMessage(message).catch(failure), ({ action, reason }) => {
      if (action === 'Allow') return this.#write(message.text);
      this.log(`Stopped the server's message ${nameOf(message.method)}. ${reason}`);
      if (message.method !== undefined && message.id !== undefined)
        this.upstream.send(message.refuse('Sallyport stopped this request.'));
    });
  }

  isWaiting(request: Message): boolean {
    return this.#exchanges.get(request.key)?.stage === 'sent';
  }

  fail(request: Message, reason: string): void {
    if (!this.isWaiting(request)) return;
    this.log(reason);
    this.#exchanges.get(request.key)?.end(request.refuse(reason));
  }

  /** The client has no more to say. What it said still reaches the server. */
  async endOfClient(): Promise<void> {
    this.#approvals.close();
    await this.#toServer.drained();
    this.upstream.close();
  }

  /** What the server said still reaches the client, and each request that is left gets an error. */
  async endOfServer(reason: string): Promise<void> {
    await this.#toClient.drained();
    for (const exchange of this.#exchanges.values()) exchange.end(exchange.request.refuse(reason));
  }
}
