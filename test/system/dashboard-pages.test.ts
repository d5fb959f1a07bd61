// Every page of a site in use. With SALLYPORT_SCREENSHOTS set to a folder, it also saves a picture of each.
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { accessibilityFaults, DESKTOP, openBrowser, signIn, TABLET, visit } from '../support/browser.js';
import { fillSampleSite } from '../support/sample-site.js';
import { testServer } from '../support/server.js';

it('shows every page without an error, an accessibility fault, a foreign request or sideways scrolling', async () => {
  const server = await testServer({ engines: 'all' });
  const ids = await fillSampleSite(server);
  const { page, faults } = await openBrowser(server.url);
  await page.goto('/');
  await signIn(page, server.firstLogin!);
  const linksIn = async (name: string) => {
    const links = await page.getByRole('navigation', { name }).getByRole('link').all();
    return (await Promise.all(links.map((link) => link.getAttribute('href')))) as string[];
  };

  const paths = [
    ...(await linksIn('Main')),
    `/history/${ids.fileScanId}`,
    `/history/${ids.payloadScanId}`,
    `/profiles/${ids.profileId}`,
    `/devices/${ids.deviceId}`,
    `/workflows/${ids.workflowId}`,
    `/runs/${ids.runId}`,
  ];
  // The loop also reaches the tabs that it adds.
  for (const [index, path] of paths.entries()) {
    await visit(page, path);
    if (!path.includes('?')) paths.push(...(await linksIn('Sections')).slice(1));
    const found = [...(await page.getByRole('alert').allInnerTexts()), ...(await accessibilityFaults(page))];
    for (const [name, size, colorScheme] of [
      ['tablet', TABLET, 'dark'],
      ['desktop', DESKTOP, 'light'],
    ] as const) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme });
      if (await page.evaluate('document.documentElement.scrollWidth > innerWidth')) found.push(`too wide on a ${name}`);
      const folder = process.env.SALLYPORT_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name}-${String(index).padStart(2, '0')}.png`) });
    }
    faults.push(...found.map((fault) => `${path}: ${fault}`));
  }
  expect(paths.length).toBeGreaterThan(25);
  expect(faults).toEqual([]);
}, 1_800_000);
