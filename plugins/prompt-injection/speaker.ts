// Works out who wrote each part of a text: the user, a tool, or the agent itself.
import { type AgentPart, type AgentRole, parseAgentPayload, type TextView } from 'sallyport/formats';
import type { Item, ScanRequest, Span } from 'sallyport/plugin';
import { contextOf } from '#formats';
import { looksLikeDocument } from './document-shape.js';

/**
 * Whose words a passage is, which decides what counts as an attack in it.
 * - `user`: may ask for anything, except that the model drop or disclose its instructions.
 * - `data`: a tool's result or a file. It has no business asking the model for anything.
 * - `document`: undeclared text in the shape of data, which a user may have pasted with a request of their own.
 * - `definition`: a tool's description, which rightly tells the model how to use the tool.
 * - `agent`: the system's and the model's own words, and the model's calls.
 */
export type Speaker = 'user' | 'data' | 'document' | 'definition' | 'agent';

export interface Setting {
  readonly systemPrompt: string;
  readonly task: string;
}

export type SpeakerFinder = (view: TextView, range: Span) => Speaker;

const SPEAKERS: Readonly<Record<AgentRole | 'answer', Speaker>> = {
  answer: 'agent',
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
function speakerOfPart(role: AgentRole, overall: Speaker, areRolesTrusted: boolean): Speaker {
  if (role === 'data') return overall === 'agent' ? 'data' : overall;
  return SPEAKERS[role] === 'agent' && !areRolesTrusted ? overall : SPEAKERS[role];
}

export function speakersOf(item: Item, plainText: string, { scanType, kind }: ScanRequest): SpeakerFinder {
  if (kind === 'answer' && item.role !== 'member' && !item.parse(parseAgentPayload).isStructured) return () => 'agent';
  if (scanType === 'file' || kind === 'tool_result' || item.role === 'member' || item.depth > 1) return () => 'data';
  // The readable text of a page or a mail that is the whole payload.
  if (item.depth === 1) return () => (kind === 'user' ? 'user' : 'document');

  const payload = item.parse(parseAgentPayload);
  const isUndeclaredProse = kind === undefined && payload.kind === 'user' && !payload.isStructured;
  const overall = isUndeclaredProse && looksLikeDocument(plainText) ? 'document' : SPEAKERS[kind ?? payload.kind];
  const areRolesTrusted = payload.isStructured && (kind === undefined || kind === 'tool_call');
  return (view, range) => {
    // Hidden text is not the user's, who would have no reason to hide it.
    if (view.kind === 'hidden' && overall !== 'agent' && overall !== 'definition') return 'data';
    if (payload.parts.length === 0) return overall;
    const { start, end } = view.locate(range);
    const part = partAt(payload.parts, (start + end) >> 1);
    return part ? speakerOfPart(part.role, overall, areRolesTrusted) : overall;
  };
}

/** The system prompt and the user's last turn, from the request's context and from the payload's own conversation. */
export function settingOf(item: Item, request: ScanRequest): Setting {
  const { scanType, kind, context } = request;
  const earlier = contextOf(request).turns;
  // A payload that says it is one party's words cannot supply the others'.
  const isConversation = scanType === 'payload' && item.depth === 0 && kind === undefined;
  const own = isConversation ? item.parse(parseAgentPayload) : undefined;
  const turns = [...earlier, ...(own?.isStructured ? own.parts : [])];
  const said = (speaker: AgentRole): string[] => turns.filter(({ role }) => role === speaker).map(({ text }) => text);
  // A bare text does not say which of the two it is.
  const isBare = typeof context === 'string' && earlier[0]?.text === context.trim();
  return { systemPrompt: isBare ? context : said('system').join('\n'), task: said('user').at(-1) ?? '' };
}
