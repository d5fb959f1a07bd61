import { join } from 'node:path';
import { TOTP } from 'otpauth';
import type { Page } from 'playwright-core';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { accessibilityFaults, handsOn, openBrowser, signIn, visit } from '../support/browser.js';
import { startOidcProvider } from '../support/oidc-provider.js';
import { testServer } from '../support/server.js';
import { newUser, PASSWORD } from '../support/sign-in.js';
import { startSlapd } from '../support/slapd.js';

let server: Awaited<ReturnType<typeof testServer>>;
let provider: Awaited<ReturnType<typeof startOidcProvider>>;
let page: Page;
let faults: string[];

beforeAll(async () => {
  server = await testServer({ settings: { outboundAllow: ['127.0.0.1/32'] } });
  provider = await startOidcProvider(server.admin);
  ({ page, faults } = await openBrowser(server.url, provider.issuer));
}, 600_000);

afterEach(async () => {
  await page.context().clearCookies();
  expect(faults.splice(0)).toEqual([]);
});

const { press, follow, field, see, fill, closed } = handsOn(() => page);

async function inspect(name: string) {
  expect(await accessibilityFaults(page)).toEqual([]);
  const folder = process.env.SALLYPORT_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `sign-in-${name}.png`) });
}

it('goes to an OpenID provider on another site, and comes back to the page that was asked for', async () => {
  provider.people.set('guest', {}).set('kim', { email: 'kim@example.test', groups: ['Staff'] });
  const signInAs = async (visitor: string) => {
    provider.state.visitor = visitor;
    await visit(page, '/history');
    await press('Sign in with Company');
    await follow('Continue');
  };
  await signInAs('guest');
  await see('You have not been given access');
  await inspect('refused');
  await page.context().clearCookies();
  await signInAs('kim');
  await see('kim@example.test');
  expect(page.url()).toBe(`${server.url}/history`);
  expect(await page.getByRole('button', { name: 'Change password' }).count()).toBe(0);
});

it('lets an admin add and test a directory, whose user then signs in', async () => {
  const { settings, plainUrl, addUser, addGroup } = await startSlapd();
  const group = await addGroup('Staff', [await addUser('lee')]);
  await page.goto('/users?tab=sign-in');
  await signIn(page, server.firstLogin!);
  await press('New provider');
  await field('Type').selectOption('ldap');
  await fill({
    Name: 'Directory',
    URL: settings.url,
    'Bind DN': settings.bindDn,
    'Bind password': settings.bindPassword,
    'User base DN': settings.baseDn,
    Group: group,
    'Certificate authority': settings.ca,
  });
  await inspect('form');
  await press('Create');
  await closed();
  await press('Edit Directory');
  await fill({ URL: plainUrl });
  await press('Save');
  await see('Must be typed again');
  await press('Cancel');
  await press('Test Directory');
  await fill({ 'User name': 'lee' });
  await press('Test');
  await see('lee would get the role viewer.');
  await inspect('test');
  await press('Close');
  await inspect('settings');

  await press('Sign out');
  await press('Sign in with Directory');
  await fill({ 'User name': 'EXAMPLE\\lee', Password: PASSWORD });
  await press('Sign in');
  await see('Default · viewer');
});

it('makes an open session enrol once the account requires it, and then asks for a code', async () => {
  const { login } = await newUser(await server.admin.newAccount());
  await page.goto('/users?tab=sign-in');
  await signIn(page, login);
  await field('Require two-factor sign-in of local users').check();
  await press('Save');
  await see('Test requires two-factor sign-in');
  await fill({ Password: PASSWORD });
  await press('Continue');
  await page.getByRole('img', { name: 'QR code' }).waitFor();
  await inspect('enrolment');
  await fill({ Code: new TOTP({ secret: await page.locator('pre').innerText() }).generate() });
  await press('Turn on');
  await see('Keep these recovery codes');
  const codes = (await page.locator('pre').innerText()).split('\n');
  await press('I have saved them');

  await press('Sign out');
  await fill({ Email: login.email, Password: PASSWORD });
  await press('Sign in');
  await fill({ Code: codes[0]! });
  await press('Sign in');
  await press('Two-factor sign-in');
  await see('Recovery codes left: 9.');
});

it('reloads a tab when another user signs in beside it', async () => {
  const [first, second] = [await newUser(server.admin), await newUser(await server.admin.newAccount())];
  await page.goto('/keys');
  await signIn(page, first.login);
  await press('New key');
  await fill({ Name: 'Meant for the first' });
  expect(await field('Lock to this profile').isChecked()).toBe(true);

  // The cookie changes without a word to this tab.
  await page.request.post('/api/session', { data: second.login });
  await Promise.all([page.waitForEvent('load'), press('Create')]);
  await see(second.login.email);
  expect((await second.send('GET', '/api/keys')).body.total).toBe(1);

  const other = await page.context().newPage();
  await other.goto('/');
  await other.getByRole('button', { name: 'Sign out' }).click();
  await Promise.all([page.waitForEvent('load'), signIn(other, first.login)]);
  await see(first.login.email);
  await other.close();
});

it("sets a key's profile back to the default", async () => {
  const { id: profileId } = await server.admin.create('/api/profiles', { name: 'Strict' });
  const { id } = await server.admin.create('/api/keys', { name: 'Gate', profileId });
  await page.goto('/keys');
  await signIn(page, server.firstLogin!);
  await press('Edit Gate');
  await field('Profile').selectOption({ label: 'The default' });
  await press('Save');
  await closed();
  const linked = (await server.admin.get(`/api/keys/${id}`)).body.profileId;
  expect((await server.admin.get(`/api/profiles/${linked}`)).body.isDefault).toBe(true);
});
