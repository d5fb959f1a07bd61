import type { AgentRole, AgentSpan, ArgumentValue, ToolCall, Traffic } from './agent-payload.js';
import { type JsonNode, type ObjectNode, plainValue, readLooseJson, stringOf } from './loose-json.js';
import { asCall, type CallShape, fieldRole, holderOf, isDefinition, isResult, messageRole } from './shapes.js';

/** Keys whose one-word values label a message and say nothing. */
const LABEL_KEYS = /^(?:role|type|id|\w+_id|toolUseId|object|model|jsonrpc|method|status|\w+_reason|name)$/;

/** What is inside these cannot claim another role: a tool result that quotes a user's turn is still a tool result. */
const SEALED_ROLES: ReadonlySet<AgentRole> = new Set(['tool_result', 'tool_call', 'tool_definition']);

/** Arguments given as text: JSON, perhaps encoded twice, or else the free text that the tool takes. */
export function decodeArguments(text: string, mayRepeat = true): Pick<ToolCall, 'arguments' | 'isDamaged'> {
  if (!/^\s*(?:\{\s*(?:["'}]|\w+\s*:|$)|\[\s*["{]|"\{)/.test(text)) return { arguments: text, isDamaged: false };
  const { node, faultAt, resumeAt } = readLooseJson(text, 0);
  const inner = stringOf(node);
  if (inner !== undefined && mayRepeat) return decodeArguments(inner, false);
  const value: ArgumentValue = node ? plainValue(node) : text;
  return { arguments: value, isDamaged: faultAt !== undefined || text.slice(resumeAt).trim() !== '' };
}

/** Collects the parts and calls of one JSON value. */
export class JsonTrafficReader {
  constructor(
    private readonly traffic: Traffic,
    private readonly faultAt: number | undefined,
  ) {}

  read(node: JsonNode, role: AgentRole, holder: string): void {
    if (node.type === 'object') this.readObject(node, role, holder);
    else if (node.type === 'array') for (const item of node.items) this.read(item, role, holder);
    else if (typeof node.value === 'string' && node.value !== '') {
      if (LABEL_KEYS.test(holder) && !/\s/.test(node.value)) return;
      this.traffic.parts.push({ role, text: node.value, span: this.spanOf(node) });
    }
  }

  private readObject(node: ObjectNode, outer: AgentRole, holder: string): void {
    const isSealed = SEALED_ROLES.has(outer);
    let role: AgentRole | undefined;
    if (outer === 'tool_definition' || isDefinition(node, holder)) role = 'tool_definition';
    else if (isResult(node, holder)) role = 'tool_result';
    else {
      role = outer === 'data' ? messageRole(node, holder) : undefined;
      const call = role ? undefined : asCall(node, holder);
      if (call) {
        this.addCall(node, call, outer);
        role = 'tool_call';
      }
    }
    const own = isSealed ? outer : (role ?? outer);
    for (const [key, member] of node.members) {
      // A hosted MCP call carries its result with it.
      const isOutput = !isSealed && own === 'tool_call' && (key === 'output' || key === 'result');
      const given = own === 'data' ? fieldRole(node, key) : undefined;
      this.read(member, isOutput ? 'tool_result' : (given ?? own), holderOf(node, key, holder));
    }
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
      isDamaged: decoded.isDamaged || isCutShort,
      within,
      span: this.spanOf(node),
    });
  }

  private spanOf(node: JsonNode): AgentSpan {
    return { start: node.start, end: Math.min(node.end, this.faultAt ?? node.end) };
  }
}
