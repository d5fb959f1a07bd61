// Sending to a fleet in the browser. With SALLYPORT_SCREENSHOTS set to a folder, it also saves pictures.
import { join } from 'node:path';
import { afterEach, expect, it } from 'vitest';
import { accessibilityFaults, handsOn, openBrowser, signIn, visit } from '../support/browser.js';
import { eventually } from '../support/client.js';
import { fetchAs, newDevice, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const { admin } = server;
const [a, b] = [await newDevice(admin, 'pump-a'), await newDevice(admin, 'pump-b')];
await admin.create('/api/fanouts', { name: 'Pumps', tags: ['pumps'], entities: ['pump-a', 'pump-b'] });
const { page, faults } = await openBrowser(server.url);
await page.goto('/');
await signIn(page, server.firstLogin!);
const { press, fill, see, field, follow, choose } = handsOn(() => page);
const seeRow = (name: RegExp) => page.getByRole('row', { name }).waitFor();

async function inspect(name: string) {
  expect(await accessibilityFaults(page)).toEqual([]);
  const folder = process.env.SALLYPORT_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}

afterEach(() => expect(faults.splice(0)).toEqual([]));

it("shows a tag's reach before sending, and each answer afterwards", async () => {
  await visit(page, '/messages');
  await press('Publish');
  await fill({ 'Data, as JSON': '{"command": "stop"}', Tags: 'pump' });
  await see('No fan-out has these tags.');
  await fill({ Tags: 'pumps' });
  await see('These tags reach 2 devices: Pumps (2).');
  await inspect('publish');
  await press('Send');
  await seeRow(/pump-b Queued/);
  const [{ id }] = await a.check();
  await a.message({ msg_type: 'client_cmd_resp', data: { rpm: 0 }, context: { reply_to: id } });
  await seeRow(/pump-a Answered .*"rpm":0/);
  await inspect('deliveries');
  await follow('pump-a');
  await seeRow(/"stop".* Answered .*"rpm":0/);
  await inspect('commands');
});

it("sends a file to a fan-out, and shows each device's progress", async () => {
  await visit(page, '/transfers');
  await press('Send a file');
  await choose('firmware.txt', Buffer.alloc(1000, 'a'));
  await field('Fan-out').selectOption('Pumps');
  await press('Send');
  const { id } = await eventually(async () => (await a.get('/api/entities/files')).body.files[0]);
  await a.get(`/api/entities/files/download/${id}`);
  await (await fetchAs(b, `/api/entities/files/download/${id}`, { headers: { range: 'bytes=0-399' } })).text();
  await seeRow(/pump-a Delivered/);
  await seeRow(/pump-b Downloading .*400 B/);
  await inspect('transfer');
});

it('acknowledges only the alerts that the filter shows', async () => {
  await admin.create('/api/services', { name: 's', actions: [{ name: 'n', requiredFields: ['x'] }] });
  await admin.patch(`/api/entities/${a.entity.id}`, { service: 's' });
  await a.message(publish({}));
  // With the clock stopped, the pause after typing never ends.
  await page.clock.install();
  for (const [type, search, acknowledged] of [
    ['file_held', '', 0],
    ['validation_failed', 'no such words', 0],
    ['validation_failed', '', 1],
  ] as const) {
    await page.clock.resume();
    await visit(page, `/alerts?type=${type}`);
    await page.clock.pauseAt(Number(await page.evaluate('Date.now()')) + 60_000);
    await page.getByRole('searchbox').fill(search);
    const answer = page.waitForResponse(/alerts\/acknowledge/);
    await press('Acknowledge all');
    expect(await (await answer).json()).toEqual({ acknowledged });
  }
});
