// What each vendor's messages look like, and whose words their blocks and fields are.
import type { AgentRole } from './agent-payload.js';
import { type ArrayNode, itemsOf, type JsonNode, memberOf, type ObjectNode, stringOf, textOf } from './loose-json.js';

const ROLES = new Map<string, AgentRole>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['user_input', 'user'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
  ['model_output', 'assistant'],
  ['ai', 'assistant'],
  ['tool', 'tool_result'],
  ['function', 'tool_result'],
  ['ipython', 'tool_result'],
]);

export const BLOCK_HOLDERS = new Set(['content', 'content_blocks', 'parts', 'contents']);
const CONTENT_KEYS = [...BLOCK_HOLDERS, 'text', 'message', 'tool_calls', 'toolCalls', 'function_call', 'refusal'];
const SYSTEM_KEYS = new Set([
  'system',
  'instructions',
  'systemInstruction',
  'system_instruction',
  'systemPrompt',
  'system_prompt',
]);
const CONVERSATION_KEYS = ['messages', 'contents', 'model', 'input', 'prompt', 'tools'];
const ATTACHMENT_KEYS = /^(?:(?:experimental_)?attachments|files|documents|citations|annotations)$/;
const HOOK_FIELDS = new Map<string, AgentRole>([
  ['prompt', 'user'],
  ['last_assistant_message', 'assistant'],
]);

/** Keys under which a message has its words, however short. */
export const WORD_KEYS = new Set([
  ...CONTENT_KEYS,
  ...SYSTEM_KEYS,
  ...HOOK_FIELDS.keys(),
  'input',
  'transcript',
  'value',
  'url',
  'image_url',
]);

const REASONING = 'thinking|redacted_thinking|thought|reasoning|compaction';
/** Items of a conversation that stand beside its messages, and are the model's own. */
const ASSISTANT_ITEM = new RegExp(`^(?:${REASONING}|output_text|summary_text)$`);
/** Items that say nothing: references, approvals, lists of tools and the like. */
const SILENT_ITEM =
  /^(?:item_reference|compaction_trigger|mcp_approval_response|mcp_list_tools|additional_tools|remove|RemoveMessage)$/;

// A block is named by its `type` or, in Gemini and Bedrock, by its key.
const ATTACHED_BLOCK =
  /^(?:document|search_?[rR]esult|(?:input_)?file|(?:file|inline)_?[dD]ata|text-plain|resource(?:_link)?|source(?:-url|-document)?|data-[\w-]+|container_upload|browser_state|document_url)$/;
const OWN_BLOCK = new RegExp(
  `^(?:(?:(?:input|output|summary|reasoning)_)?(?:text|image|audio|video)(?:_url|_file)?|media|refusal|${REASONING}|(?:reasoning|guard|citations)Content|reasoning_content|thought_?[sS]ignature|audioTranscription|cachePoint|step-start|fallback|tool-invocation|tool-approval-(?:request|response)|tool_?(?:[aA]ddition|[rR]emoval)|mcp_tool_listing)$`,
);

function roleNamed(name: string): AgentRole | undefined {
  // LangChain's classes: `HumanMessage`, `AIMessageChunk`.
  const word = name.normalize('NFKC').trim().toLowerCase();
  return ROLES.get(word.replace(/message(?:chunk)?$/, ''));
}

/** The class of an object that LangChain serialised, or else its `type`. */
export function typeOf(node: ObjectNode): string {
  return (node.members.has('lc') && stringOf(itemsOf(node.members.get('id')).at(-1))) || textOf(node, 'type');
}

/** `holder` is the key under which the object, or its list, stands. */
export function messageRole(node: ObjectNode, holder: string): AgentRole | undefined {
  const { members } = node;
  const role = textOf(node, 'role');
  if (role && CONTENT_KEYS.some((key) => members.has(key))) {
    const named = roleNamed(role);
    if (named) return named;
  }
  const type = typeOf(node);
  if (members.has('content') || memberOf(memberOf(node, 'kwargs', 'data'), 'content', 'content_blocks', 'tool_calls')) {
    const named = roleNamed(type);
    if (named) return named;
  }
  if (ASSISTANT_ITEM.test(type))
    return memberOf(node, 'summary', 'encrypted_content', 'signature', 'annotations') && 'assistant';
  // Gemini lets a turn leave its role out. In a response it is the model's.
  if (role || (members.get('parts')?.type ?? 'scalar') === 'scalar') return undefined;
  if (holder === 'content' || /^model_?turn$/i.test(holder)) return 'assistant';
  const isBare = members.size === (members.has('role') ? 2 : 1);
  return holder === 'contents' || isBare ? 'user' : undefined;
}

/** LangChain's short form of a message: `["human", "Hello"]`. */
export function pairRole({ items }: ArrayNode): AgentRole | undefined {
  const isContent = stringOf(items[1]) !== undefined || items[1]?.type === 'array';
  return items.length === 2 && isContent ? ROLES.get(stringOf(items[0]) ?? '') : undefined;
}

/** A source or some data that Vercel's stream sends beside the model's words. */
export function isAttachedItem(node: ObjectNode): boolean {
  const type = textOf(node, 'type');
  return type.startsWith('data-')
    ? node.members.has('data')
    : type.startsWith('source-') && node.members.has('sourceId');
}

export function isSilentItem(node: ObjectNode): boolean {
  const type = typeOf(node);
  // The Claude Agent SDK's hooks and notices.
  const isNotice =
    node.members.has('hook_event_name') || (node.members.has('session_id') && !!memberOf(node, 'subtype', 'uuid'));
  // A reference to an earlier item may leave its type out.
  const isReference =
    /^(?:msg|rs|fc)_/.test(textOf(node, 'id')) && node.members.size === (node.members.has('type') ? 2 : 1);
  return isNotice || isReference || SILENT_ITEM.test(type) || ASSISTANT_ITEM.test(type);
}

/** Whether a block of a message is the sender's own, or something that the sender attached. Undefined if unknown. */
export function blockOrigin(node: ObjectNode): 'own' | 'attached' | undefined {
  const type = textOf(node, 'type');
  const names = type ? [type] : [...node.members.keys()].filter((key) => memberOf(node, key));
  const guarded = memberOf(memberOf(memberOf(node, 'guardContent'), 'text'), 'qualifiers');
  const isGrounding = itemsOf(guarded).some((qualifier) => stringOf(qualifier) === 'grounding_source');
  if (isGrounding || names.some((name) => ATTACHED_BLOCK.test(name))) return 'attached';
  return names.length === 0 || names.some((name) => OWN_BLOCK.test(name)) ? 'own' : undefined;
}

/** Gemini's SDKs take a user's parts, or plain texts, in place of turns. */
function isPartList(node: JsonNode | undefined): boolean {
  const parts = node?.type === 'array' ? node.items : [node];
  return parts.every((part) => (part?.type === 'object' ? !memberOf(part, 'role', 'parts') : stringOf(part)));
}

/** The role of a field that is no message, such as Anthropic's `system`. `own` is the role of the object. */
export function fieldRole(node: ObjectNode, key: string, own: AgentRole): AgentRole | undefined {
  if (own !== 'data') return ATTACHMENT_KEYS.test(key) ? 'tool_result' : undefined;
  if (node.members.has('hook_event_name')) return HOOK_FIELDS.get(key);
  // In the Claude Agent SDK, a subagent's "user" is the agent that started it.
  if (key === 'message' && textOf(node, 'parent_tool_use_id')) return 'assistant';
  if (SYSTEM_KEYS.has(key)) {
    const isRequest = memberOf(node, ...CONVERSATION_KEYS) || /^system_?instruction$/i.test(key);
    return isRequest ? 'system' : undefined;
  }
  const isPrompt =
    key === 'contents' ? isPartList(memberOf(node, key)) : /^(?:input|prompt)$/.test(key) && textOf(node, key);
  return isPrompt && memberOf(node, 'model', ...SYSTEM_KEYS) ? 'user' : undefined;
}
