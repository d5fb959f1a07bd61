// With SALLYPORT_SCREENSHOTS set to a folder, it also saves pictures.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MINUTE_MS } from '../../src/base/units.js';
import { accessibilityFaults, DESKTOP, handsOn, openBrowser, signIn, TABLET, visit } from '../support/browser.js';
import { newDevice, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';
import { times } from '../support/workflows.js';

it('charts, compares, zooms and exports readings, and shows an alarm come and go', async () => {
  const { admin, url, firstLogin } = await testServer({ engines: [] });
  const [pump, twin] = [await newDevice(admin, 'pump-1', { tags: ['pumps'] }), await newDevice(admin, '<b>pump-2')];
  for (const [offset, device] of [pump, twin].entries()) {
    const readings = times(1000, (n) => {
      const temp = Math.round(600 + 100 * offset + 90 * Math.sin(n / 70 + offset) + ((n * 37) % 23)) / 10;
      const timestamp = new Date(Date.now() - (1300 - n - (n > 600 ? 290 : 0)) * MINUTE_MS).toISOString();
      return publish({ motor: { temp }, running: n % 300 < 200, rpm: 1450 }, { timestamp });
    });
    await device.batch(readings);
  }
  const { page, faults } = await openBrowser(url);
  const { field, fill, press, closed, follow, see } = handsOn(() => page);
  const inspect = async (name: string) => {
    faults.push(...(await accessibilityFaults(page)));
    for (const colorScheme of process.env.SALLYPORT_SCREENSHOTS ? (['dark', 'light'] as const) : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(process.env.SALLYPORT_SCREENSHOTS!, `${name}-${colorScheme}.png`) });
    }
  };
  await page.goto('/alarms?tab=rules');
  await signIn(page, firstLogin!);
  await press('New alarm rule');
  await fill({ Name: 'Too hot', 'Or a tag': 'pumps', Field: 'motor.temp', Threshold: '80', Hysteresis: '5' });
  await inspect('rule');
  await press('Create');
  await closed();
  await see('motor.temp is above 80');

  await visit(page, `/devices/${pump.entity.id}`);
  await field('Compare with').selectOption({ label: '<b>pump-2' });
  await page.getByRole('listitem').filter({ hasText: '<b>pump-2' }).first().waitFor();
  await pump.message(publish({ motor: { temp: 91.5 } }));
  await see('pump-1 91.5');
  await see('Too hot: motor.temp of pump-1 is 91.5, above 80.');
  await inspect('device');
  await page.setViewportSize(TABLET);
  expect(await page.evaluate('document.documentElement.scrollWidth > innerWidth')).toBe(false);
  await page.setViewportSize(DESKTOP);

  const exported = async () => {
    const [download] = await Promise.all([page.waitForEvent('download'), press('Download CSV')]);
    const rows = readFileSync(await download.path(), 'utf8')
      .trim()
      .split('\r\n')
      .slice(1);
    return rows.map((row) => row.split(','));
  };
  await field('rpm').click();
  await field('running').click();
  const readingsIn = (rows: string[][]) => rows.reduce((sum, row) => sum + Number(row.at(-1)), 0);
  expect(readingsIn(await exported())).toBe(2001);
  await expect.poll(() => page.locator('.time-chart').count()).toBe(1);
  const { x, y, width } = (await page.locator('.time-chart .plot').boundingBox())!;
  await page.mouse.move(x + width / 4, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + width / 3, y + 50, { steps: 3 });
  await page.mouse.up();
  await see('Back to live');
  // A twelfth of a day, of two devices.
  expect(Math.abs(readingsIn(await exported()) - 240)).toBeLessThan(10);
  await page.mouse.move(x + width / 2, y + 50);
  await inspect('zoomed');

  await pump.message(publish({ motor: { temp: 75 } }));
  await follow('Alarms');
  await see('Recovered');
  await inspect('alarms');
  expect(faults).toEqual([]);
}, 600_000);
