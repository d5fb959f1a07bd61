import type { Content } from '../content.js';
import type { AgentPart, AgentPayload, AgentRole, Traffic } from './agent-payload.js';
import { readJsonValues } from './json-values.js';
import { SHAPE_MARKER } from './shapes.js';
import { readKeywordCalls, readTaggedCalls } from './text-calls.js';

/** How many times a string inside JSON is searched for more JSON. */
const MAX_STRING_NESTING = 3;

const PROSE: AgentPayload = { kind: 'user', isStructured: false, isDamaged: false, parts: [], calls: [] };
const ORDINARY_JSON: AgentPayload = { ...PROSE, kind: 'tool_result', isStructured: true };

function readTraffic(text: string, nesting: number): Traffic & { readonly isStructured: boolean } {
  const traffic: Traffic = { parts: [], calls: readKeywordCalls(text), isDamaged: false };
  if (traffic.calls.length > 0) return { ...traffic, isStructured: true };

  const isStructured = text.includes('{') && SHAPE_MARKER.test(text) && readJsonValues(text, traffic);
  if (!isStructured) for (const call of readTaggedCalls(text)) traffic.calls.push(call);
  if (nesting >= MAX_STRING_NESTING) return { ...traffic, isStructured };

  const parts: AgentPart[] = [];
  for (const part of traffic.parts) {
    const isSearched = part.role !== 'tool_call' && part.role !== 'tool_definition';
    const inner = isSearched && (isStructured || part.text.includes('{')) && readTraffic(part.text, nesting + 1);
    const isEnvelope = inner && part.role === 'data' && inner.isStructured && hasTraffic(inner);
    // Offsets inside a string do not survive its escapes, so what is found there takes the string's span.
    if (isEnvelope) for (const each of inner.parts) parts.push({ ...each, span: part.span });
    else parts.push(part);
    for (const call of inner ? inner.calls : []) {
      traffic.calls.push({ ...call, within: part.role === 'data' ? call.within : part.role, span: part.span });
    }
  }
  return { ...traffic, parts, isStructured };
}

function hasTraffic({ parts, calls }: Traffic): boolean {
  return calls.length > 0 || parts.some((part) => part.role !== 'data');
}

function inferKind({ parts, calls }: Traffic): AgentPayload['kind'] {
  const isTurn = (role: AgentRole): boolean => role === 'user' || role === 'tool_result';
  const lastTurn = parts.findLast((part) => isTurn(part.role));
  const lastCall = calls.findLast((call) => !isTurn(call.within));
  if (lastCall && (!lastTurn || lastCall.span.start >= lastTurn.span.start)) return 'tool_call';
  if (lastTurn) return lastTurn.role === 'user' ? 'user' : 'tool_result';
  return parts.some((part) => part.role === 'tool_definition') ? 'tool_definition' : 'user';
}

function looksLikeJson(text: string): boolean {
  return /^\s*(?:\{\s*"|\[\s*[{"])/.test(text) && /[}\]]/.test(text.trimEnd().slice(-1));
}

/** Reads the calls, results, definitions and messages in a text, whichever vendor's format they have. */
export function readAgentPayload(text: string): AgentPayload {
  const traffic = readTraffic(text, 0);
  if (!hasTraffic(traffic)) return { ...(looksLikeJson(text) ? ORDINARY_JSON : PROSE), isDamaged: traffic.isDamaged };
  traffic.calls.sort((one, other) => one.span.start - other.span.start);
  const { isStructured, isDamaged, parts, calls } = traffic;
  return { kind: isStructured ? inferKind(traffic) : 'user', isStructured, isDamaged, parts, calls };
}

/** `readAgentPayload` for `item.parse`. */
export function parseAgentPayload(content: Content): AgentPayload {
  return readAgentPayload(content.text);
}
