// A request's messages, in the one form that the engines are sure to understand as context.
import { hash } from 'node:crypto';
import { KB, MB } from '../../base/units.js';
import type { Json } from '../../plugin/index.js';
import type { Message } from './contract.js';

const CONTEXT_BYTES = MB;
const CONTEXT_CHARS_PER_TURN = 128 * KB;

export interface Turn {
  readonly role: 'system' | 'user' | 'assistant' | 'tool';
  readonly texts: readonly string[];
  readonly calls: readonly object[];
  /** Data URIs, base64 or addresses. */
  readonly images: readonly string[];
  readonly documents: readonly string[];
  /** The ids or addresses of other files, which the model's provider holds or fetches. */
  readonly references: readonly string[];
  /** Parts of any other form, such as a plain-text document or a sound. */
  readonly others: readonly object[];
  /** The turn as context, and its size. */
  readonly message: Json;
  readonly bytes: number;
  /** A hash of the system prompt and the user's latest turn, up to and with this one. */
  readonly taskHash: string;
}

/** A message of any other role is data. */
const ROLES = new Map<string, Turn['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['assistant', 'assistant'],
]);

/** Where a part of a message holds what. */
const PATHS = {
  texts: ['text'],
  images: ['image_url', 'image_url.url'],
  documents: ['file.file_data'],
  references: ['file.file_id', 'source.url', 'source.file_id', 'video_url', 'video_url.url'],
};
const KNOWN_PATHS = Object.values(PATHS).flat();

function stringsAt(parts: readonly unknown[], paths: readonly string[]): string[] {
  const member = (value: unknown, key: string): unknown => (value as Record<string, unknown> | undefined)?.[key];
  return parts
    .flatMap((part) => paths.map((path) => path.split('.').reduce(member, part)))
    .filter((value) => typeof value === 'string');
}

export function turnsOf(messages: readonly Message[]): Turn[] {
  let systemHash = '';
  let userHash = '';
  return messages.map(({ role: given, content, tool_calls: calls, tool_call_id: callId }) => {
    const role = ROLES.get(given.toLowerCase()) ?? 'tool';
    const parts = [content ?? []].flat().map((part) => (typeof part === 'string' ? { text: part } : part));
    const texts = stringsAt(parts, PATHS.texts);
    const whole = texts.join('\n');
    if (role === 'system') systemHash = hash('sha256', systemHash + whole);
    if (role === 'user') userHash = hash('sha256', whole);
    const message = {
      role,
      content: whole.slice(0, CONTEXT_CHARS_PER_TURN),
      ...(calls?.length && { tool_calls: calls }),
      ...(callId && { tool_call_id: callId }),
    } as Json;
    return {
      role,
      texts,
      calls: calls ?? [],
      images: stringsAt(parts, PATHS.images),
      documents: stringsAt(parts, PATHS.documents),
      references: stringsAt(parts, PATHS.references),
      // The assistant's are its own reasoning, with signatures that look like secrets.
      others: role === 'assistant' ? [] : parts.filter((part) => stringsAt([part], KNOWN_PATHS).length === 0),
      message,
      bytes: Buffer.byteLength(JSON.stringify(message)),
      taskHash: systemHash + userHash,
    };
  });
}

/** As many turns as fit, in order: the system prompt first, then the user's turns and the others, from the newest. */
export function fitToContext(turns: readonly Turn[]): Turn[] {
  const rank = ({ role }: Turn): number => ['user', 'system'].indexOf(role);
  const kept = new Set<Turn>();
  let room = CONTEXT_BYTES;
  for (const turn of turns.toReversed().sort((a, b) => rank(b) - rank(a))) {
    if (turn.bytes > room) continue;
    room -= turn.bytes;
    kept.add(turn);
  }
  return turns.filter((turn) => kept.has(turn));
}

/** All that a user's words or a tool's result are read with. */
export function promptAndTask(turns: readonly Turn[]): Turn[] {
  const task = turns.findLast(({ role }) => role === 'user');
  return turns.filter((turn) => turn.role === 'system' || turn === task);
}
