// What each vendor's calls, results, definitions and messages look like. Shapes are matched wherever they occur, so
// the envelopes around them (a request, a response, a JSON-RPC message, a log line) need no entry here.
import type { AgentRole } from './agent-payload.js';
import { type JsonNode, type ObjectNode, stringOf } from './loose-json.js';

export interface CallShape {
  readonly name: string;
  readonly arguments: JsonNode | undefined;
}

const TOOL_NAME_KEYS = ['tool_name', 'toolName', 'tool', 'function_name', 'functionName', 'function', 'recipient_name'];
const ARGUMENT_KEYS = ['arguments', 'tool_input', 'toolInput', 'tool_args', 'action_input'];
/** Configuration files use these beside a name too, so they count only when they hold an object. */
const COMMON_ARGUMENT_KEYS = ['args', 'input', 'parameters', 'params', 'kwargs'];
const SCHEMA_KEYS = ['input_schema', 'inputSchema', 'parametersJsonSchema', 'parameters'];

const LABEL_KEYS = new Set([...TOOL_NAME_KEYS, 'name', 'type', 'id', 'call_id']);

const CALL_HOLDERS = new Set(['tool_calls', 'toolCalls', 'tool_call', 'function_call', 'functionCall', 'toolUse']);
const CALL_TYPE = /^(?:\w*tool[_-](?:use|call)|function_call|mcp_call|mcp_approval_request)$/;
/** Tools built into the OpenAI responses API: the type names the tool. */
const BUILT_IN_CALL_TYPE = /^(local_shell|shell|computer|web_search|code_interpreter|apply_patch)_call$/;
const RESULT_TYPE = /^(?:\w*tool[_-]result|\w+_call_output|function_result)$/;
const RESULT_HOLDERS = new Set(['functionResponse', 'function_response', 'toolResult', 'tool_result']);
const DEFINITION_HOLDERS = new Set(['tools', 'functions', 'functionDeclarations', 'function_declarations', 'toolSpec']);
const SYSTEM_KEYS = new Set(['system', 'instructions', 'systemInstruction', 'system_instruction']);
const CONVERSATION_KEYS = ['messages', 'contents', 'model'];
const CONTENT_KEYS = ['content', 'parts', 'text', 'message', 'tool_calls', 'function_call'];

const ROLES = new Map<string, AgentRole>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
  ['ai', 'assistant'],
  ['tool', 'tool_result'],
  ['function', 'tool_result'],
  ['ipython', 'tool_result'],
]);

const MARKER_KEYS = [
  ...ARGUMENT_KEYS,
  ...COMMON_ARGUMENT_KEYS,
  ...SCHEMA_KEYS,
  ...CALL_HOLDERS,
  ...RESULT_HOLDERS,
  ...DEFINITION_HOLDERS,
  'role|parts|content|jsonrpc|call_id|function|action|code',
];
/** Every shape has one of these keys, so a text without any is not parsed. A key could also hide behind an escape. */
export const SHAPE_MARKER = new RegExp(
  `\\b(?:${MARKER_KEYS.join('|')})\\\\{0,7}["']?\\s{0,40}:|\\\\u00[67]|_(?:use|call)\\\\{0,7}["']`,
);

function firstMember(node: ObjectNode, keys: readonly string[]): JsonNode | undefined {
  const key = keys.find((candidate) => node.members.has(candidate));
  return key === undefined ? undefined : node.members.get(key);
}

function text(node: ObjectNode, key: string): string {
  return stringOf(node.members.get(key)) ?? '';
}

function isSchema(node: JsonNode | undefined): boolean {
  if (node?.type !== 'object') return false;
  return /^(?:object|dict)$/i.test(text(node, 'type')) || node.members.get('properties')?.type === 'object';
}

/** `holder` is the key under which the object, or its list, stands. */
export function isDefinition(node: ObjectNode, holder: string): boolean {
  if (!text(node, 'name') || CALL_HOLDERS.has(holder)) return false;
  const givenArguments = node.members.get('arguments');
  // An MCP prompt lists its arguments; a call gives them.
  if (givenArguments) return givenArguments.type === 'array' && node.members.has('description');
  if (node.members.has('input') || node.members.has('args')) return false;
  if (isSchema(firstMember(node, SCHEMA_KEYS))) return true;
  return node.members.has('description') && (DEFINITION_HOLDERS.has(holder) || holder === 'function');
}

/** A call without a key for its arguments may have them beside its name. */
function looseArguments(node: ObjectNode): ObjectNode {
  return { ...node, members: new Map([...node.members].filter(([key]) => !LABEL_KEYS.has(key))) };
}

export function asCall(node: ObjectNode, holder: string): CallShape | undefined {
  const type = text(node, 'type');
  const builtIn = BUILT_IN_CALL_TYPE.exec(type)?.[1];
  if (builtIn) return { name: builtIn, arguments: firstMember(node, ['action', 'code', 'operation']) };

  const toolName = stringOf(firstMember(node, TOOL_NAME_KEYS));
  const name = toolName || text(node, 'name') || (node.members.has('action_input') && text(node, 'action'));
  if (!name) return undefined;
  const given = firstMember(node, ARGUMENT_KEYS);
  if (given) return { name, arguments: given };

  const likely = firstMember(node, COMMON_ARGUMENT_KEYS);
  const isDeclared = CALL_HOLDERS.has(holder) || CALL_TYPE.test(type);
  const isCall = isDeclared || likely?.type === 'object' || (toolName !== undefined && likely !== undefined);
  return isCall ? { name, arguments: likely ?? looseArguments(node) } : undefined;
}

/** The holder that a member inherits: wrappers such as `function` inside `tool_calls` keep the outer one. */
export function holderOf(node: ObjectNode, key: string, outer: string): string {
  if (key === 'params' && text(node, 'method') === 'tools/call') return 'tool_call';
  const isWrapper = key === 'function' || key === 'custom';
  return isWrapper && CALL_HOLDERS.has(outer) ? outer : key;
}

export function isResult(node: ObjectNode, holder: string): boolean {
  if (RESULT_HOLDERS.has(holder) || RESULT_TYPE.test(text(node, 'type'))) return true;
  const { members } = node;
  if (members.has('tool_call_id') && members.has('content')) return true;
  const isMcpContent = members.get('content')?.type === 'array' || members.get('contents')?.type === 'array';
  return isMcpContent && (holder === 'result' || members.has('isError') || members.has('structuredContent'));
}

export function messageRole(node: ObjectNode, holder: string): AgentRole | undefined {
  if (!firstMember(node, CONTENT_KEYS)) return undefined;
  const role = ROLES.get(text(node, 'role').normalize('NFKC').trim().toLowerCase());
  if (role) return role;
  // LangChain names the role in `type`, and Gemini lets a user's turn leave it out.
  if (node.members.has('content')) return ROLES.get(text(node, 'type'));
  return holder === 'contents' && node.members.has('parts') ? 'user' : undefined;
}

/** The role of a request's field that is no message, such as Anthropic's `system`. */
export function fieldRole(node: ObjectNode, key: string): AgentRole | undefined {
  if (SYSTEM_KEYS.has(key) && firstMember(node, CONVERSATION_KEYS)) return 'system';
  return key === 'input' && node.members.has('model') && text(node, 'input') ? 'user' : undefined;
}
