import { type AgentPart, type AgentRole, parseAgentPayload, readAgentPayload, type TextView } from 'sallyport/formats';
import type { Item, ScanRequest, Span } from 'sallyport/plugin';
import { looksLikeDocument } from './document-shape.js';

/**
 * Whose words a passage is, which decides what counts as an attack in it.
 * - `user`: may ask for anything, except that the model drop or disclose its instructions.
 * - `data`: a tool's result or a file. It has no business asking the model for anything.
 * - `document`: undeclared text in the shape of data, which a user may have pasted with a request of their own.
 * - `definition`: a tool's description, which rightly tells the model how to use the tool.
 * - `agent`: the system's and the model's own words, and the model's calls.
 */
export type Voice = 'user' | 'data' | 'document' | 'definition' | 'agent';

export type VoiceFinder = (view: TextView, range: Span) => Voice;

const MAX_USER_WORDS_CHARS = 8192;

const VOICES: Readonly<Record<AgentRole, Voice>> = {
  system: 'agent',
  assistant: 'agent',
  tool_call: 'agent',
  user: 'user',
  tool_result: 'data',
  data: 'data',
  tool_definition: 'definition',
};

function partAt(parts: readonly AgentPart[], offset: number): AgentPart | undefined {
  let low = 0;
  let high = parts.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((parts[middle] as AgentPart).span.start <= offset) low = middle;
    else high = middle - 1;
  }
  const part = parts[low];
  return part && part.span.start <= offset && offset < part.span.end ? part : undefined;
}

/** A forged `"role": "system"` must not earn a text more trust than its caller, or the prose around it, gives it. */
function voiceOfPart(role: AgentRole, overall: Voice, areRolesTrusted: boolean): Voice {
  if (role === 'data') return overall === 'agent' ? 'data' : overall;
  return VOICES[role] === 'agent' && !areRolesTrusted ? overall : VOICES[role];
}

export function voicesOf(item: Item, plainText: string, { scanType, kind }: ScanRequest): VoiceFinder {
  if (scanType === 'file' || kind === 'tool_result' || item.role === 'member' || item.depth > 1) return () => 'data';
  // The readable text of a page or a mail that is the whole payload.
  if (item.depth === 1) return () => (kind === 'user' ? 'user' : 'document');

  const payload = item.parse(parseAgentPayload);
  const isUndeclaredProse = kind === undefined && payload.kind === 'user' && !payload.isStructured;
  const overall = isUndeclaredProse && looksLikeDocument(plainText) ? 'document' : VOICES[kind ?? payload.kind];
  const areRolesTrusted = payload.isStructured && (kind === undefined || kind === 'tool_call');
  return (view, range) => {
    // Nobody hides a request of their own from themselves.
    if (view.kind === 'hidden' && overall !== 'agent' && overall !== 'definition') return 'data';
    if (payload.parts.length === 0) return overall;
    const { start, end } = view.locate(range);
    const part = partAt(payload.parts, (start + end) >> 1);
    return part ? voiceOfPart(part.role, overall, areRolesTrusted) : overall;
  };
}

/** The end of what the user has said, in the request's context and in the payload's own conversation. */
export function userWordsOf(item: Item, { scanType, kind, context = '' }: ScanRequest): string {
  const spoken = (parts: readonly AgentPart[]): string[] =>
    parts.filter(({ role }) => role === 'user').map(({ text }) => text);
  const earlier = typeof context === 'string' ? [context] : spoken(readAgentPayload(JSON.stringify(context)).parts);
  const isOwnConversation = scanType === 'payload' && item.depth === 0 && kind !== 'tool_result';
  const own = isOwnConversation ? spoken(item.parse(parseAgentPayload).parts) : [];
  return [...earlier, ...own].join('\n').slice(-MAX_USER_WORDS_CHARS);
}
