import { expect, it } from 'vitest';
import { DAY_MS } from '../../src/base/units.js';
import { ContentCatalogue } from '../../src/content/content-catalogue.js';
import { latestUpdates } from '../../src/content/freshness.js';
import { rule } from '../support/content.js';
import { testServer } from '../support/server.js';

type Server = Awaited<ReturnType<typeof testServer>>;

async function alertsAfter(days: number, { advance, appliance, admin }: Server) {
  advance(days * DAY_MS);
  await appliance.staleContent.run();
  return (await admin.get('/api/alerts?type=content_stale')).body.alerts;
}

it('raises one alert for each kind that is stale, and clears it when that is over', async () => {
  const server = await testServer();
  const { admin, dataDir } = server;
  await admin.upload('/api/content', rule('site'), { name: 'site.yar' });
  await admin.upload('/api/content', `${'ab'.repeat(32)}\n`, { name: 'hashes.txt' });
  const tenant = await admin.newAccount();
  expect(await alertsAfter(6.9, server)).toEqual([]);
  expect(await alertsAfter(0.2, server)).toMatchObject([{ count: 1, details: { kind: 'threat-feed', maxAgeDays: 7 } }]);
  const [rules, feed] = await alertsAfter(23, server);
  expect([rules.details.kind, feed.count]).toEqual(['yara-rules', 1]);
  expect((await tenant.get('/api/alerts')).body.alerts).toEqual([]);

  // Neither comes back, whether it was acknowledged or deleted, after a restart either.
  await admin.post(`/api/alerts/${rules.id}/acknowledge`);
  await admin.delete(`/api/alerts/${feed.id}`);
  await server.stop();
  const later = await testServer({ dataDir, startsLaterMs: 40 * DAY_MS });
  expect(await alertsAfter(0, later)).toMatchObject([{ id: rules.id, count: 1, clearedAt: null }]);

  // An import is dated by the real clock.
  expect(await alertsAfter(-40, later)).toMatchObject([{ id: rules.id, clearedAt: expect.any(String) }]);
  expect(await alertsAfter(8, later)).toHaveLength(2);
  const { content } = (await later.admin.get('/api/content')).body;
  await later.admin.delete(`/api/content/${content.find(({ kind }: any) => kind === 'threat-feed').id}`);
  expect((await alertsAfter(0, later)).filter(({ clearedAt }: any) => !clearedAt)).toEqual([]);
});

it('takes an import of the same files for no update, under whatever name', async () => {
  const { admin, dataDir } = await testServer();
  const importing = async (content: string, name: string) => {
    expect((await admin.upload('/api/content', content, { name })).status).toBeLessThan(300);
    return latestUpdates(new ContentCatalogue(dataDir).current().sets).get('threat-feed')!;
  };
  const feed = `${'ab'.repeat(32)}\n`.repeat(2000);
  const first = await importing(feed, 'hashes.txt');
  expect([await importing(feed, 'hashes.txt'), await importing(feed, 'tuesday.txt')]).toEqual([first, first]);
  expect(await importing(`${feed}${'cd'.repeat(32)}\n`, 'hashes.txt')).toBeGreaterThan(first);
});

it.each([
  [0, 0],
  [2, 1],
  [90, 0],
])('with contentMaxAgeDays %i raises %i after 40 days', async (contentMaxAgeDays, count) => {
  const server = await testServer({ settings: { contentMaxAgeDays } });
  await server.admin.upload('/api/content', rule('site'), { name: 'site.yar' });
  expect(await alertsAfter(40, server)).toHaveLength(count);
});
