// Publishing beside bare Express; a month's series, other reads and the memory of an export, on a large store.
// Smaller:  npm run bench -- messaging --seconds=1 --messages=100000 --entities=1000 --export-rows=20000
// --seconds=0 leaves out publishing, --messages=0 the large store, and --export-rows=0 all on it but the series.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type BenchServer, startAppliance } from './appliance.js';
import { compareReads, fillStore, measureExport } from './messaging/large-store.js';
import { call, getAs, postAs, register } from './messaging/load.js';
import { comparePublishing } from './messaging/publishing.js';
import { measureSeries } from './messaging/series.js';
import { size } from './size.js';

const FEW_ENTITIES = 10;

async function withServer<Result>(dataDir: string, use: (server: BenchServer) => Promise<Result>): Promise<Result> {
  const server = await startAppliance(dataDir, '--threads', '1');
  return use(server).finally(() => server.stop());
}

async function runOnLargeStore(folder: string, messages: number, entities: number, exportRows: number): Promise<void> {
  const dataDir = join(folder, 'full');
  const { key, keys, own, other } = await withServer(dataDir, async (server) => {
    const { port, key } = server;
    const own = await call<{ id: string }>(port, getAs(key, '/api/account'));
    const other = await call<{ id: string; apiKey: string }>(port, postAs(key, '/api/accounts', { name: 'Export' }));
    await register({ port, key: other.apiKey }, FEW_ENTITIES);
    return { key, keys: await register(server, entities), own, other };
  });
  const { megabytes, month } = fillStore(dataDir, { [other.id]: exportRows, [own.id]: messages }, own.id);
  console.log(`\nThe full store: ${messages} messages of ${entities} entities, and ${exportRows} of another account;`);
  console.log(`${Math.round(megabytes)} MB. The empty one gets only what the measurement sends.`);
  await withServer(dataDir, async (restarted) => {
    const full = { server: { ...restarted, key }, keys };
    await measureSeries(full.server, dataDir, month);
    if (exportRows === 0) return;
    await withServer(join(folder, 'empty'), async (server) =>
      compareReads({ server, keys: await register(server, FEW_ENTITIES) }, full),
    );
    await measureExport(full, other.apiKey, exportRows);
  });
}

export async function run(): Promise<void> {
  const seconds = size('seconds', 2);
  const messages = size('messages', 10_000_000);
  const entities = 10 * Math.ceil(size('entities', 10_000) / 10);
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
  try {
    if (seconds > 0) await withServer(join(folder, 'publishing'), (server) => comparePublishing(server, seconds));
    if (messages > 0) await runOnLargeStore(folder, messages, entities, size('export-rows', 1_000_000));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
