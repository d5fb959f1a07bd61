import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { createLogger } from '../../src/base/log.js';
import { VERSION } from '../../src/base/package.js';
import { ManifestSource } from '../../src/cluster/server/manifest-source.js';
import { ContentCache } from '../../src/cluster/worker/content-cache.js';
import { Follower } from '../../src/cluster/worker/follower.js';
import { sourceAt } from '../../src/engines/sources.js';
import { eventually } from '../support/client.js';
import { temporaryFolder } from '../support/temporary.js';

// Other tests are running the real build, so its replacement is played.
const disk = vi.hoisted(() => ({ build: '' }));
vi.mock('../../src/cluster/manifest/digests.js', async (original) => ({
  ...(await original<object>()),
  digestOfBuild: async () => disk.build,
}));
const upgrade = () => {
  disk.build = 'b'.repeat(64);
};

/** A server and a worker with one plugin, and pools that load nothing. */
async function site() {
  disk.build = 'a'.repeat(64);
  const log = createLogger('silent');
  const plugin = join(temporaryFolder({ 'own.mjs': '// an engine' }), 'own.mjs');
  const sources = [sourceAt(plugin)];
  const pool = { fingerprint: 'first', engines: [], plan: { sources, settings: {}, content: [] } };
  const server = new ManifestSource(pool as any, {}, log);
  await server.refresh();

  /** How a worker stands after `meanwhile` has happened between its comparing the files and loading them. */
  async function follow(meanwhile = () => {}) {
    const ready = async () => {
      meanwhile();
      return [];
    };
    const follower = new Follower({
      log,
      cache: new ContentCache(temporaryFolder()),
      installed: () => sources,
      createPool: () => ({ ready, close: async () => {} }) as any,
      idle: async () => {},
      onChange: () => {},
    });
    follower.follow({ version: VERSION, session: '', edition: server.current }, async function* ({ digest, size }) {
      yield await server.read(digest, 0, size);
    });
    await eventually(() => follower.standing.state !== 'loading');
    return follower.standing;
  }
  return { plugin, pool, server, follow };
}

it('has a worker refuse a manifest when its files were replaced after it compared them', async () => {
  const first = await site();
  expect(await first.follow()).toMatchObject({ state: 'ready' });
  expect(await first.follow(upgrade)).toEqual({ state: 'mismatched', reason: expect.stringMatching(/another build/) });
  const { follow, plugin } = await site();
  expect((await follow(() => appendFileSync(plugin, ', edited'))).reason).toMatch(/plugin own differ/);
});

it('names the build that the server has loaded, and not the one that it started with', async () => {
  const { pool, server, follow } = await site();
  upgrade();
  pool.fingerprint = 'reloaded';
  await server.refresh();
  expect(await follow()).toMatchObject({ state: 'ready' });
});
