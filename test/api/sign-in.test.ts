import { beforeAll, expect, it } from 'vitest';
import { SESSION_LIFETIME_MS } from '../../src/accounts/sessions.js';
import { MINUTE_MS } from '../../src/base/units.js';
import { runCommand, testServer } from '../support/server.js';

const PASSWORD = 'a long enough password';
const JSON_TYPE = { 'content-type': 'application/json' };

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer();
});

const anonymous = () => server.admin.as(undefined);
const attempt = (email: string, password: string, headers = {}) =>
  anonymous().send('POST', '/api/session', { email, password }, { ...JSON_TYPE, ...headers });
const newUser = (role = 'admin') =>
  server.admin.create('/api/users', { email: `${crypto.randomUUID()}@example.com`, password: PASSWORD, role });

function browserOf({ headers, body }: Awaited<ReturnType<typeof attempt>>) {
  const cookie = `theme=dark; ${headers.get('set-cookie')!.split(';')[0]}`;
  const send = (method: string, path: string, content?: unknown, more = {}) =>
    anonymous().send(method, path, content, { cookie, 'x-csrf-token': body.csrfToken, ...more });
  return {
    send,
    cookie,
    csrfToken: body.csrfToken,
    isSignedIn: async () => (await send('GET', '/api/account')).status === 200,
  };
}
const signIn = async (email: string, password = PASSWORD) => browserOf(await attempt(email, password));

it('signs the operator in with the first login, in a cookie that scripts and other sites cannot use', async () => {
  const { email, password } = server.firstLogin!;
  const answer = await attempt(` ${email.toUpperCase()}`, password);
  expect(answer.status).toBe(201);
  expect(answer.headers.get('set-cookie')).toMatch(/; HttpOnly; SameSite=Strict$/);
  const browser = browserOf(answer);
  expect((await browser.send('GET', '/api/account')).body).toMatchObject({ operator: true, user: { email } });
  expect((await browser.send('GET', '/api/session')).body).toEqual({ csrfToken: browser.csrfToken });
  expect((await anonymous().get('/api/session')).body).toEqual({ csrfToken: null });
  for (const secret of [password, browser.cookie.split('=').at(-1)!]) expect(server.logs.join()).not.toContain(secret);

  const overTls = await attempt(email, password, { origin: 'https://sallyport.example' });
  expect(overTls.headers.get('set-cookie')).toContain('; Secure');
});

it('answers a wrong password and an unknown address alike', async () => {
  const { email } = await newUser();
  const [wrong, unknown] = [await attempt(email, 'wrong'), await attempt('nobody@example.com', PASSWORD)];
  expect([wrong.status, unknown.status]).toEqual([401, 401]);
  expect(wrong.body.message).toBe(unknown.body.message);
  expect(wrong.headers.has('set-cookie')).toBe(false);
  const { body } = await server.admin.get('/api/audit-log?action=sign_in_failed');
  expect(body.entries[0]).toMatchObject({ resourceName: email, userEmail: null });
});

it("puts the user's email in the audit log, and holds them to their current role", async () => {
  const { id, email } = await newUser();
  const browser = await signIn(email);
  await browser.send('POST', '/api/profiles', { name: 'Mail' });
  const { body } = await server.admin.get('/api/audit-log?resourceType=profile');
  expect(body.entries[0]).toMatchObject({ resourceName: 'Mail', userEmail: email });
  expect((await browser.send('GET', '/api/accounts')).status).toBe(403);

  await server.admin.patch(`/api/users/${id}`, { role: 'viewer' });
  expect((await browser.send('POST', '/api/profiles', { name: 'More' })).status).toBe(403);
  await server.admin.delete(`/api/users/${id}`);
  expect(await browser.isSignedIn()).toBe(false);
});

it("refuses a change without the session's own CSRF token, and any request from another site", async () => {
  const { email } = await newUser();
  const [browser, other] = [await signIn(email), await signIn(email)];
  const refused = [
    await browser.send('POST', '/api/keys', { name: 'x' }, { 'x-csrf-token': '' }),
    await browser.send('POST', '/api/keys', { name: 'x' }, { 'x-csrf-token': other.csrfToken }),
    await browser.send('GET', '/api/keys', undefined, { 'sec-fetch-site': 'same-site' }),
    await attempt(email, PASSWORD, { 'content-type': 'text/plain' }),
    await attempt(email, PASSWORD, { 'sec-fetch-site': 'cross-site' }),
  ];
  expect(refused.map(({ status, body }) => `${status} ${body.code}`)).toEqual(refused.map(() => '403 csrf'));
});

it('ends a session on sign-out, and when its time is up', async () => {
  const { email } = await newUser();
  const [leaving, staying] = [await signIn(email), await signIn(email)];
  expect((await leaving.send('DELETE', '/api/session')).status).toBe(204);
  expect([await leaving.isSignedIn(), await staying.isSignedIn()]).toEqual([false, true]);
  server.advance(SESSION_LIFETIME_MS);
  expect(await staying.isSignedIn()).toBe(false);
  expect((await server.admin.delete('/api/session')).status).toBe(403);
});

it('lets any user change their own password, and ends their sessions whoever changes it', async () => {
  const { id, email } = await newUser('viewer');
  const [here, elsewhere] = [await signIn(email), await signIn(email)];
  const change = (currentPassword: string, newPassword: string) =>
    here.send('PUT', '/api/session/password', { currentPassword, newPassword });
  expect((await change('wrong', 'another long password')).body.message).toBe('currentPassword: is wrong');
  expect((await change(PASSWORD, 'short')).status).toBe(400);

  const renewed = browserOf(await change(PASSWORD, 'another long password'));
  expect([await renewed.isSignedIn(), await here.isSignedIn(), await elsewhere.isSignedIn()]).toEqual([
    true,
    false,
    false,
  ]);
  expect((await attempt(email, PASSWORD)).status).toBe(401);
  await server.admin.patch(`/api/users/${id}`, { password: 'set by an administrator' });
  expect(await renewed.isSignedIn()).toBe(false);
});

it('throttles wrong passwords, also when they come at once, and does not count right ones', async () => {
  const { email } = await newUser();
  await signIn(email);
  const answers = await Promise.all(Array.from({ length: 14 }, () => attempt(email, 'wrong')));
  expect(answers.filter(({ status }) => status === 401)).toHaveLength(10);
  const throttled = await attempt(email, PASSWORD);
  expect(throttled.status).toBe(429);
  expect(Number(throttled.headers.get('retry-after'))).toBeGreaterThan(0);
  server.advance(15 * MINUTE_MS);
  expect((await attempt(email, PASSWORD)).status).toBe(201);
});

it('resets a password from the command line, while the server runs', async () => {
  const { email } = await newUser();
  const browser = await signIn(email);
  const reset = (...args: string[]) => runCommand(['reset-password', '--data-dir', server.dataDir, ...args]);
  const { stdout } = await reset(email);
  expect(await browser.isSignedIn()).toBe(false);
  expect((await attempt(email, stdout.trim())).status).toBe(201);
  expect((await attempt(server.firstLogin!.email, (await reset()).stdout.trim())).status).toBe(201);
  expect(await reset('nobody@example.com')).toMatchObject({ code: 2, stderr: expect.stringContaining('not found') });
});

it("serves the dashboard under a strict policy, and leaves the API's 404 alone", async () => {
  const asBrowser = (path: string) => anonymous().send('GET', path, undefined, { accept: 'text/html' });
  const page = await anonymous().get('/');
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(page.headers.get('content-security-policy')).not.toContain('unsafe');
  expect((await asBrowser('/history/1')).text).toBe(page.text);
  const script = await anonymous().get(/src="([^"]+)"/.exec(page.text)![1]!);
  expect(script.headers.get('content-type')).toContain('javascript');
  for (const path of ['/api/nothing', '/assets/nothing.js', '/assets/..%2f..%2fpackage.json']) {
    expect((await asBrowser(path)).body.code).toBe('not_found');
  }
});
