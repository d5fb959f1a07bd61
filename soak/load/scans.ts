import { formOf } from '../client.js';
import type { Actor, Turn } from './actor.js';
import { newFile, prose, sha256Of } from './content.js';

interface Scanned {
  readonly scanId: string;
  readonly safetyScore?: { readonly threatLevel: string };
}

async function scanFile(turn: Turn, query: string): Promise<void> {
  const { client, ledger, site } = turn;
  const { content, ...file } = newFile(turn);
  const route = `POST /api/scan?${query}`;
  const { outcome, body } = await client.send<Scanned>(site.keys.admin, route, formOf(file.name, content));
  ledger.scans.push({ ...file, outcome, id: body?.scanId, threatLevel: body?.safetyScore?.threatLevel });
}

async function scanPayload({ client, ledger, site, random, token }: Turn): Promise<void> {
  const payload = `${prose(random, random.between(3, 30))}.`;
  const request = { payload, label: token };
  const { outcome, body } = await client.send<Scanned>(site.keys.admin, 'POST /api/scan/payload', request);
  const sent = { name: token, sha256: sha256Of(payload), isMalicious: false };
  ledger.scans.push({ ...sent, outcome, id: body?.scanId, threatLevel: body?.safetyScore?.threatLevel });
}

export const SCANNERS: readonly Actor[] = [
  { name: 'file', pauseMs: 300, act: (turn) => scanFile(turn, 'wait=true') },
  { name: 'deferred', pauseMs: 500, act: (turn) => scanFile(turn, 'defer=true') },
  { name: 'payload', pauseMs: 500, act: scanPayload },
];
