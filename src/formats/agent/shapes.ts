// What each vendor's calls, results and definitions look like. Shapes are matched wherever they occur, so
// the envelopes around them (a request, a response, a JSON-RPC message, a log line) need no entry here.
import { type JsonNode, memberOf, type ObjectNode, stringOf, textOf } from './loose-json.js';

export interface CallShape {
  readonly name: string;
  readonly arguments: JsonNode | undefined;
  /** The format says that more of the arguments are to come. */
  readonly isPartial?: boolean;
}

const TOOL_NAME_KEYS = ['tool_name', 'toolName', 'tool', 'function_name', 'functionName', 'function', 'recipient_name'];
const ARGUMENT_KEYS = ['arguments', 'tool_input', 'toolInput', 'tool_args', 'toolArgs', 'action_input'];
/** Configuration files use these beside a name too, so they count only when they hold an object. */
const COMMON_ARGUMENT_KEYS = ['args', 'input', 'parameters', 'params', 'kwargs'];
const SCHEMA_KEYS = ['input_schema', 'inputSchema', 'parametersJsonSchema', 'parameters'];

const LABEL_KEYS = new Set([...TOOL_NAME_KEYS, 'name', 'type', 'id', 'call_id']);

const CALL_HOLDERS = new Set([
  'tool_calls',
  'toolCalls',
  'invalid_tool_calls',
  'tool_call',
  'function_call',
  'functionCall',
  'functionCalls',
  'function_calls',
  'toolUse',
]);
const CALL_TYPE = /^(?:\w*tool[_-](?:use|call)|function_call|mcp_call|mcp_approval_request)$/;
/** Tools built into OpenAI's and Gemini's APIs: the type names the tool. */
const BUILT_IN_TOOLS =
  'local_shell|shell|computer|apply_patch|code_interpreter|code_execution|image_generation|(?:web|file|tool|google)_search|google_maps|url_context|retrieval|processing';
const BUILT_IN_CALL_TYPE = new RegExp(`^(?:${BUILT_IN_TOOLS})(?=_call$)|^program$`);
const BUILT_IN_ARGUMENT_KEYS = ['action', 'actions', 'code', 'operation', 'queries', 'arguments'];
const CODE_HOLDERS = new Set(['executableCode', 'executable_code']);
/** Vercel's other types that begin as its `tool-NAME` parts do. */
const VERCEL_TYPE = /^tool-(?:call|result|error|invocation|(?:input|output|approval|call)-[a-z-]+)$/;

const RESULT_TYPE = new RegExp(
  `^(?:\\w*tool[_-]result|\\w+_call_(?:output|result)|(?:function|${BUILT_IN_TOOLS})_result|(?:program|tool_search)_output|tool-(?:error|output-[a-z]+))$`,
);
const RESULT_HOLDERS = new Set([
  ...['functionResponse', 'function_response', 'codeExecutionResult', 'code_execution_result', 'toolResponse'],
  ...['toolResult', 'tool_result', 'tool_response', 'toolUseResult', 'tool_use_result'],
]);
/** Hosted tools, hooks and Vercel's parts carry the result beside the call. */
export const OUTPUT_KEYS = new Set([
  'output',
  'outputs',
  'result',
  'results',
  'tool_response',
  'tool_output',
  'toolResult',
  'error',
  'errorText',
]);
export const DEFINITION_HOLDERS = new Set([
  'tools',
  'functions',
  'functionDeclarations',
  'function_declarations',
  'toolSpec',
]);

const MARKER_KEYS = [
  ...ARGUMENT_KEYS,
  ...COMMON_ARGUMENT_KEYS,
  ...SCHEMA_KEYS,
  ...CALL_HOLDERS,
  ...RESULT_HOLDERS,
  ...DEFINITION_HOLDERS,
  'role|parts|contents|choices|done|content|jsonrpc|call_id|function|action|code|toolCallId|hook_event_name|delta|content_block|contentBlockIndex|chunk|bytes|content_blocks|tool_?[nN]ame|executable_?[cC]ode',
];
/** Every shape has one of these keys, so a text without any is not parsed. A key could also hide behind an escape. */
export const SHAPE_MARKER = new RegExp(
  `\\b(?:${MARKER_KEYS.join('|')})\\\\{0,7}["']?\\s{0,40}:|\\\\u00[67]|[_-](?:use|call|delta)\\\\{0,7}["']`,
);

function isSchema(node: JsonNode | undefined): boolean {
  if (node?.type !== 'object') return false;
  return /^(?:object|dict)$/i.test(textOf(node, 'type')) || node.members.get('properties')?.type === 'object';
}

/** `holder` is the key under which the object, or its list, stands. */
export function isDefinition(node: ObjectNode, holder: string): boolean {
  if (!textOf(node, 'name') || CALL_HOLDERS.has(holder)) return false;
  const givenArguments = node.members.get('arguments');
  // An MCP prompt lists its arguments; a call gives them.
  if (givenArguments) return givenArguments.type === 'array' && node.members.has('description');
  if (node.members.has('input') || node.members.has('args')) return false;
  if (isSchema(memberOf(node, ...SCHEMA_KEYS))) return true;
  return node.members.has('description') && (DEFINITION_HOLDERS.has(holder) || holder === 'function');
}

/** A call without a key for its arguments may have them beside its name. */
function looseArguments(node: ObjectNode): ObjectNode {
  return { ...node, members: new Map([...node.members].filter(([key]) => !LABEL_KEYS.has(key))) };
}

/** The tool that one of Vercel's `tool-NAME` parts calls. A tool may be named `result`, but only a part has a state. */
function vercelTool(node: ObjectNode): string | undefined {
  const type = textOf(node, 'type');
  const isPart = node.members.has('state') || (node.members.has('input') && !VERCEL_TYPE.test(type));
  if (type === 'dynamic-tool') return textOf(node, 'toolName');
  return isPart && type.startsWith('tool-') ? type.slice('tool-'.length) : undefined;
}

function builtInCall(node: ObjectNode): CallShape | undefined {
  const name = BUILT_IN_CALL_TYPE.exec(textOf(node, 'type'))?.[0];
  if (!name || (name === 'program' && !node.members.has('call_id'))) return undefined;
  const given = BUILT_IN_ARGUMENT_KEYS.flatMap((key) => memberOf(node, key) ?? []);
  return { name, arguments: given.length > 1 ? { ...node, type: 'array', items: given } : given[0] };
}

export function asCall(node: ObjectNode, holder: string): CallShape | undefined {
  if (CODE_HOLDERS.has(holder)) return { name: 'code_execution', arguments: node };
  const builtIn = builtInCall(node);
  if (builtIn) return builtIn;
  const tool = vercelTool(node);
  if (tool) {
    const isPartial = textOf(node, 'state') === 'input-streaming';
    return { name: tool, arguments: memberOf(node, 'input', 'rawInput'), isPartial };
  }

  const type = textOf(node, 'type');
  const toolName = stringOf(memberOf(node, ...TOOL_NAME_KEYS, 'toolType'));
  const name = toolName || textOf(node, 'name') || (node.members.has('action_input') && textOf(node, 'action'));
  // Arguments without a name are a fragment, from a stream of a format that is not known.
  const isFragment = !name && CALL_HOLDERS.has(holder) && textOf(node, 'arguments', 'args') !== '';
  if (isFragment) return { name: '', arguments: memberOf(node, 'arguments', 'args'), isPartial: true };
  // A hook for the shell alone has no need to name its tool.
  const isShellHook = node.members.has('hook_event_name') && textOf(node, 'command') !== '';
  if (!name) return isShellHook ? { name: 'shell', arguments: memberOf(node, 'command') } : undefined;
  const given = memberOf(node, ...ARGUMENT_KEYS) ?? node.members.get('arguments');
  if (given) return { name, arguments: given };

  const likely = memberOf(node, ...COMMON_ARGUMENT_KEYS);
  const isDeclared = CALL_HOLDERS.has(holder) || CALL_TYPE.test(type);
  const isCall = isDeclared || likely?.type === 'object' || (toolName !== undefined && likely !== undefined);
  return isCall ? { name, arguments: likely ?? looseArguments(node) } : undefined;
}

/** The holder that a member inherits: wrappers such as `function` inside `tool_calls` keep the outer one. */
export function holderOf(node: ObjectNode, key: string, outer: string): string {
  if (key === 'params' && textOf(node, 'method') === 'tools/call') return 'tool_call';
  const isWrapper = key === 'function' || key === 'custom';
  return isWrapper && CALL_HOLDERS.has(outer) ? outer : key;
}

export function isResult(node: ObjectNode, holder: string): boolean {
  if (RESULT_HOLDERS.has(holder)) return true;
  if (RESULT_TYPE.test(textOf(node, 'type'))) return !vercelTool(node);
  const { members } = node;
  if (members.has('tool_call_id') && members.has('content')) return true;
  const isMcpContent = members.get('content')?.type === 'array' || members.get('contents')?.type === 'array';
  return isMcpContent && (holder === 'result' || members.has('isError') || members.has('structuredContent'));
}
