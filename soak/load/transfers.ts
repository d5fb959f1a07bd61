import { formOf } from '../client.js';
import { INBOXES, type Inbox } from '../site.js';
import type { Actor, Turn } from './actor.js';
import { newFile, sha256Of } from './content.js';

async function send(turn: Turn): Promise<void> {
  const { client, ledger, site, random } = turn;
  const { content, ...file } = newFile(turn);
  const form = formOf(file.name, content, { dest: random.pick(INBOXES) });
  const { outcome, body } = await client.send<{ transfer_id: string }>(
    site.keys.sender,
    'POST /api/entities/files',
    form,
  );
  ledger.transfers.push({ ...file, outcome, id: body?.transfer_id });
}

async function receive({ client, ledger, site }: Turn, inbox: Inbox): Promise<void> {
  const key = site.keys[inbox];
  const keepsFile = inbox === 'careful';
  const { body } = await client.send<{ files: { id: string }[] }>(key, 'GET /api/entities/files');
  for (const { id } of body?.files ?? []) {
    const { outcome, bytes } = await client.send(key, `GET /api/entities/files/download/${id}?ack=${keepsFile}`);
    if (outcome !== 'refused') ledger.downloads.push({ id, keepsFile, sha256: bytes && sha256Of(bytes) });
    if (!bytes) return;
    if (keepsFile) await client.send(key, `DELETE /api/entities/files/${id}`);
  }
}

/** At the end, since held files stay on disk. */
export async function readHeld(turn: Pick<Turn, 'client' | 'ledger' | 'site'>, ids: readonly string[]): Promise<void> {
  const { client, ledger, site } = turn;
  for (const id of ids) {
    const { bytes } = await client.send(site.keys.admin, `POST /api/files/${id}/download`, { reason: 'A soak test' });
    ledger.downloads.push({ id, keepsFile: true, sha256: bytes && sha256Of(bytes) });
  }
}

export const COURIERS: readonly Actor[] = [
  { name: 'transfer', pauseMs: 500, act: send },
  ...INBOXES.map((inbox) => ({
    name: `${inbox}-downloader`,
    pauseMs: 700,
    isReceiver: true,
    act: (turn: Turn) => receive(turn, inbox),
  })),
];
