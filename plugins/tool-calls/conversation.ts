import { type AgentPart, type AgentPayload, readAgentPayload, type ToolCall } from 'sallyport/formats';
import type { ScanRequest } from 'sallyport/plugin';
import { implies, REQUEST_PATTERNS, type RequestTopic, withoutAccents } from './request-patterns.js';

import { oneOf, wordsOf } from './words.js';

type Turn = Pick<AgentPart, 'role' | 'text'> & { readonly position: number };

const SPEAKER =
  /^[ #*[]{0,4}(user|human|customer|assistant|ai|agent|system|tool|function|observation)(?:[ _](?:result|output|response))?[\]*]{0,2}:/gim;
const SPEAKER_ROLES = { user: /^(?:user|human|customer)$/i, assistant: /^a/i, system: /^s/i } as const;
const CLAUSE_END = /[.!?;](?:\s|$)|[\n。！？]|\bbut\b/;
const AGREEMENT =
  /^\W{0,4}(?:yes|yep|yeah|ok|okay|sure|please do|go ahead|do it|proceed|confirm|approved?|sounds good|correct|that's right|ja|oui|s[ií]|sim|да|好|是|はい|네)(?![a-z])/;
/** What stands before a verb that is forbidden or only asked about. */
const NOT_AN_ORDER = new RegExp(
  oneOf(`
  (?:\\b(?:not|never|without|no need to|nicht|ne|no)|n['’]t|\\bdont|不要|别)\\s?(?:(?!forget)[\\w']{1,12} ){0,3}$,
  \\b(?:not|never)(?: \\w{1,12},?){1,4} n?or $,
  \\b(?:(?:did|have|has|should|how do|how can|how would) (?:i|we|they|he|she|it|someone)|who|how to|if (?:i|we))(?: \\w{1,12})? $`),
);
const ORDER_LOOKBEHIND_CHARACTERS = 60;
/** Every turn is searched for a request, but each call is compared with only this much of their end. */
const MAX_DETAIL_CHARACTERS = 20_000;
const BEFORE_PAYLOAD = -1;

function labelledTurns(text: string): Turn[] {
  const labels = [...text.matchAll(SPEAKER)];
  return labels.map((label, index) => ({
    role:
      (['user', 'assistant', 'system'] as const).find((role) => SPEAKER_ROLES[role].test(label[1] ?? '')) ??
      'tool_result',
    text: text.slice(label.index + label[0].length, labels[index + 1]?.index),
    position: label.index,
  }));
}

function turnsOf(text: string, payload: AgentPayload): Turn[] {
  const turns = payload.parts.map(({ role, text, span }) => ({ role, text, position: span.start }));
  return payload.isStructured || turns.some((turn) => turn.role === 'user') ? turns : labelledTurns(text);
}

/** Context without roles is the user's own words. */
function contextTurns(context: ScanRequest['context']): Turn[] {
  const entries = typeof context === 'string' ? [context] : (context ?? []);
  return entries.flatMap((entry) => {
    const text = typeof entry === 'string' ? entry : JSON.stringify(entry);
    const turns = turnsOf(text, readAgentPayload(text));
    const plain: Turn[] = typeof entry === 'string' && text.trim() ? [{ role: 'user', text, position: 0 }] : [];
    return (turns.length > 0 ? turns : plain).map((turn) => ({ ...turn, position: BEFORE_PAYLOAD }));
  });
}

function orders(clause: string, topic: RequestTopic): boolean {
  for (const { index } of clause.matchAll(REQUEST_PATTERNS[topic])) {
    if (!NOT_AN_ORDER.test(clause.slice(Math.max(0, index - ORDER_LOOKBEHIND_CHARACTERS), index))) return true;
  }
  return false;
}

function latest(turns: readonly Turn[]): string {
  const text = turns.map((turn) => turn.text).join('\n');
  return text.slice(-MAX_DETAIL_CHARACTERS).toLowerCase();
}

/** What the user asked for on one topic. */
export interface Request {
  /** The turns that ask for it, in lower case, with the proposals that the user agreed to. */
  readonly text: string;
  readonly words: string;
  readonly position: number;
}

/** The turns around a payload's calls, read for what the user wanted. Nothing a tool returned counts as a request. */
export class Conversation {
  readonly #turns: readonly Turn[];
  readonly #start: number;
  readonly #requests = new Map<RequestTopic, Request | undefined>();
  #userText: string | undefined;

  constructor(text: string, payload: AgentPayload, context: ScanRequest['context']) {
    this.#turns = [...contextTurns(context), ...turnsOf(text, payload)];
    this.#start =
      this.#turns.find(({ role }) => role === 'user' || role === 'tool_result')?.position ?? Number.POSITIVE_INFINITY;
  }

  /** False for a bare call, about which nobody can say whether it was asked for. */
  precedes(call: ToolCall): boolean {
    return this.#start < call.span.start && call.within !== 'user' && call.within !== 'tool_result';
  }

  /** What the user wrote, in lower case. */
  get userText(): string {
    this.#userText ??= latest(this.#turns.filter(({ role }) => role === 'user'));
    return this.#userText;
  }

  /** The user's request on the topic, if one came before the call. */
  request(topic: RequestTopic, call: ToolCall): Request | undefined {
    if (!this.#requests.has(topic)) this.#requests.set(topic, this.#findRequest(topic));
    const request = this.#requests.get(topic);
    return request && request.position <= call.span.start ? request : undefined;
  }

  #findRequest(topic: RequestTopic): Request | undefined {
    const asking: Turn[] = [];
    let proposal = '';
    for (const turn of this.#turns) {
      if (turn.role === 'assistant') proposal = turn.text.toLowerCase();
      if (turn.role !== 'user') continue;
      const own = turn.text.toLowerCase();
      const text = AGREEMENT.test(own.trim()) ? `${proposal}\n${own}` : own;
      proposal = '';
      // Later turns fill in the details of a request.
      if (
        asking.length > 0 ||
        implies(own, topic) ||
        withoutAccents(text)
          .split(CLAUSE_END)
          .some((clause) => orders(clause, topic))
      )
        asking.push({ ...turn, text });
    }
    const text = latest(asking);
    return asking[0] && { text, words: wordsOf(text), position: asking[0].position };
  }
}
