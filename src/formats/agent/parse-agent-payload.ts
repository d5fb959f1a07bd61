import type { Content } from '../content.js';
import type { AgentPart, AgentPayload, AgentRole, Traffic } from './agent-payload.js';
import { JsonTrafficReader } from './json-traffic.js';
import { readLooseJson } from './loose-json.js';
import { SHAPE_MARKER } from './shapes.js';
import { readKeywordCalls, readTaggedCalls } from './text-calls.js';

/** How many times a string inside JSON is searched for more JSON. */
const MAX_STRING_NESTING = 3;

const VALUE_START = /\{\s{0,200}["'\w]|\[\s{0,200}\{/g;
const BETWEEN_VALUES = /^(?:[\s,[\]]|data:|```(?:json)?|<\/?tool_call>)*$/;
const MAX_SEPARATOR_LENGTH = 1024;

const PROSE: AgentPayload = { kind: 'user', isStructured: false, isDamaged: false, parts: [], calls: [] };
const ORDINARY_JSON: AgentPayload = { ...PROSE, kind: 'tool_result', isStructured: true };

function isSeparator(gap: string): boolean {
  return gap.length <= MAX_SEPARATOR_LENGTH && BETWEEN_VALUES.test(gap);
}

/** Reads every JSON value in the text, and tells whether there was nothing else. */
function readJsonValues(text: string, traffic: Traffic): boolean {
  let isStructured = true;
  let end = 0;
  VALUE_START.lastIndex = /^\s*"[{[]/.test(text) ? text.length : 0;
  let start = VALUE_START.lastIndex > 0 ? text.indexOf('"') : VALUE_START.exec(text)?.index;
  while (start !== undefined) {
    const { node, faultAt, resumeAt } = readLooseJson(text, start);
    isStructured &&= start < end || isSeparator(text.slice(end, start));
    traffic.isDamaged ||= faultAt !== undefined;
    if (node) new JsonTrafficReader(traffic, faultAt).read(node, 'data', '');
    end = Math.max(end, faultAt ?? resumeAt);
    VALUE_START.lastIndex = resumeAt;
    start = VALUE_START.exec(text)?.index;
  }
  return isStructured && end > 0 && isSeparator(text.slice(end));
}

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
  if (!hasTraffic(traffic)) return looksLikeJson(text) ? ORDINARY_JSON : PROSE;
  traffic.calls.sort((one, other) => one.span.start - other.span.start);
  return { ...traffic, kind: traffic.isStructured ? inferKind(traffic) : 'user' };
}

/** `readAgentPayload` for `item.parse`. */
export function parseAgentPayload(content: Content): AgentPayload {
  return readAgentPayload(content.text);
}
