// Puts the fragments of a streamed response together.
import type { AgentSpan } from './agent-payload.js';
import { type JsonNode, type ObjectNode, stringOf } from './loose-json.js';

export interface Fragment extends AgentSpan {
  readonly text: string;
}

/** A text or a call that arrives in fragments. */
export interface Streamed {
  readonly isCall: boolean;
  readonly fragments: Fragment[];
  readonly span: { readonly start: number; end: number };
  name: string;
  id?: string;
  /** The arguments that came as a value. They count when no fragment follows. */
  given?: JsonNode;
  /** The stream has said that nothing more will be added. */
  isClosed: boolean;
  /** The format has whole responses that look like one chunk. */
  mayStandAlone?: boolean;
}

export const joined = ({ fragments }: Streamed): string => fragments.map(({ text }) => text).join('');

/** A `group` is what one event can end, such as a choice or a block, and a `slot` is one text or call in it. */
export class StreamJoiner {
  readonly all = new Set<Streamed>();
  /** Nodes whose content is in `all`, and must not be read again as if it were whole. */
  readonly taken = new Set<JsonNode | undefined>();
  /** The format sends a call again, whole, after its fragments. */
  repeatsCalls = false;
  readonly #open = new Map<string, Map<string, Streamed>>();

  find(group: string, slot: string): Streamed | undefined {
    return this.#open.get(group)?.get(slot);
  }

  startCall(group: string, slot: string, name: string, event: JsonNode): Streamed {
    this.taken.add(event);
    // A model has finished speaking when it begins a call.
    const text = this.find(group, 'text');
    if (text) text.isClosed = true;
    return this.#start(group, slot, { isCall: true, name }, event);
  }

  addArguments(group: string, slot: string, fragment: JsonNode | undefined): void {
    if (!fragment || !stringOf(fragment)) return;
    this.#add(this.find(group, slot) ?? this.startCall(group, slot, '', fragment), fragment);
  }

  addText(group: string, slot: string, fragment: JsonNode | undefined, mayStandAlone = false): void {
    if (!fragment || !stringOf(fragment) || this.taken.has(fragment)) return;
    // Reasoning ends where the answer begins.
    const reasoning = slot === 'text' ? this.find(group, 'reasoning') : undefined;
    if (reasoning) reasoning.isClosed = true;
    const text =
      this.find(group, slot) ?? this.#start(group, slot, { isCall: false, name: '', mayStandAlone }, fragment);
    text.isClosed = false;
    this.#add(text, fragment);
  }

  /** Ends a group with an event that holds its whole call, which is then read as any other. */
  replace(group: string): void {
    const call = this.find(group, 'call');
    if (call?.fragments.length === 0) this.all.delete(call);
    this.close(group);
  }

  close(group: string): void {
    for (const streamed of this.#open.get(group)?.values() ?? []) streamed.isClosed = true;
    this.#open.delete(group);
  }

  closeAll(): void {
    for (const group of this.#open.keys()) this.close(group);
  }

  #start(
    group: string,
    slot: string,
    about: Pick<Streamed, 'isCall' | 'name' | 'mayStandAlone'>,
    { start, end }: JsonNode,
  ): Streamed {
    const streamed = { ...about, fragments: [], span: { start, end }, isClosed: false };
    this.all.add(streamed);
    this.#open.set(group, (this.#open.get(group) ?? new Map<string, Streamed>()).set(slot, streamed));
    return streamed;
  }

  #add(streamed: Streamed, fragment: JsonNode): void {
    this.taken.add(fragment);
    streamed.fragments.push({ text: stringOf(fragment) ?? '', start: fragment.start, end: fragment.end });
    streamed.span.end = fragment.end;
  }
}

/** Hands an event's fragments to the joiner, and tells whether it was an event of that format. */
export type EventReader = (event: ObjectNode, stream: StreamJoiner, holder: string) => boolean;
