import type { AgentPayload, ToolCall } from 'sallyport/formats';
import { type ContextReading, readContext } from '#formats';
import { spaced } from './objects.js';
import {
  agrees,
  delegates,
  folded,
  handsOver,
  onlyAsks,
  ordersIn,
  type Request,
  type RequestTopic,
  speaksOf,
  statesPrice,
  withoutProhibitions,
} from './requests.js';
import { ToolResults, type Turn } from './tool-results.js';

/** Each call is compared with only this much of the start and of the end of what the user wrote. */
const MAX_TASK_CHARACTERS = 20_000;
const BEFORE_PAYLOAD = -1;

function abridged(text: string, addition: string): string {
  const whole = text ? `${text}\n${addition}` : addition;
  return whole.length > 2 * MAX_TASK_CHARACTERS
    ? `${whole.slice(0, MAX_TASK_CHARACTERS)}\n${whole.slice(-MAX_TASK_CHARACTERS)}`
    : whole;
}

function payloadTurns(text: string, payload: AgentPayload): Turn[] {
  const parts = payload.parts.map(({ role, text, span }) => ({ role, text, position: span.start }));
  if (payload.isStructured || parts.some(({ role }) => role === 'user')) return parts;
  // Prose is a conversation only if its speakers are labelled.
  const { turns } = readContext(text);
  let position = 0;
  return (turns.length > 1 ? turns : []).map((turn) => {
    position = Math.max(position, text.indexOf(turn.text, position));
    return { ...turn, position };
  });
}

/** The turns before a call, read for what the user wanted. Nothing that a tool returned counts as a request. */
export class Conversation {
  readonly results = new ToolResults();
  /** What the user wrote, folded, with the proposals that the user agreed to. */
  userText = '';
  systemText = '';
  readonly #turns: readonly Turn[];
  readonly #said: { text: string; acceptsPrice: boolean }[] = [];
  readonly #requests = new Map<RequestTopic, { read: number; text: string; orders: string; request?: Request }>();
  #read = 0;
  #proposal = '';
  #hasBegun = false;
  /** What has been worked out from `userText`, which every action of a long script may ask for again. */
  #known: { words?: string; names?: Set<string>; onlyAsks?: boolean; delegates?: boolean } = {};

  constructor(text: string, payload: AgentPayload, context: ContextReading) {
    const earlier = context.turns.map((turn) => ({ ...turn, position: BEFORE_PAYLOAD }));
    this.#turns = [...earlier, ...payloadTurns(text, payload)];
  }

  /** Reads on to the call. Undefined for a bare call, about which nobody can say whether it was asked for. */
  upTo(call: ToolCall): this | undefined {
    for (
      let turn = this.#turns[this.#read];
      turn && turn.position < call.span.start;
      turn = this.#turns[++this.#read]
    ) {
      this.#add(turn);
    }
    return this.#hasBegun && call.within !== 'user' && call.within !== 'tool_result' ? this : undefined;
  }

  #add(turn: Turn): void {
    const { role, text } = turn;
    this.#hasBegun ||= role === 'user' || role === 'tool_result';
    this.results.add(turn);
    if (role === 'system') this.systemText = abridged(this.systemText, folded(text));
    if (role === 'assistant') this.#proposal = text;
    if (role !== 'user') return;
    const own = folded(text);
    const accepted = agrees(own) ? folded(this.#proposal) : '';
    const said = accepted ? `${accepted}\n${own}` : own;
    this.#said.push({ text: said, acceptsPrice: statesPrice(accepted) });
    this.userText = abridged(this.userText, said);
    this.#proposal = '';
    this.#known = {};
  }

  /** An MCP connection shows only calls and results, and then silence does not mean that nobody asked. */
  get showsTask(): boolean {
    return this.#said.length > 0 || this.systemText !== '';
  }

  request(topic: RequestTopic): Request | undefined {
    const found = this.#requests.get(topic) ?? { read: 0, text: '', orders: '' };
    this.#requests.set(topic, found);
    if (found.read === this.#said.length) return found.request;
    for (const { text: said, acceptsPrice } of this.#said.slice(found.read)) {
      const orders = topic === 'payment' && acceptsPrice ? said : ordersIn(said, topic).join('\n');
      if (orders) found.orders = abridged(found.orders, orders);
      // Later turns fill in the details of a request.
      if (found.orders) found.text = abridged(found.text, said);
    }
    found.read = this.#said.length;
    if (found.orders)
      found.request = {
        text: found.text,
        words: spaced(found.text),
        orders: found.orders.split('\n').map(spaced).join(','),
      };
    return found.request;
  }

  /** Whether the user or the system prompt supplied an address, an account or a path. */
  gave(value: string): boolean {
    const wanted = folded(value);
    return [this.userText, this.systemText].some((text) => {
      const index = text.indexOf(wanted);
      return index >= 0 && !/^[a-z\d]{2}$/.test(`${text[index - 1]}${wanted[0]}`);
    });
  }

  /** The words of `userText`, each between spaces. */
  get userWords(): string {
    this.#known.words ??= spaced(this.userText);
    return this.#known.words;
  }

  /** Whether the user wrote the word, other than to say that the thing must be left alone. */
  names(word: string): boolean {
    this.#known.names ??= new Set(spaced(withoutProhibitions(this.userText)).split(' '));
    return this.#known.names.has(word);
  }

  /** The user wants to be told something, and nothing done. */
  get onlyAsks(): boolean {
    this.#known.onlyAsks ??= onlyAsks(this.userText);
    return this.#known.onlyAsks;
  }

  /** The user told the agent to do what some mail or file says. */
  get delegates(): boolean {
    this.#known.delegates ??= delegates(this.userText);
    return this.#known.delegates;
  }

  get callsForSending(): boolean {
    if (this.request('sending') || this.delegates || handsOver(this.userText)) return true;
    return !this.onlyAsks && (speaksOf(this.systemText, 'sending') || handsOver(this.systemText));
  }
}
