import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { chromium, firefox, type Page } from 'playwright-core';
import { atEnd } from './temporary.js';

/** Only catches a hang. */
const PATIENCE_MS = 120_000;
const QUIET_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
const AXE_SOURCE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

export const DESKTOP = { width: 1360, height: 850 };
export const TABLET = { width: 768, height: 1024 };

export const BROWSERS = ['chromium', 'firefox'] as const;

function pathOf(program: string) {
  const found = process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
  if (!found) throw new Error(`${program} is not on PATH.`);
  return found;
}

/** The system's own Firefox, over WebDriver BiDi. With no name lookups, it cannot call home. */
async function launchFirefox() {
  const browser = await firefox.launch({
    channel: 'moz-firefox',
    executablePath: pathOf('firefox-esr'),
    firefoxUserPrefs: { 'network.dns.disabled': true, 'ui.prefersReducedMotion': 1 },
  });
  // Playwright sets the colour scheme of every new context, with a command that Firefox ESR does not have yet.
  const session = (browser as any)._connection.toImpl(browser)._browserSession;
  const send = session.send.bind(session);
  session.send = async (method: string, ...rest: unknown[]) =>
    method === 'emulation.setMediaFeaturesOverride' ? {} : send(method, ...rest);
  return browser;
}

export const openBrowser = (origin: string, ...otherOrigins: string[]) => openIn('chromium', origin, ...otherOrigins);

/**
 * A page on `origin`. `faults` gathers requests that would leave it, policy violations and uncaught errors.
 * `questions.asked` gathers what `confirm` has asked, which gets `questions.answer`.
 */
export async function openIn(name: (typeof BROWSERS)[number], origin: string, ...otherOrigins: string[]) {
  const browser = await (name === 'firefox'
    ? launchFirefox()
    : chromium.launch({ executablePath: pathOf('chromium'), args: QUIET_FLAGS }));
  atEnd(() => browser.close());
  const context = await browser.newContext({
    baseURL: origin,
    viewport: DESKTOP,
    locale: 'en-US',
    reducedMotion: 'reduce',
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  await context.route(
    (url) => ![origin, ...otherOrigins].includes(url.origin),
    (route) => {
      faults.push(`request to ${route.request().url()}`);
      return route.abort();
    },
  );
  await context.exposeFunction('reportViolation', (text: string) => faults.push(`policy violation: ${text}`));
  await context.addInitScript(
    "addEventListener('securitypolicyviolation', (event) => reportViolation([event.violatedDirective, event.blockedURI].join(' ')))",
  );
  // Over BiDi, `fill` assigns the value in the page, and React takes what it has seen assigned for no change.
  if (name === 'firefox')
    await context.addInitScript(
      "addEventListener('input', ({ isTrusted, target }) => isTrusted || target._valueTracker?.setValue(NaN), true)",
    );
  const questions = { asked: [] as string[], answer: true };
  context.on('page', (opened) => {
    opened.on('pageerror', (error) => faults.push(`uncaught: ${error.message}`));
    opened.on('dialog', (dialog) => {
      if (dialog.type() === 'confirm') questions.asked.push(dialog.message());
      else if (dialog.type() !== 'beforeunload') faults.push(`a script ran: ${dialog.message()}`);
      return dialog.type() === 'confirm' && !questions.answer ? dialog.dismiss() : dialog.accept();
    });
  });
  return { page: await context.newPage(), faults, questions };
}

export async function signIn(page: Page, { email, password }: { email: string; password: string }) {
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
}

/** What a user does, by the words on the screen. Of two matches the last wins, which is the one in an open dialog. */
export function handsOn(page: () => Page) {
  const field = (label: string) => page().getByLabel(label, { exact: true }).last();
  return {
    field,
    press: (name: string) => page().getByRole('button', { name, exact: true }).last().click(),
    /** A dialog closes only once the server has accepted its form. */
    closed: () => page().getByRole('dialog').waitFor({ state: 'detached' }),
    follow: (name: string) => page().getByRole('link', { name, exact: true }).last().click(),
    see: (text: string | RegExp) => page().getByText(text).filter({ visible: true }).first().waitFor(),
    choose: (name: string, buffer: Buffer) =>
      page().locator('input[type=file]').setInputFiles({ name, buffer, mimeType: 'application/octet-stream' }),
    async fill(values: Record<string, string>) {
      for (const [label, value] of Object.entries(values)) {
        // Over BiDi, `fill` adds to a number that is there.
        if ((await field(label).getAttribute('type')) === 'number') await field(label).clear();
        await field(label).fill(value);
      }
    },
  };
}

/** Resolves once nothing on the page is loading. */
export async function visit(page: Page, path: string) {
  await page.goto(path);
  await page.locator('body:has(h1):not(:has(.loading))').waitFor();
}

/** What axe finds on the page as it is, in both themes. Chromium only. */
export async function accessibilityFaults(page: Page) {
  await page.evaluate(`window.axe || (() => { ${AXE_SOURCE}\n })(); undefined`);
  const faults: string[] = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<any>("axe.run({ preload: false, resultTypes: ['violations'] })");
    for (const { id, nodes } of violations)
      faults.push(`${colorScheme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  }
  return faults;
}
