// Splits what LiteLLM sends into the parts that are scanned one by one, each as the kind that its role gives it.
import { hash } from 'node:crypto';
import { tooLarge } from '../../base/errors.js';
import { isTrustedHost, type PayloadKind, type ScanRequest } from '../../plugin/index.js';
import { decodeBase64, submissionOfPayload } from '../../scans/payload.js';
import type { HashedSubmission } from '../../scans/result.js';
import { fileTooLarge } from '../../store/spool.js';
import type { GuardrailRequest } from './contract.js';
import { fitToContext, promptAndTask, type Turn } from './conversation.js';

const MAX_PARTS = 5000;
const DATA_URI = /^\s*data:([^,;]{0,255})([^,]{0,255}),/i;
const ADDRESS = /^\s*[a-z][a-z\d+.-]*:\/\//i;
const NOT_FETCHED = "only its address or id was sent; send its content, or add its host to the profile's trustedHosts";
const KINDS = { user: 'user', assistant: 'answer', tool: 'tool_result' } as const;

export interface Part {
  /** Names it in history and in a reason, so it holds nothing that the caller wrote. */
  readonly name: string;
  readonly form: 'text' | 'json' | 'image' | 'document' | 'reference';
  readonly content: string;
  readonly kind?: PayloadKind;
  /** How many turns precede it. */
  readonly position: number;
}

const asJson = (value: object): Pick<Part, 'form' | 'content'> => ({ form: 'json', content: JSON.stringify(value) });

/** LiteLLM adds an `index` here and drops it there, and the call is the same. */
function callPart({ id: _id, index: _index, ...call }: { id?: unknown; index?: unknown }, position: number): Part {
  const sorted = Object.entries(call).filter(([, value]) => value !== null);
  return { name: 'tool call', kind: 'tool_call', position, ...asJson(Object.fromEntries(sorted.sort())) };
}

function partsOfTurn({ role, texts, calls, images, documents, references, others }: Turn, position: number): Part[] {
  const kind = role === 'system' ? undefined : KINDS[role];
  const parts: Part[] = [
    ...(kind ? texts : []).map((content): Part => ({ name: `${role} text`, form: 'text', content, kind, position })),
    ...calls.map((call) => callPart(call, position)),
    ...images.map((content): Part => ({ name: 'image', form: 'image', content, position })),
    ...documents.map((content): Part => ({ name: 'file', form: 'document', content, position })),
    ...references.map((content): Part => ({ name: 'file', form: 'reference', content, position })),
    ...others.map((other): Part => ({ name: 'attachment', kind: 'tool_result', position, ...asJson(other) })),
  ];
  return parts.map((part) => ({ ...part, name: `${part.name} in message ${position + 1}` }));
}

/** `turns` are the request's own or, for a response, those of its request. The newest parts come first. */
export function partsOf(request: GuardrailRequest, turns: readonly Turn[]): Part[] {
  const isResponse = request.input_type === 'response';
  const own = isResponse ? [] : turns;
  const position = turns.length;
  const inTurns = own.flatMap(partsOfTurn);
  const kind = isResponse ? 'answer' : undefined;
  const listed: Part[] = [
    ...(request.texts ?? []).map((content): Part => ({ name: 'text', form: 'text', content, kind, position })),
    ...(request.tool_calls ?? []).map((call) => callPart(call, position)),
    ...(request.images ?? []).map((content): Part => ({ name: 'image', form: 'image', content, position })),
  ];
  const known = new Set([...inTurns.map(({ content }) => content), ...own.flatMap(({ texts }) => texts)]);
  const outsideTurns = listed
    .filter(({ content }) => !known.has(content))
    .map((part) => ({ ...part, name: `${part.name} in the ${request.input_type}` }));
  const tools: Part[] = request.tools?.length
    ? [{ name: 'list of tools', kind: 'tool_definition', position: 0, ...asJson({ tools: request.tools }) }]
    : [];
  const parts = [...tools, ...inTurns, ...outsideTurns].filter(({ content }) => content.trim() !== '');
  if (parts.length > MAX_PARTS) throw tooLarge(`It has more than ${MAX_PARTS} texts, calls and files.`);
  return parts.reverse();
}

/** The same for a part that comes again under the same system prompt and user's turn. */
export function keyOf({ form, kind, content, position }: Part, turns: readonly Turn[]): string {
  return `${form} ${kind} ${turns[position - 1]?.taskHash} ${hash('sha256', content)}`;
}

function decodeFile(content: string): { bytes: Buffer; mediaType?: string } {
  const [prefix = '', mediaType, parameters = ';base64'] = DATA_URI.exec(content) ?? [];
  const data = Buffer.from(content.slice(prefix.length))
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  const bytes = /;\s*base64\s*$/i.test(parameters) ? decodeBase64(data) : Buffer.from(data, 'latin1');
  return { bytes, mediaType: mediaType || undefined };
}

type Site = Pick<ScanRequest, 'trustedHosts'> & { readonly maxFileBytes: number };

export function submissionOf(part: Part, turns: readonly Turn[], site: Site): HashedSubmission {
  const { name, form, content, kind, position } = part;
  const earlier = turns.slice(0, position);
  const isModels = kind === 'answer' || kind === 'tool_call';
  const messages = fitToContext(isModels ? earlier : promptAndTask(earlier)).map(({ message }) => message);
  const context = messages.length > 0 ? messages : undefined;
  const asText = (): HashedSubmission => submissionOfPayload({ payload: content, label: name, kind, context });
  if (form === 'text' || form === 'json') return asText();
  if (ADDRESS.test(content) || (form === 'reference' && !DATA_URI.test(content))) {
    const host = URL.parse(content)?.hostname;
    const isTrusted = /^\s*https?:/i.test(content) && host && isTrustedHost(host, site);
    return isTrusted ? asText() : { ...asText(), unexamined: NOT_FETCHED };
  }
  const { bytes, mediaType } = decodeFile(content);
  if (bytes.length > site.maxFileBytes) throw fileTooLarge(site.maxFileBytes);
  const file = { source: { bytes }, name, size: bytes.length, sha256: hash('sha256', bytes), mediaType };
  // The model reads a document, so the engines for text must too. LiteLLM takes one in an image's place as well.
  return form === 'image' && (!mediaType || /^image\//i.test(mediaType))
    ? { ...file, scanType: 'file' }
    : { ...file, scanType: 'payload', kind: 'tool_result', context };
}
