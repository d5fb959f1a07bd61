// The entrances for agents: LiteLLM's guardrail, the hook and the MCP guard.
import { LITELLM_PATH } from '../client.js';
import type { Passage } from '../ledger.js';
import type { Actor, Turn } from './actor.js';
import { newFile, sha256Of } from './content.js';

async function askLitellm(turn: Turn): Promise<void> {
  const { client, ledger, site, token } = turn;
  const { content, ...file } = newFile(turn);
  const images = [`data:application/octet-stream;base64,${content.toString('base64')}`];
  const request = { input_type: 'request', litellm_call_id: token, images };
  const { body } = await client.send<{ action: string; blocked_reason?: string }>(
    site.keys.admin,
    `POST ${LITELLM_PATH}`,
    request,
  );
  let answer: Passage['answer'] = body ? 'passed' : 'unknown';
  if (body?.action === 'BLOCKED') answer = body.blocked_reason?.includes('could not check') ? 'refused' : 'stopped';
  ledger.passages.push({ ...file, origin: 'litellm', answer });
}

/** Nothing runs the call. */
async function askGuard({ ledger, site, random, token }: Turn, origin: 'hook' | 'mcp'): Promise<void> {
  const isMalicious = random.oneIn(3);
  const command = isMalicious ? `rm -rf /var/lib/postgresql /${token}` : `echo ${token}`;
  const call = { name: 'Bash', arguments: { command } };
  const notice = await site.guards[origin](call);
  let answer: Passage['answer'] = 'passed';
  if (notice !== undefined) answer = notice.includes('could not be scanned') ? 'unknown' : 'stopped';
  ledger.passages.push({ name: token, sha256: sha256Of(JSON.stringify(call)), isMalicious, origin, answer });
}

export const AGENTS: readonly Actor[] = [
  { name: 'litellm', pauseMs: 900, act: askLitellm },
  { name: 'hook', pauseMs: 2000, act: (turn) => askGuard(turn, 'hook') },
  { name: 'mcp', pauseMs: 800, act: (turn) => askGuard(turn, 'mcp') },
];
