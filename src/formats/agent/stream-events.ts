// The events of each vendor's streamed responses.
import {
  itemsOf,
  type JsonNode,
  MAX_JSON_DEPTH,
  memberOf,
  type ObjectNode,
  plainValue,
  readLooseJson,
  stringOf,
  textOf,
} from './loose-json.js';
import { typeOf } from './messages.js';
import { asCall } from './shapes.js';
import type { EventReader, StreamJoiner } from './stream-joiner.js';

function keyOf(node: JsonNode | undefined, ...keys: readonly string[]): string {
  const key = memberOf(node, ...keys);
  return key?.type === 'scalar' ? String(key.value) : '0';
}

/** One fragment of a call, in the formats that have no event for its start. */
function addCallChunk(stream: StreamJoiner, group: string, chunk: JsonNode): void {
  if (stream.taken.has(chunk)) return;
  const inner = memberOf(chunk, 'function', 'custom') ?? chunk;
  const slot = `call ${keyOf(chunk, 'index')}`;
  const [id, name] = [textOf(chunk, 'id'), textOf(inner, 'name')];
  let call = stream.find(group, slot);
  // Some servers give parallel calls the same index, and others repeat the name or change the id in every chunk.
  const isNext = name !== '' && (id ? id !== call?.id : name !== call?.name && call?.fragments.length !== 0);
  if (!call || isNext) call = Object.assign(stream.startCall(group, slot, name, chunk), { id });
  else if (name !== call.name) call.name += name;
  const given = memberOf(inner, 'arguments', 'args', 'input');
  if (given && given.type !== 'scalar') call.given = given;
  stream.addArguments(group, slot, given);
  call.span.end = chunk.end;
  stream.taken.add(chunk);
}

const openAiChat: EventReader = (event, stream, holder) => {
  const delta = memberOf(event, 'delta');
  // Azure opens a stream with a chunk that has only the results of its filters.
  const isChunk = textOf(event, 'object') === 'chat.completion.chunk' || event.members.has('prompt_filter_results');
  if (holder !== 'choices' || memberOf(event, 'message')) return isChunk;
  const group = `choice ${keyOf(event, 'index')}`;
  stream.addText(group, 'reasoning', memberOf(delta, 'reasoning_content', 'reasoning'));
  stream.addText(group, 'text', memberOf(delta, 'content', 'refusal'));
  // The completions API. A questionnaire has choices with a text too.
  const completion = event.members.has('finish_reason') ? memberOf(event, 'text') : undefined;
  stream.addText(group, 'text', completion);
  const legacy = memberOf(delta, 'function_call');
  for (const chunk of legacy ? [legacy] : itemsOf(memberOf(delta, 'tool_calls'))) addCallChunk(stream, group, chunk);
  const isLast = textOf(event, 'finish_reason') !== '';
  if (isLast) stream.close(group);
  return (delta ?? completion) !== undefined || isLast;
};

/** The start of an item, block or step. Only a call needs it. */
function startItem(stream: StreamJoiner, group: string, item: JsonNode | undefined, holder = ''): void {
  stream.repeatsCalls = true;
  const call = item?.type === 'object' ? asCall(item, holder) : undefined;
  if (item && call) stream.startCall(group, 'call', call.name, item).given = call.arguments;
  else stream.addText(group, 'text', memberOf(item, 'text', 'thinking'));
}

const openAiResponses: EventReader = (event, stream) => {
  const type = textOf(event, 'type');
  if (!type.startsWith('response.')) return false;
  const item = memberOf(event, 'item');
  const group = `item ${textOf(event, 'item_id') || textOf(item, 'id') || keyOf(event, 'output_index')}`;
  if (type === 'response.output_item.added') startItem(stream, group, item);
  else if (type === 'response.output_item.done') stream.replace(group);
  else if (/(?:arguments|input|code)\.delta$/.test(type)) stream.addArguments(group, 'call', memberOf(event, 'delta'));
  else if (/(?:text|refusal|transcript)\.delta$/.test(type)) stream.addText(group, 'text', memberOf(event, 'delta'));
  else if (/(?:text|refusal|transcript)\.done$/.test(type)) {
    if (!stream.find(group, 'text')) stream.addText(group, 'text', memberOf(event, 'text', 'refusal', 'transcript'));
    stream.close(group);
  } else if (/(?:arguments|input|code)\.done$/.test(type)) {
    const name = textOf(event, 'name') || (stream.find(group, 'call')?.name ?? '');
    stream.replace(group);
    stream.startCall(group, 'call', name, event);
    stream.addArguments(group, 'call', memberOf(event, 'arguments', 'input', 'code'));
    stream.close(group);
  } else if (/^response\.(?:completed|done)$/.test(type)) stream.closeAll();
  return true;
};

const openAiAgents: EventReader = (event, stream) => {
  const type = textOf(event, 'type');
  if (type === 'output_text_delta') stream.addText('response', 'text', memberOf(event, 'delta'));
  else if (type === 'response_done') stream.close('response');
  else return type === 'response_started';
  return true;
};

/** Anthropic's blocks, and the steps of Gemini's interactions. */
const blocks: EventReader = (event, stream) => {
  const type = textOf(event, 'event_type', 'type');
  const group = `block ${keyOf(event, 'index')}`;
  const delta = memberOf(event, 'delta');
  if (/^(?:content_block_|step\.)start$/.test(type)) startItem(stream, group, memberOf(event, 'content_block', 'step'));
  else if (/^(?:content_block_|step\.)stop$/.test(type)) stream.close(group);
  else if (/^(?:content_block_|step\.)delta$/.test(type)) {
    stream.addArguments(group, 'call', memberOf(delta, 'partial_json', 'arguments'));
    stream.addText(group, 'text', memberOf(delta, 'text', 'thinking'));
  } else if (type === 'message_stop') stream.closeAll();
  else return /^(?:message_(?:start|delta)|ping|interaction\.\w+)$/.test(type);
  return true;
};

const bedrock: EventReader = (event, stream, holder) => {
  if (!event.members.has('contentBlockIndex') && !holder.startsWith('contentBlock')) {
    if (holder === 'messageStop') stream.closeAll();
    return /^message(?:Start|Stop)$/.test(holder) || (holder === 'metadata' && event.members.has('metrics'));
  }
  const group = `block ${keyOf(event, 'contentBlockIndex')}`;
  const [start, delta] = [memberOf(event, 'start'), memberOf(event, 'delta')];
  if (start) startItem(stream, group, memberOf(start, 'toolUse'), 'toolUse');
  else if (!delta) stream.close(group);
  stream.addArguments(group, 'call', memberOf(memberOf(delta, 'toolUse'), 'input'));
  stream.addText(group, 'text', memberOf(memberOf(delta, 'reasoningContent') ?? delta, 'text'));
  return true;
};

const vercel: EventReader = (event, stream) => {
  const type = textOf(event, 'type');
  const group = `part ${keyOf(event, 'toolCallId', 'id')}`;
  const fragment = memberOf(event, 'inputTextDelta', 'delta', 'text');
  if (type === 'tool-input-start') {
    stream.repeatsCalls = true;
    stream.startCall(group, 'call', textOf(event, 'toolName'), event);
  } else if (type === 'tool-input-delta') stream.addArguments(group, 'call', fragment);
  else if (/^tool-(?:input-(?:available|error)|call)$/.test(type)) stream.replace(group);
  else if (/^(?:text|reasoning)-delta$/.test(type)) stream.addText(`${type[0]} ${group}`, 'text', fragment);
  else if (/^(?:text|reasoning)-end$/.test(type)) stream.close(`${type[0]} ${group}`);
  else
    return /^(?:(?:start|finish)(?:-step)?|(?:text|reasoning)-start|tool-input-end|tool-approval-request|message-metadata)$/.test(
      type,
    );
  return true;
};

/** Adds a value to Gemini's streamed arguments, at a path such as `$.items[0].name`. */
function addPartialArgument(root: ObjectNode, partial: JsonNode): void {
  const path = textOf(partial, 'jsonPath').match(/[^$.[\]'"]+/g) ?? [];
  const value = memberOf(partial, 'stringValue', 'numberValue', 'boolValue');
  let parent = root;
  for (const key of path.slice(0, -1).slice(0, MAX_JSON_DEPTH)) {
    const known = parent.members.get(key);
    const child: ObjectNode = known?.type === 'object' ? known : { ...root, members: new Map() };
    parent.members.set(key, child);
    parent = child;
  }
  const key = path.at(-1) ?? '';
  const [before, added] = [stringOf(parent.members.get(key)), stringOf(value)];
  if (value)
    parent.members.set(
      key,
      before && added !== undefined ? { ...value, type: 'scalar', value: before + added } : value,
    );
}

function addGeminiCall(stream: StreamJoiner, group: string, chunk: JsonNode): void {
  const continues = keyOf(chunk, 'willContinue') === 'true';
  const partials = itemsOf(memberOf(chunk, 'partialArgs'));
  const name = textOf(chunk, 'name');
  if (memberOf(chunk, 'args') || (name && !continues && partials.length === 0)) return;
  const call = (name ? undefined : stream.find(group, 'call')) ?? stream.startCall(group, 'call', name, chunk);
  call.given ??= { type: 'object', members: new Map(), start: chunk.start, end: chunk.end };
  for (const partial of partials) addPartialArgument(call.given as ObjectNode, partial);
  call.span.end = chunk.end;
  call.isClosed = !continues;
  stream.taken.add(chunk);
}

const gemini: EventReader = (event, stream, holder) => {
  if (holder !== 'candidates') return event.members.has('usageMetadata') && !event.members.has('candidates');
  const group = `candidate ${keyOf(event, 'index')}`;
  const parts = itemsOf(memberOf(memberOf(event, 'content'), 'parts'));
  for (const part of parts) {
    stream.addText(group, keyOf(part, 'thought') === 'true' ? 'reasoning' : 'text', memberOf(part, 'text'), true);
    const call = memberOf(part, 'functionCall', 'function_call');
    if (call) addGeminiCall(stream, group, call);
  }
  const isLast = textOf(event, 'finishReason', 'finish_reason') !== '';
  if (isLast) stream.close(group);
  return isLast || parts.length > 0;
};

const langChain: EventReader = (event, stream) => {
  const fields = memberOf(event, 'kwargs', 'data') ?? event;
  if (typeOf(event) !== 'AIMessageChunk' && !memberOf(fields, 'tool_call_chunks')) return false;
  const chunks = itemsOf(memberOf(fields, 'tool_call_chunks'));
  const content = memberOf(fields, 'content');
  stream.addText('chunk', 'text', content, true);
  for (const block of itemsOf(content)) {
    stream.addText('chunk', 'text', memberOf(block, 'text'), true);
    if (chunks.length > 0 && !memberOf(block, 'text')) stream.taken.add(block);
  }
  for (const chunk of chunks) addCallChunk(stream, 'chunk', chunk);
  // These repeat the fragments, or guess at what they will become.
  const repeats = chunks.length > 0 ? ['tool_calls', 'invalid_tool_calls', 'additional_kwargs'] : [];
  for (const key of [...repeats, 'lc_kwargs']) stream.taken.add(memberOf(fields, key));
  const about = [fields, memberOf(fields, 'response_metadata'), memberOf(fields, 'additional_kwargs')];
  const isLast = (it: JsonNode | undefined): boolean =>
    textOf(it, 'finish_reason', 'finishReason', 'stop_reason', 'done_reason', 'chunk_position') !== '';
  if (about.some(isLast)) stream.close('chunk');
  return true;
};

const ollama: EventReader = (event, stream) => {
  const message = memberOf(event, 'message');
  const generated = event.members.has('model') ? memberOf(event, 'response') : undefined;
  if (!event.members.has('done') || (!generated && textOf(message, 'role') !== 'assistant')) return false;
  stream.addText('message', 'text', generated ?? memberOf(message, 'content'));
  if (keyOf(event, 'done') === 'true') stream.close('message');
  return true;
};

const READERS = [openAiChat, openAiResponses, openAiAgents, blocks, bedrock, vercel, gemini, langChain, ollama];

export const readEvent: EventReader = (event, stream, holder) => READERS.some((read) => read(event, stream, holder));

function placeAt(node: JsonNode, { start, end }: JsonNode): JsonNode {
  const place = (child: JsonNode): JsonNode => placeAt(child, { ...child, start, end });
  if (node.type === 'scalar') return { ...node, start, end };
  if (node.type === 'array') return { ...node, start, end, items: node.items.map(place) };
  return { ...node, start, end, members: new Map(Array.from(node.members, ([key, it]) => [key, place(it)])) };
}

/** The event inside a chunk of Bedrock's InvokeModel stream: base64, or bytes as `JSON.stringify` writes them. */
export function unwrapEvent(node: ObjectNode, holder: string): JsonNode | undefined {
  const bytes = holder === 'chunk' || holder === '' ? memberOf(node, 'bytes') : undefined;
  if (!bytes) return undefined;
  const value = plainValue(memberOf(bytes, 'data') ?? bytes);
  const numbers = (): number[] => Object.values(value ?? {}).filter((it) => typeof it === 'number');
  const text = (typeof value === 'string' ? Buffer.from(value, 'base64') : Buffer.from(numbers())).toString();
  const event = text.startsWith('{"') ? readLooseJson(text, 0) : undefined;
  return event?.node && event.faultAt === undefined ? placeAt(event.node, bytes) : undefined;
}
