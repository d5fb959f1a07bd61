// Drawing, running and supplying workflows in a browser.
import type { Page } from 'playwright-core';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { accessibilityFaults, handsOn, openBrowser, signIn, visit } from '../support/browser.js';
import { testServer } from '../support/server.js';

let server: Awaited<ReturnType<typeof testServer>>;
let page: Page;
let faults: string[];

beforeAll(async () => {
  server = await testServer({ engines: [] });
  ({ page, faults } = await openBrowser(server.url));
  await page.goto('/');
  await signIn(page, server.firstLogin!);
}, 600_000);

afterEach(() => expect(faults.splice(0)).toEqual([]));

const { press, follow, field, see, fill, closed } = handsOn(() => page);
const node = (id: string) => page.locator(`.react-flow__node[data-id="${id}"]`);

async function addNode(type: string) {
  await press('Add node');
  await page.getByRole('dialog').getByText(type, { exact: true }).click();
}

it('draws a workflow, shows its errors in place, runs it, and shows each step on the graph', async () => {
  await visit(page, '/workflows');
  await press('New workflow');
  await fill({ Name: 'Heat check' });
  await press('Create');
  await node('start').click();
  await addNode('if');
  await fill({ Expression: 'input.celsius >' });
  await node('if1').getByText('1 problem').waitFor();
  await page.locator('textarea[aria-invalid=true]').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await fill({ Expression: 'input.celsius > 90' });
  await addNode('transform');
  await fill({ Expression: '"too hot by " & (input.celsius - 90)' });
  await node('if1').press('Enter');
  await addNode('delay');
  await fill({ Ms: '1' });

  await visit(page, page.url());
  await see('unsaved changes');
  await press('Run');
  await fill({ 'Input, as JSON': '{"celsius": 97}' });
  await press('Save and run');
  await node('transform1')
    .getByText(/Succeeded · \d/)
    .click();
  await see('"too hot by 7"');
  await node('delay1').getByText('Not run').waitFor();
  await follow('Overview');
  await see('Succeeded 1');
});

it("joins nodes by dragging, and edits a loop's body as a graph", async () => {
  const nodes = [{ id: 'list', type: 'transform', config: { expression: '[1, 2, 3]' } }];
  const { id } = await server.admin.create('/api/workflows', { name: 'Doubles', nodes });
  await visit(page, `/workflows/${id}`);
  await addNode('forEach');
  await fill({ Items: 'steps.list' });
  await node('list').locator('.source').dragTo(node('forEach1').locator('.target'));
  await press('Open the body (0 nodes)');
  await addNode('transform');
  await fill({ Expression: 'item * 2' });
  await press('Save');
  await see('Version 2');
  expect((await server.admin.post(`/api/workflows/${id}/run?wait=true`)).body.output).toEqual([2, 4, 6]);
});

it('makes a connection from a secret and a connector, and subscribes a workflow to verdicts', async () => {
  const create = async (tab: string, noun: string, enter: () => Promise<unknown>) => {
    await follow(tab);
    await press(`New ${noun}`);
    await enter();
    await press('Create');
    await closed();
  };
  const nodes = [{ id: 'note', type: 'transform', config: { expression: 'input' } }];
  await server.admin.create('/api/workflows', { name: 'On a block', nodes });
  await visit(page, '/resources');
  await create('Vault', 'secret', () => fill({ Name: 'desk-token', Value: 'value-for-the-test' }));
  await create('Connectors', 'connector', () => fill({ Name: 'Desk', 'Base URL': 'https://desk.example/api' }));
  await create('Connections', 'connection', async () => {
    await fill({ Name: 'Tickets' });
    await field('Connector').selectOption('Desk');
    await field('Token, from the vault').selectOption('desk-token');
  });
  await create('Subscriptions', 'subscription', async () => {
    await fill({ Name: 'Blocks' });
    await field('Workflow').selectOption('On a block');
    await field('Type').selectOption('Schedule');
    await fill({ Cron: '0 6 * * *' });
    await field('Type').selectOption('Scan');
    await field('Block').check();
  });
  expect((await server.admin.get('/api/connections')).body.connections[0].credentials).toEqual({
    token: { vault: 'desk-token' },
  });
  expect((await server.admin.get('/api/subscriptions')).body.subscriptions[0].event).toEqual({
    type: 'scan',
    actions: ['Block'],
  });

  await press('Edit Blocks');
  await field('Block').uncheck();
  await fill({ 'Keep retrying for (seconds)': '3600' });
  await press('Save');
  await closed();
  const [subscription] = (await server.admin.get('/api/subscriptions')).body.subscriptions;
  expect([subscription.event, subscription.retryForSeconds]).toEqual([{ type: 'scan' }, 3600]);
  await follow('On a block');
  await see('Retries in order');
  await follow('Manage subscriptions');
  await see('New subscription');
});

it("shows a failure past the first thousand steps with its input, an alert's details, and retries failed runs", async () => {
  const body = [{ id: 'check', type: 'transform', config: { expression: 'item = 1100 ? $error("no") : item' } }];
  const nodes = [
    { id: 'tell', type: 'alert', config: { message: 'Began', details: 'In plain words' } },
    { id: 'each', type: 'forEach', config: { items: '[1..1200]', maxItems: 2000, nodes: body } },
  ];
  const { id } = await server.admin.create('/api/workflows', {
    name: 'Long',
    nodes,
    edges: [{ from: 'tell', to: 'each' }],
  });
  await visit(page, `/runs/${(await server.admin.post(`/api/workflows/${id}/run?wait=true`)).body.runId}`);
  await node('each').click();
  await press('Open the body');
  await node('check').getByText('Failed · 1 of 1,100 times').click();
  await see('"item": 1100');
  expect(await accessibilityFaults(page)).toEqual([]);
  await visit(page, '/alerts');
  await see('In plain words');
  await visit(page, `/runs?workflowId=${id}`);
  await press('Retry failed runs');
  await page.getByRole('dialog').getByRole('button', { name: 'Retry' }).click();
  await see('1 run queued again');
});

it("shows a function's syntax error as it is typed", async () => {
  await visit(page, '/resources?tab=functions');
  await press('New function');
  const error = page.getByRole('dialog').getByRole('alert');
  await fill({ Python: 'x = 1\ndef (' });
  expect(await error.innerText()).toMatch(/^SyntaxError.*line 2/);
  await fill({ Python: 'steps["earlier"]' });
  await error.waitFor({ state: 'detached' });
});
