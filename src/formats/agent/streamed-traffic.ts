// Turns a joined stream into parts and calls.
import type { ToolCall, Traffic } from './agent-payload.js';
import { decodeArguments } from './json-traffic.js';
import { type JsonNode, plainValue, stringOf } from './loose-json.js';
import { joined, type Streamed, type StreamJoiner } from './stream-joiner.js';

/** Streamed paths write a list as an object with the keys 0, 1 and so on. */
function withLists(node: JsonNode): JsonNode {
  if (node.type !== 'object') return node;
  const members = Array.from(node.members, ([key, member]) => [key, withLists(member)] as const);
  const isList = members.length > 0 && members.every(([key], index) => key === String(index));
  return isList
    ? { ...node, type: 'array', items: members.map(([, item]) => item) }
    : { ...node, members: new Map(members) };
}

function argumentsOf(call: Streamed): Pick<ToolCall, 'arguments' | 'isDamaged'> {
  const text = joined(call) || stringOf(call.given);
  if (!text) {
    const given = call.given && call.given.type !== 'scalar' ? plainValue(withLists(call.given)) : {};
    return { arguments: given, isDamaged: !call.isClosed };
  }
  const decoded = decodeArguments(text);
  // Nothing can be added to a whole JSON object, so such a call needs no event for its end.
  return { ...decoded, isDamaged: decoded.isDamaged || (!call.isClosed && typeof decoded.arguments === 'string') };
}

function withoutRepeats(calls: readonly ToolCall[]): ToolCall[] {
  const distinct = new Map<string, ToolCall>();
  for (const call of calls.toSorted((one, other) => one.span.start - other.span.start)) {
    const key = JSON.stringify([call.name, call.arguments, call.within === 'data' ? 'assistant' : call.within]);
    const start = distinct.get(key)?.span.start ?? call.span.start;
    distinct.set(key, { ...call, span: { start, end: call.span.end } });
  }
  return [...distinct.values()];
}

/** A stream that is cut short leaves the traffic damaged, and its unfinished calls too. */
export function addStreamed(stream: StreamJoiner, traffic: Traffic): void {
  // A chunk that could not be read may belong to any call.
  const hasLostChunk = traffic.isDamaged;
  for (const streamed of stream.all) {
    const { isCall, name, span, fragments } = streamed;
    if (isCall) {
      const read = argumentsOf(streamed);
      const isDamaged = read.isDamaged || hasLostChunk || name === '';
      traffic.calls.push({ name, arguments: read.arguments, isDamaged, within: 'assistant', span });
      traffic.isDamaged ||= isDamaged;
    } else traffic.isDamaged ||= !streamed.isClosed && !(streamed.mayStandAlone && fragments.length === 1);
    const text = joined(streamed) || (streamed.given ? JSON.stringify(plainValue(streamed.given)) : '');
    if (text) traffic.parts.push({ role: isCall ? 'tool_call' : 'assistant', text, span });
  }
  if (stream.repeatsCalls) traffic.calls = withoutRepeats(traffic.calls);
  if (stream.all.size === 0) return;
  // The fingerprints and padding of each chunk would lie inside the span of a joined part.
  traffic.parts = traffic.parts.filter(({ role, text }) => role !== 'data' || /\s/.test(text));
  traffic.parts.sort((one, other) => one.span.start - other.span.start);
}
