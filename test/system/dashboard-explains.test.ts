// What the dashboard tells a user: what is off, what was checked, what changed, and lists in their order.
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { accessibilityFaults, BROWSERS, DESKTOP, handsOn, openIn, signIn, visit } from '../support/browser.js';
import { EICAR } from '../support/eicar.js';
import { testServer } from '../support/server.js';

const PHONE = { width: 420, height: 850 };

describe.each(BROWSERS)('%s', (browser) => {
  let server: Awaited<ReturnType<typeof testServer>>;
  let page: Page;
  let faults: string[];
  const { press, see, choose, fill, field } = handsOn(() => page);

  beforeAll(async () => {
    server = await testServer({ engines: ['signatures', 'sensitive-data'] });
    ({ page, faults } = await openIn(browser, server.url));
    await page.goto('/');
    await signIn(page, server.firstLogin!);
  }, 600_000);

  // With SALLYPORT_SCREENSHOTS set to a folder, each test also leaves pictures of its last page.
  afterEach(async ({ task }) => {
    expect(faults.splice(0)).toEqual([]);
    // Firefox cannot be told the colour scheme.
    if (browser === 'firefox') return;
    expect(await accessibilityFaults(page)).toEqual([]);
    for (const [colorScheme, size] of [
      ['dark', PHONE],
      ['light', DESKTOP],
    ] as const) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme });
      const folder = process.env.SALLYPORT_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${task.name.split(' ')[0]}-${colorScheme}.png`) });
      expect(await page.evaluate('document.documentElement.scrollWidth > innerWidth')).toBe(false);
    }
  });

  const defaultProfile = async () => `/api/profiles/${(await server.admin.get('/api/profiles')).body.profiles[0].id}`;
  const firstCell = (text: string) => page.locator('tbody tr:first-child td:first-child', { hasText: text }).waitFor();

  it('names each of several files beside its verdict, in sight', async () => {
    await visit(page, '/scan');
    const files = { 'notes.txt': Buffer.from('Notes'), 'tool.com': EICAR, 'plan.txt': Buffer.from('Plan') };
    await page
      .locator('input[type=file]')
      .setInputFiles(Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: 'text/plain' })));
    const resultOf = (name: string) => page.getByRole('listitem').filter({ has: page.getByRole('heading', { name }) });
    await resultOf('tool.com').getByText('Malicious').waitFor();
    await resultOf('plan.txt').getByText('Clean').waitFor();
    await expect
      .poll(async () => (await resultOf('notes.txt').boundingBox())!.y, { timeout: 30_000 })
      .toBeLessThan(DESKTOP.height - 40);
    await resultOf('notes.txt').getByRole('button', { name: 'Show result' }).click();
    await resultOf('notes.txt').getByText('Its text was not read').waitFor();
  });

  it('sends the context with a text', async () => {
    await visit(page, '/scan');
    await fill({ Payload: 'Hello', Context: 'User: say hello' });
    // Firefox does not tell a request's body.
    await page.evaluate(
      '{ const send = fetch; window.bodies = []; window.fetch = (url, init) => (bodies.push(init?.body), send(url, init)); } undefined',
    );
    await press('Scan payload');
    await see('Allow: let it in');
    expect(await page.evaluate('bodies.join()')).toContain('"context":"User: say hello"');
  });

  it('marks a finding as muted, at once and in later scans', async () => {
    await visit(page, '/scan');
    await choose('tool.com', EICAR);
    await press('Mute rule');
    await see('Muted since this scan');
    await choose('again.com', EICAR);
    await see('Muted: did not count');
    await see('1 muted finding did not count.');
    await see('Unmute rule');
  });

  it('sorts and searches a list over all its pages', async () => {
    await server.admin.create('/api/entities/bulk', { prefix: 'pump', count: 30 });
    await server.admin.create('/api/entities', { name: 'Älteste' });
    await visit(page, '/devices');
    await press('Name');
    await firstCell('Älteste');
    await press('Name');
    await firstCell('pump-30');
    await field('Search by name').fill('äLT');
    await firstCell('Älteste');
    await visit(page, '/engines?sort=-name');
    await field('Search').fill('SIGNATURES');
    await firstCell('signatures');
  });

  it('says what a rollback will undo', async () => {
    for (const marker of ['old', 'new']) {
      await server.admin.upload('/api/content', `rule a { strings: $a = "${marker} marker" condition: $a }`, {
        name: 'site.yar',
      });
    }
    await visit(page, '/engines?tab=content');
    await press('Roll back');
    expect(await page.getByRole('dialog').innerText()).toMatch(/Removes site\.yar.*Brings back site\.yar/s);
  });

  it('warns on the overview of each protection that is off', async () => {
    await server.admin.patch('/api/engines/signatures', { enabled: false });
    await server.admin.patch(await defaultProfile(), { disabledEngines: ['sensitive-data'], onIncomplete: 'allow' });
    await visit(page, '/');
    await see(/switched off:.*signatures/);
    await see('scans without sensitive-data, and lets in what could not be examined');
    expect(await page.getByText('Ready', { exact: true }).count()).toBe(0);
  });

  it('shows in the audit log who changed what, from what', async () => {
    await server.admin.patch(await defaultProfile(), { name: 'Gate', archivePasswords: ['open sesame'] });
    const key = await server.admin.create('/api/keys', { name: 'Kiosk' });
    await server.admin.patch(`/api/keys/${key.id}`, {
      profileId: (await server.admin.create('/api/profiles', { name: 'Strict' })).id,
    });
    await visit(page, '/audit');
    await see('Gate → Strict');
    await see('Role: scanner');
    const row = await page.getByRole('row', { name: /update profile Gate/ }).innerText();
    for (const words of ['Key: Operator', 'Name: Default → Gate', 'Archive passwords: changed (not shown)'])
      expect(row).toContain(words);
  });
});
