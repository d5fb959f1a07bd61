import type { AgentRole, AgentSpan, ArgumentValue, ToolCall, Traffic } from './agent-payload.js';
import {
  type ArrayNode,
  itemsOf,
  type JsonNode,
  type ObjectNode,
  plainValue,
  readLooseJson,
  stringOf,
} from './loose-json.js';
import {
  BLOCK_HOLDERS,
  blockOrigin,
  fieldRole,
  isAttachedItem,
  isSilentItem,
  messageRole,
  pairRole,
  WORD_KEYS,
} from './messages.js';
import { asCall, type CallShape, DEFINITION_HOLDERS, holderOf, isDefinition, isResult, OUTPUT_KEYS } from './shapes.js';
import { readEvent, unwrapEvent } from './stream-events.js';
import type { StreamJoiner } from './stream-joiner.js';

/** Keys whose one-word values label a message and say nothing. */
const LABEL_KEYS =
  /^(?:role|type|id|\w+_id|callId|toolUseId|toolCallId|toolName|tool_name|hook_event_name|state|object|model|jsonrpc|method|status|\w+_reason|name)$/;

/** What is inside these cannot claim another role: a tool result that quotes a user's turn is still a tool result. */
const SEALED_ROLES: ReadonlySet<AgentRole> = new Set(['tool_result', 'tool_call', 'tool_definition']);
const SPEAKING_ROLES: ReadonlySet<AgentRole> = new Set(['system', 'user', 'assistant']);
/** Lists in which every item is a turn. The outermost one has no key. */
const TURN_HOLDERS = new Set(['', 'messages', 'contents', 'input', 'history']);

/** Arguments given as text: JSON, perhaps encoded twice, or else the free text that the tool takes. */
export function decodeArguments(text: string, mayRepeat = true): Pick<ToolCall, 'arguments' | 'isDamaged'> {
  if (!/^\s*(?:\{\s*(?:["'}]|\w+\s*:|$)|\[\s*["{]|"\{)/.test(text)) return { arguments: text, isDamaged: false };
  const { node, faultAt, resumeAt } = readLooseJson(text, 0);
  const inner = stringOf(node);
  if (inner !== undefined && mayRepeat) return decodeArguments(inner, false);
  const value: ArgumentValue = node ? plainValue(node) : text;
  return { arguments: value, isDamaged: faultAt !== undefined || text.slice(resumeAt).trim() !== '' };
}

function isLabel(value: string, role: AgentRole, holder: string): boolean {
  if (LABEL_KEYS.test(holder)) return !/\s/.test(value);
  if (!SPEAKING_ROLES.has(role)) return false;
  // Media, signatures and settings lie in a message without being its words.
  return (!WORD_KEYS.has(holder) || /^data:\w+\//.test(value)) && !/[^!-~]/.test(value);
}

/** Whether a list in a request holds sentences, as turns do and settings do not. */
function mayBeTurns(node: JsonNode, key: string): boolean {
  const hasWords = (item: JsonNode): boolean =>
    item.type === 'object' && [...item.members.values()].some((member) => /\S \S/.test(stringOf(member) ?? ''));
  return !DEFINITION_HOLDERS.has(key) && itemsOf(node).some(hasWords);
}

/** Collects the parts and calls of one JSON value. */
export class JsonTrafficReader {
  constructor(
    private readonly traffic: Traffic,
    private readonly stream: StreamJoiner,
    private readonly faultAt: number | undefined,
  ) {}

  /** Tells whether the value is, or holds, a known shape. */
  read(node: JsonNode, role: AgentRole, holder: string): boolean {
    if (this.stream.taken.has(node)) return true;
    if (node.type === 'object') return this.readObject(node, role, holder);
    if (node.type === 'array') return this.readList(node, role, holder);
    if (typeof node.value !== 'string') {
      if (node.value !== null && SPEAKING_ROLES.has(role) && BLOCK_HOLDERS.has(holder)) this.noteUnknown(node);
    } else if (node.value !== '' && !isLabel(node.value, role, holder)) {
      // A field beside a user's words, such as `metadata`, was filled in by a program.
      const author = role === 'user' && !WORD_KEYS.has(holder) ? 'tool_result' : role;
      this.traffic.parts.push({ role: author, text: node.value, span: this.spanOf(node) });
    }
    return false;
  }

  private readList(node: ArrayNode, role: AgentRole, holder: string): boolean {
    const isTurns = role === 'data' && TURN_HOLDERS.has(holder);
    const speaker = isTurns ? pairRole(node) : undefined;
    if (speaker) {
      this.read(node.items[1] as JsonNode, speaker, 'content');
      return true;
    }
    const unknown = node.items.filter((item) => !this.read(item, role, holder));
    const holdsKnown = unknown.length < node.items.length;
    const mustBeKnown = isTurns || (role === 'data' && holdsKnown && !DEFINITION_HOLDERS.has(holder));
    if (mustBeKnown && unknown[0]) this.noteUnknown(unknown[0]);
    return holdsKnown || (isTurns && node.items.length === 0);
  }

  private readObject(node: ObjectNode, outer: AgentRole, holder: string): boolean {
    const isEvent = outer === 'data' && readEvent(node, this.stream, holder);
    if (this.stream.taken.has(node)) return true;
    const isSealed = SEALED_ROLES.has(outer);
    const role = this.roleOf(node, outer, holder);
    const isBlock = !role && SPEAKING_ROLES.has(outer) && BLOCK_HOLDERS.has(holder);
    const origin = isBlock ? blockOrigin(node) : 'own';
    // What is not known to be the user's words must not pass for a request.
    const isAttached = origin === 'attached' || (!origin && outer === 'user');
    const own = isSealed ? outer : (role ?? (isAttached ? 'tool_result' : outer));

    const wrapped = outer === 'data' ? unwrapEvent(node, holder) : undefined;
    let isKnown = isEvent || role !== undefined || (outer === 'data' && isSilentItem(node));
    const isEnvelope = holder === '' && own === 'data' && !isKnown;
    if (wrapped) isKnown = this.read(wrapped, 'data', 'bytes');
    for (const [key, member] of node.members) {
      const isOutput = !isSealed && own === 'tool_call' && OUTPUT_KEYS.has(key);
      const given = isOutput ? 'tool_result' : SEALED_ROLES.has(own) ? undefined : fieldRole(node, key, own);
      // Inside a result, an id or a name is something that the tool returned.
      const isReturned = outer === 'tool_result' && !isResult(node, holder) && /(?:^|_)id$|^name$/.test(key);
      const holdsKnown = this.read(member, given ?? own, isReturned ? 'value' : holderOf(node, key, holder));
      isKnown ||= holdsKnown || given !== undefined;
      if (isEnvelope && !holdsKnown && !given && mayBeTurns(member, key)) this.noteUnknown(member);
    }
    if (!origin && !isKnown) this.noteUnknown(node);
    return isKnown;
  }

  private roleOf(node: ObjectNode, outer: AgentRole, holder: string): AgentRole | undefined {
    if (outer === 'tool_definition' || isDefinition(node, holder)) return 'tool_definition';
    if (isResult(node, holder) || (outer === 'data' && isAttachedItem(node))) return 'tool_result';
    const speaker = outer === 'data' ? messageRole(node, holder) : undefined;
    const call = speaker ? undefined : asCall(node, holder);
    if (call) this.addCall(node, call, outer);
    return call ? 'tool_call' : speaker;
  }

  private noteUnknown(node: JsonNode): void {
    this.traffic.unknownAt = Math.min(this.traffic.unknownAt ?? node.start, node.start);
  }

  private addCall(node: ObjectNode, call: CallShape, within: AgentRole): void {
    // Calls nested in a call's arguments are read as those arguments, unless it only bundles them.
    if (within === 'tool_call' && !node.members.has('recipient_name') && !node.members.has('arguments')) return;
    const encoded = stringOf(call.arguments);
    const decoded =
      encoded === undefined
        ? { arguments: call.arguments ? plainValue(call.arguments) : {}, isDamaged: false }
        : decodeArguments(encoded);
    const isCutShort = this.faultAt !== undefined && node.end > this.faultAt;
    this.traffic.calls.push({
      name: call.name,
      arguments: decoded.arguments,
      isDamaged: decoded.isDamaged || isCutShort || call.isPartial === true,
      within,
      span: this.spanOf(node),
    });
  }

  private spanOf(node: JsonNode): AgentSpan {
    return { start: node.start, end: Math.min(node.end, this.faultAt ?? node.end) };
  }
}
