// The entrances for files that only say whether content may pass: ICAP and clamd's local clients.
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { requestOf } from '../../bench/icap/client.js';
import type { Passage } from '../ledger.js';
import { runProgram } from '../program.js';
import type { Actor, Turn } from './actor.js';
import { newFile } from './content.js';

/** By exit code. clamdscan does not tell a refusal from a broken connection. */
const CLAMDSCAN_ANSWERS: readonly Passage['answer'][] = ['passed', 'stopped'];
/** They send FILDES, INSTREAM, MULTISCAN and CONTSCAN. */
const CLAMDSCAN_MODES = [['--fdpass'], ['--stream'], ['--multiscan'], []];

async function askIcap(turn: Turn): Promise<void> {
  const { client, ledger, random } = turn;
  const { content, ...file } = newFile(turn);
  const request = requestOf({
    method: random.pick(['REQMOD', 'RESPMOD'] as const),
    url: `http://files.example/${file.name}`,
    icap: random.oneIn(2) ? { Allow: 204 } : {},
    preview: random.pick([undefined, 1024]),
    body: content,
  });
  const reply = await client.overIcap(request);
  const threat = reply?.fields['x-virus-id'];
  let answer: Passage['answer'] = reply ? 'passed' : 'unknown';
  if (threat) answer = threat === 'Sallyport.Error.Refused' ? 'refused' : 'stopped';
  else if (reply && reply.status !== 204 && !reply.body.equals(content)) {
    ledger.surprises.push(`ICAP answered ${reply.status} for ${file.name}, with other bytes.`);
  }
  ledger.passages.push({ ...file, origin: 'icap', answer });
}

async function askClamd(turn: Turn): Promise<void> {
  const { ledger, site, random } = turn;
  const { content, ...file } = newFile(turn);
  const path = join(site.folders.clamdFiles, file.name);
  await writeFile(path, content);
  const flags = ['--config-file', site.folders.clamdConfig, ...random.pick(CLAMDSCAN_MODES)];
  const { code } = await runProgram('clamdscan', [...flags, path]);
  await rm(path);
  ledger.passages.push({ ...file, origin: 'clamd', answer: CLAMDSCAN_ANSWERS[code ?? -1] ?? 'unknown' });
}

export const GATE_CLIENTS: readonly Actor[] = [
  { name: 'icap', pauseMs: 600, act: askIcap },
  { name: 'clamd', pauseMs: 800, act: askClamd },
];
