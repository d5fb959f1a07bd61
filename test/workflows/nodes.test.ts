import { describe, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { EICAR } from '../support/eicar.js';
import { receiver } from '../support/receiver.js';
import { MAIL_LOGIN, mailServer } from '../support/smtp.js';
import {
  alertsOf,
  chain,
  connect,
  define,
  device,
  endedRuns,
  importExample,
  node,
  request,
  run,
  workflowServer,
} from '../support/workflows.js';

const { admin } = await workflowServer({ engines: ['signatures'] });
const one = (type: string, config: object, input?: unknown, rest?: object) =>
  run(admin, chain(node('n', type, config, rest)), input);

describe('http.request', () => {
  it('sends values as data, and parses the answer', async () => {
    const target = await receiver((response) =>
      response.writeHead(201, { 'content-type': 'application/json' }).end('{"id": 1234567890123456789}'),
    );
    const config = {
      url: `${target.url}/things/{{ input.name }}`,
      query: { q: '{{ input.name }}', n: 1 },
      headers: { 'X-Size': '{{ input.size }}' },
      body: { size: '{{ input.size }}' },
    };
    const { output } = await one('http.request', config, { name: 'a/b?c=d&é', size: 3 });
    expect(output).toMatchObject({ status: 201, encoding: 'json', body: { id: '1234567890123456789' } });
    expect(target.received).toMatchObject([
      {
        method: 'POST',
        path: '/things/a%2Fb%3Fc%3Dd%26%C3%A9?q=a%2Fb%3Fc%3Dd%26%C3%A9&n=1',
        headers: { 'x-size': '3', 'content-type': 'application/json' },
      },
    ]);
    expect(String(target.received[0]!.body)).toBe('{"size":3}');
    expect((await one('http.request', config, { name: 'a', size: '1\r\nX-More: 2' })).error).toContain('one line');
    expect((await one('http.request', config, { name: '..', size: 1 })).error).toContain('may not be ".."');
    expect(target.received).toHaveLength(1);
  });

  it('gives text, base64 or a failing status, and refuses more than 10 MB', async () => {
    const target = await receiver((response, { path }) => {
      if (path === '/latin') response.writeHead(404, { 'content-type': 'text/plain; charset=iso-8859-1' });
      response.end(path === '/large' ? Buffer.alloc(10 * MB + 1) : Buffer.of(0xe9));
    });
    const get = (path: string) =>
      one('http.request', { url: '{{ input }}', failOnError: false }, JSON.stringify(target.url + path));
    expect((await get('/latin')).output).toMatchObject({ status: 404, body: 'é', encoding: 'text' });
    expect((await get('/binary')).output).toMatchObject({ body: '6Q==', encoding: 'base64' });
    expect((await get('/large')).error).toContain('10 MB');
  });

  it("keeps a connection's token beneath its base URL", async () => {
    const [own, other] = [await receiver(), await receiver()];
    const connection = await connect(
      admin,
      'http',
      { baseUrl: `${own.url}/v1/`, tokenIn: 'path' },
      { token: 'hook-token' },
    );
    for (const url of [other.url, `${own.url}/v1/hook-token2`, '../../admin']) {
      expect((await one('http.request', { connection, url })).error).toContain('beneath');
    }
    for (const url of [undefined, '/items?a=1']) await one('http.request', { connection, url });
    expect([own.received.map(({ path }) => path), other.received]).toEqual([
      ['/v1/hook-token', '/v1/hook-token/items?a=1'],
      [],
    ]);
  });
});

it('calls loopback only when the operator has listed it', async () => {
  const { admin } = await workflowServer({ settings: { outboundAllow: [] } });
  const [web, mail] = [await receiver(), await mailServer()];
  const keys = { accessKeyId: 'test-id', secretAccessKey: 'test-secret' };
  const nodes = [
    request('n', web.url),
    node('n', 'email', {
      connection: await connect(admin, 'smtp', mail.config, MAIL_LOGIN),
      to: 'a@site.test',
      subject: 's',
    }),
    node('n', 's3.get', {
      connection: await connect(admin, 'aws', { endpoint: web.url }, keys),
      bucket: 'bucket',
      key: 'k',
    }),
  ];
  for (const refused of nodes) expect((await run(admin, chain(refused))).error).toContain('SALLYPORT_OUTBOUND_ALLOW');
  expect([web.received, mail.mails]).toEqual([[], []]);
});

describe('email', () => {
  it('sends through a real server, with values kept as text', async () => {
    const server = await mailServer();
    const connection = await connect(admin, 'smtp', server.config, MAIL_LOGIN);
    const config = {
      connection,
      to: ['a@site.test', 'nobody@site.test'],
      bcc: 'b@site.test',
      subject: 'About {{ input.s }}',
      text: 'Hello',
      html: '<p>{{ input.h }}</p>',
    };
    const { output, notices } = await one('email', config, { s: 'x\r\nBcc: c@site.test', h: '<b>' });
    expect([output.rejected, notices]).toEqual([['nobody@site.test'], [expect.stringContaining('refused')]]);
    const { source, ...envelope } = await server.nth(0);
    expect(envelope).toMatchObject({ from: 'sallyport@site.test', to: ['a@site.test', 'b@site.test'] });
    expect(source).toContain(`Message-ID: ${output.messageId}`);
    expect(source).toContain('<p>&#60;b&#62;</p>');
    expect(source).not.toMatch(/^Bcc:/m);
  });

  it('does not retry a wrong password, or show it', async () => {
    const connection = await connect(admin, 'smtp', (await mailServer()).config, {
      ...MAIL_LOGIN,
      password: 'mistaken',
    });
    const failed = await one(
      'email',
      { connection, to: 'a@site.test', subject: 's' },
      {},
      { retry: { max_attempts: 3 } },
    );
    expect(failed.steps).toMatchObject([{ attempts: 1, error: expect.stringContaining('535 Wrong password ***') }]);
  });

  it('sends nothing in the clear unless told to', async () => {
    const server = await mailServer();
    const connection = await connect(admin, 'smtp', { ...server.config, security: undefined }, MAIL_LOGIN);
    expect((await one('email', { connection, to: 'a@site.test', subject: 's' })).error).toContain('STARTTLS');
    expect(server.mails).toEqual([]);
  });
});

it('retries an AWS call twice', async () => {
  let failures = 0;
  const endpoint = await receiver((response) => response.writeHead(failures-- > 0 ? 500 : 200).end());
  const connection = await connect(
    admin,
    'aws',
    { endpoint: endpoint.url },
    { accessKeyId: 'test-id', secretAccessKey: 'test-secret' },
  );
  for (const [count, status] of [
    [2, 'succeeded'],
    [3, 'failed'],
  ] as const) {
    failures = count;
    expect((await one('s3.put', { connection, bucket: 'bucket', key: 'k', body: 'text' })).status).toBe(status);
    expect(endpoint.received.splice(0)).toHaveLength(3);
  }
});

it('reads and changes state, and sends to a device', async () => {
  const valve = await device(admin);
  await valve.publish({ opened: 1, kept: true }, [], 'state_new');
  const entity = '{{ input.valve }}';
  const id = await define(
    admin,
    chain(
      node('before', 'state.get', { entity }),
      node('after', 'state.update', { entity, changes: { opened: '{{ steps.before.opened + 1 }}' } }),
      node('tell', 'message.send', { dest: entity, data: '{{ steps.after }}', tags: 'command' }),
    ),
  );
  expect((await run(admin, id, { valve: valve.name })).output).toMatchObject({ recipients: 1 });
  expect((await valve.client.get('/api/entities/check_messages')).body.messages).toMatchObject([
    { data: { opened: 2, kept: true }, tags: ['command'], source: expect.stringContaining(id) },
  ]);
  expect((await run(admin, id, { valve: 'unknown' })).error).toContain('unknown');
  expect((await one('message.send', { dest: entity, data: 1 })).error).toContain('dest: ');
});

it('scans content, and fails when there is none', async () => {
  const config = { content: '{{ input.file }}', encoding: 'base64', name: 'upload.com' };
  const { output } = await one('scan', config, { file: Buffer.from(EICAR).toString('base64') });
  expect(output.safetyScore.recommendedAction).toBe('Block');
  expect((await admin.get(`/api/scan/${output.scanId}`)).body).toMatchObject({
    origin: 'workflow',
    filename: 'upload.com',
  });
  expect((await one('scan', config)).error).toContain('nothing to scan');
});

it('scans content with its kind and context', async () => {
  const config = { content: 'Hello.', kind: 'answer', context: '{{ input.turns }}' };
  const noteFor = async (turns) => (await one('scan', config, { turns })).output.safetyScore.coverageNote ?? '';
  expect(await noteFor([{ speaker: 'Ada' }])).toContain('entry 1 of the context');
  expect(await noteFor(undefined)).not.toContain('context');
});

describe('the example', () => {
  it('alerts on a temperature above the threshold', async () => {
    const account = await admin.newAccount();
    const id = await importExample(account, 'temperature-alert');
    const sensor = await device(account);
    await sensor.publishAll([{ temperature: 30 }, { humidity: 80 }, { temperature: 30.5 }], ['telemetry']);
    expect((await endedRuns(account, id, 3)).map(({ error }) => error)).toEqual([null, null, null]);
    expect(await alertsOf(account)).toMatchObject([
      {
        message: `${sensor.name} is too hot`,
        severity: 'critical',
        entityName: sensor.name,
        count: 1,
        details: { temperature: 30.5 },
      },
    ]);
  });

  it('mails once when an alarm is raised, and once when it clears', async () => {
    const [account, server] = [await admin.newAccount(), await mailServer()];
    await connect(account, 'smtp', server.config, MAIL_LOGIN, 'mail');
    await account.create('/api/configurations', { name: 'plant', values: { mailTo: 'shift@site.test' } });
    const id = await importExample(account, 'mail-on-alarm');
    const sensor = await device(account, { name: 'pump', tags: ['pumps'] });
    await account.create('/api/alarm-rules', { name: 'Too hot', tag: 'pumps', field: 'value', threshold: 80 });
    await sensor.publishAll([81, 85, 90, 70, 60], []);
    await endedRuns(account, id, 2);
    const subjects = server.mails.map(({ source }) => /^Subject: (.*)/m.exec(source)![1]);
    expect(subjects.sort()).toEqual(['Alarm: Too hot on pump', 'Cleared: Too hot on pump']);
  });

  it('mails when a file is blocked', async () => {
    const [account, server] = [await admin.newAccount(), await mailServer()];
    await connect(account, 'smtp', server.config, MAIL_LOGIN, 'mail');
    await account.create('/api/configurations', { name: 'security', values: { mailTo: 'soc@site.test' } });
    const id = await importExample(account, 'mail-blocked-file');
    await account.scan('harmless');
    const { hash } = (await account.scan(EICAR, { name: 'invoice.com' })).body;
    expect(await endedRuns(account, id)).toMatchObject([{ status: 'succeeded' }]);
    expect(server.mails).toMatchObject([
      { to: ['soc@site.test'], source: expect.stringContaining('Subject: Blocked: invoice.com') },
    ]);
    expect(server.mails[0]!.source).toContain(hash);
  });
});
