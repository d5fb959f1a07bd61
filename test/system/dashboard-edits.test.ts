// No edit is lost, and nothing is done twice, in either browser.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from 'playwright-core';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { accessibilityFaults, BROWSERS, handsOn, openIn, signIn, visit } from '../support/browser.js';
import { type Client, eventually } from '../support/client.js';
import { newDevice } from '../support/fleet.js';
import { testServer } from '../support/server.js';
import { atEnd } from '../support/temporary.js';

describe.each(BROWSERS)('%s', (browser) => {
  let server: Awaited<ReturnType<typeof testServer>>;
  let admin: Client;
  let page: Page;
  let faults: string[];
  let questions: { asked: string[]; answer: boolean };

  beforeAll(async () => {
    server = await testServer({
      engines: ['threat-feeds', 'code-extraction'],
      settings: { outboundAllow: ['127.0.0.1/32'] },
    });
    admin = server.admin;
    ({ page, faults, questions } = await openIn(browser, server.url));
    await page.goto('/');
    await signIn(page, server.firstLogin!);
  }, 600_000);

  afterEach(() => {
    questions.answer = true;
    expect([faults.splice(0), questions.asked.splice(0)]).toEqual([[], []]);
  });

  const { press, follow, field, see, fill, closed, choose } = handsOn(() => page);
  const node = (id: string) => page.locator(`.react-flow__node[data-id="${id}"]`);
  const read = async (path: string) => (await admin.get(path)).body;
  const make = async (collection: string, body: object) =>
    `/api/${collection}/${(await admin.create(`/api/${collection}`, body)).id}`;
  const open = (path: string, query = '') =>
    visit(page, path.replace('/api', '').replace('entities', 'devices') + query);
  const shows = (label: string, value: string) => eventually(async () => (await field(label).inputValue()) === value);
  const problemAt = (label: string) => field(label).locator('..').locator('.field-error').textContent();
  /** As when the user comes back to the tab. */
  const refresh = () => page.evaluate("document.dispatchEvent(new Event('visibilitychange', { bubbles: true }))");

  const checkAccessibility = async () => browser === 'chromium' && faults.push(...(await accessibilityFaults(page)));

  async function isAsked(leave: () => Promise<unknown>, answer = false) {
    questions.answer = answer;
    await leave();
    await eventually(() => questions.asked.pop());
  }

  /** Keeps the page's next PATCH back until the function that it returns is called. */
  async function slowSave() {
    await page.evaluate(`{
      const usual = fetch;
      const released = new Promise((resolve) => { window.release = resolve; });
      window.fetch = async (path, options) => (options.method === 'PATCH' && (await released), usual(path, options));
    }`);
    return () => page.evaluate('release()');
  }

  function newWorkflow(name: string) {
    const nodes = [
      { id: 'first', type: 'transform', config: { expression: '1' } },
      { id: 'tell', type: 'alert', config: { message: 'Hello' } },
    ];
    return make('workflows', { name, nodes, edges: [{ from: 'first', to: 'tell' }] });
  }

  it('tells the second editor of a device, keeps their work, and saves it beside the first edit', async () => {
    const path = await make('entities', { name: 'pump', offlineAfterSeconds: 60 });
    await visit(page, '/devices');
    await press('Edit pump');
    await fill({ Tags: 'mine', 'Offline after (seconds)': '0' });
    await press('Save');
    expect(await problemAt('Offline after (seconds)')).toBe('Must be at least 1');
    await fill({ 'Offline after (seconds)': '' });
    await admin.patch(path, { tags: ['theirs'], metadata: { serial: 7 } });
    await press('Save');
    await see('Tags is now “theirs”. Saving yours replaces it.');
    await checkAccessibility();
    expect([await field('Tags').inputValue(), (await read(path)).tags]).toEqual(['mine', ['theirs']]);
    await press('Save mine');
    await closed();
    expect(await read(path)).toMatchObject({ tags: ['mine'], metadata: { serial: 7 }, offlineAfterSeconds: null });
  });

  it('replaces the state of a device that goes on writing it', async () => {
    const device = await newDevice(admin, 'gauge');
    const report = (level: number) => device.batch([{ msg_type: 'state_new', data: { level } }]);
    await open(`/api/entities/${device.entity.id}`);
    await press('Replace the state');
    await fill({ 'State, as JSON': '{"level": 0}' });
    await report(1);
    await press('Save');
    await see('is now “{"level":1}”');
    await report(2);
    await press('Save mine');
    await closed();
    expect(await read(`/api/entities/${device.entity.id}/status-table`)).toEqual({ statusTable: { level: 0 } });
  });

  it('keeps a dialog whose row leaves the list, and asks before it closes on an edit', async () => {
    const device = await newDevice(admin, 'valve');
    await visit(page, '/devices?status=offline');
    await press('Edit valve');
    await fill({ Tags: 'kept' });
    await device.batch([{ msg_type: 'publish', data: {} }]);
    await Promise.all([page.waitForResponse(/entities\?status/), refresh()]);
    for (const _ of [1, 2, 3]) await isAsked(() => page.keyboard.press('Escape'));
    await isAsked(() => press('Cancel'));
    await isAsked(() => press('Close'));
    await press('Save');
    await closed();
    await page.getByRole('link', { name: 'valve' }).waitFor({ state: 'detached' });
    expect((await read(`/api/entities/${device.entity.id}`)).tags).toEqual(['kept']);
  });

  it('asks before a changed tab is left, and keeps what is typed during a save', async () => {
    const path = await make('profiles', { name: 'Mail' });
    await open(path, '?tab=webhook');
    await follow('Policy');
    await fill({ 'Allowed types': 'pdf', 'Payment limit': '-1' });
    await isAsked(() => follow('Engines'));
    await isAsked(() => follow('Overview'));
    await isAsked(() => page.evaluate('history.back()'));
    await isAsked(() => press('Sign out'));
    expect(await page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")).toBe(false);
    await press('Save');
    expect(await problemAt('Payment limit')).toBe('Must be at least 0');

    await fill({ 'Payment limit': '5' });
    const release = await slowSave();
    await press('Save');
    await fill({ 'Denied types': 'exe' });
    await release();
    await see('Profile saved');
    expect(await read(path)).toMatchObject({ allowedTypes: ['pdf'], deniedTypes: [] });
    await fill({ 'Payment limit': '' });
    await press('Save');
    await eventually(async () => (await read(path)).deniedTypes.length === 1);
    expect((await read(path)).agentPolicy).toEqual({});

    await fill({ Name: 'Mine' });
    await admin.patch(path, { name: 'Theirs' });
    await press('Save');
    await press('Discard mine');
    await shows('Name', 'Theirs');
    await follow('Engines');
    await see('Disabled engines');
  });

  it('goes on with an edit after the session has ended', async () => {
    await visit(page, '/workflows');
    await press('New workflow');
    await fill({ Name: 'Half done' });
    await page.context().clearCookies();
    await press('Create');
    await see('Your session has ended');
    await checkAccessibility();
    await fill({ Email: server.firstLogin!.email, Password: server.firstLogin!.password });
    await press('Sign in');
    await page.getByText('Your session has ended').waitFor({ state: 'detached' });
    await press('Create');
    await page.getByRole('heading', { name: 'Half done' }).waitFor();
  });

  it('keeps what is typed into a workflow during a save, and settles a conflict', async () => {
    const path = await newWorkflow('Shared');
    await open(path);
    await node('first').click();
    await fill({ Expression: '2' });
    const release = await slowSave();
    await press('Save');
    await fill({ Expression: '3' });
    await release();
    await see('Version 2 · unsaved changes');
    await admin.patch(path, { description: 'Theirs' });
    await press('Save');
    await see('Description is now “Theirs”. Saving yours keeps it.');
    await checkAccessibility();
    expect((await read(path)).nodes[0].config.expression).toBe('2');
    await press('Save mine');
    await see('Version 3 · Its runs');
    expect(await read(path)).toMatchObject({ description: 'Theirs', nodes: [{ config: { expression: '3' } }, {}] });
  });

  it('refuses invalid JSON at its field, and undoes and redoes', async () => {
    const path = await newWorkflow('Undone');
    await open(path);
    await node('tell').click();
    await fill({ Message: 'Changed', Details: '{' });
    await press('Save');
    await see('Nothing was saved. Correct Details first.');
    expect(await problemAt('Details')).toMatch(/^This is not valid JSON/);
    await isAsked(() => press('Workflow settings'));
    await fill({ Details: '' });
    await press('Undo');
    await shows('Message', 'Hello');
    await press('Redo');
    await shows('Message', 'Changed');

    await press('Remove the node');
    await node('tell').waitFor({ state: 'detached' });
    await page.keyboard.press('Control+z');
    await node('tell').waitFor();
    await press('Save');
    await see('Version 2');
    expect(await read(path)).toMatchObject({
      nodes: [{}, { config: { message: 'Changed' } }],
      edges: [{ to: 'tell' }],
    });
  });

  it('holds on to new keys through Enter and Escape', async () => {
    await visit(page, '/devices');
    await press('Register many');
    await fill({ 'Name prefix': 'meter', 'How many': '2' });
    await page.getByRole('button', { name: 'Register', exact: true }).dblclick();
    await see('2 devices registered');
    for (const _ of [1, 2, 3]) await page.keyboard.press('Escape');
    // Playwright reports no such download from Firefox. There it shows in Done, which then asks nothing.
    await Promise.all([browser === 'chromium' && page.waitForEvent('download'), page.keyboard.press('Enter')]);
    await press('Done');
    await closed();
    expect(questions.asked).toEqual([]);

    await press('New device');
    await fill({ Name: 'single' });
    await press('Create');
    await see('Copy the key now');
    await page.keyboard.press('Escape');
    await isAsked(() => press('Done'));
    await isAsked(() => press('Done'), true);
    await closed();
  });

  it('sends once for a double click or Enter, and starts the form over', async () => {
    const device = await newDevice(admin, 'siren');
    await open(`/api/entities/${device.entity.id}`);
    await fill({ 'Data, as JSON': '{"n": 1}' });
    await page.getByRole('button', { name: 'Send', exact: true }).dblclick();
    await shows('Data, as JSON', '');
    await fill({ 'Data, as JSON': '{"n": 2}', 'Expires after (seconds)': '600' });
    await page.keyboard.press('Enter');
    await page.keyboard.press('Enter');
    await shows('Data, as JSON', '');
    expect((await device.check()).map(({ data }: any) => data.n)).toEqual([1, 2]);
  });

  it('shows a problem at its field, also when the field is sent inside an object', async () => {
    await open(await make('entities', { name: 'horn' }));
    await fill({ 'Data, as JSON': '{}', 'Expires after (seconds)': '-1' });
    await press('Send');
    expect(await problemAt('Expires after (seconds)')).toBe('Must be more than 0');
  });

  it("saves a profile's lists, whether typed with commas or semicolons", async () => {
    const path = await make('profiles', { name: 'Listed' });
    await open(path);
    await fill({ 'Denied types': 'exe, macros', 'Denied tools': 'shell; drop_table' });
    await field('Keep stopped uploads in the quarantine').check();
    await press('Save');
    await see('Profile saved');
    expect(await read(path)).toMatchObject({
      deniedTypes: ['exe', 'macros'],
      quarantineUploads: true,
      agentPolicy: { deniedTools: ['shell', 'drop_table'] },
    });
  });

  it("goes back to the operator's list when a profile's is emptied", async () => {
    const engineOptions = { 'code-extraction': { trustedHosts: ['a.example'] } };
    const path = await make('profiles', { name: 'Emptied', engineOptions });
    await open(path, '?tab=engines');
    await fill({ 'Trusted hosts': '' });
    await press('Save');
    await see('Profile saved');
    expect((await read(path)).engineOptions['code-extraction']?.trustedHosts).toBeUndefined();
  });

  it('takes only one upload as known good', async () => {
    await visit(page, '/engines?tab=content');
    await field('These are hashes of known good files').check();
    await choose('good.txt', Buffer.from(`${'a1'.repeat(32)}\n`));
    await see('imported as allow-list');
    expect(await field('These are hashes of known good files').isChecked()).toBe(false);
  });

  it('tests the webhook that the form shows, without the saved credential', async () => {
    const received: unknown[] = [];
    const receiver = createServer(({ url, headers }, response) => {
      received.push([url, headers.authorization]);
      response.end();
    });
    await new Promise<void>((resolve) => receiver.listen(0, '127.0.0.1', resolve));
    atEnd(() => receiver.close());
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
    const path = await make('profiles', { name: 'Hooked', webhook: { url: `${url}/old`, credential: 'saved' } });
    await open(path, '?tab=webhook');
    const saved = await read(path);
    await fill({ URL: `${url}/new` });
    await press('Send a test');
    expect(await problemAt('Credential')).toMatch(/^For another address/);
    await fill({ Credential: 'typed' });
    await press('Send a test');
    await see('The test was delivered');
    expect([received, await read(path)]).toEqual([[['/new', 'Bearer typed']], saved]);
    await press('Save');
    await shows('Credential', '');
  });
});
