import { URI } from 'otpauth';
import { beforeAll, expect, it } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../src/base/units.js';
import { runCommand, testServer } from '../support/server.js';
import { newUser, PASSWORD, Visitor } from '../support/sign-in.js';

const STEP_MS = 30_000;
const PATH = '/api/session/totp';

let server: Awaited<ReturnType<typeof testServer>>;
beforeAll(async () => {
  server = await testServer();
});

/** To the start of a step, so that none ends in the midst of a test. */
const nextStep = () => server.advance(STEP_MS - (server.appliance.clock() % STEP_MS));

async function enrol(user: Awaited<ReturnType<typeof newUser>>) {
  const { uri, secret } = (await user.send('POST', PATH, { password: PASSWORD })).body;
  const code = (steps = 0) => URI.parse(uri).generate({ timestamp: server.appliance.clock() + steps * STEP_MS });
  nextStep();
  const { recoveryCodes } = (await user.send('PUT', PATH, { code: code() })).body;
  const signIn = async (given?: string, password = PASSWORD) => {
    const { status, body } = await new Visitor(server).send('POST', '/api/session', {
      ...user.login,
      password,
      code: given,
    });
    return body.code ?? status;
  };
  return Object.assign(user, { code, secret, recoveryCodes: recoveryCodes as string[], signIn });
}

it('takes each code once, from a clock that is one step off, and only with the password', async () => {
  const kim = await enrol(await newUser(server.admin));
  expect([await kim.signIn(), await kim.signIn(kim.code())]).toEqual(['code_required', 'wrong_code']);
  server.advance(5 * STEP_MS);
  nextStep();
  expect(await kim.signIn(kim.code(), 'wrong')).toBe('unauthorized');
  expect([await kim.signIn(kim.code(-2)), await kim.signIn(kim.code(2))]).toEqual(['wrong_code', 'wrong_code']);
  expect(await kim.signIn(kim.code(-1).replace(/.../, '$& '))).toBe(201);
  const code = kim.code(1);
  expect((await Promise.all([kim.signIn(code), kim.signIn(code)])).sort()).toEqual([201, 'wrong_code']);
});

it('limits wrong codes, while a recovery code still works once', async () => {
  const kim = await enrol(await newUser(server.admin));
  // Enrolment shares the count, and costs no hash of the password.
  await kim.send('POST', PATH, { password: PASSWORD, code: kim.code(1) });
  const guess = async () => (await kim.send('PUT', PATH, { code: '12345' })).status;
  for (let window = 0; window < 4; window++) {
    expect(await kim.signIn('12345')).toBe('wrong_code');
    for (const status of [400, 400, 400, 400, 429]) expect(await guess()).toBe(status);
    server.advance(15 * MINUTE_MS);
  }
  expect(await kim.signIn(kim.code())).toBe('rate_limited');
  const [first] = kim.recoveryCodes;
  expect([await kim.signIn(` ${first!.toUpperCase().replaceAll('-', '')}`), await kim.signIn(first)]).toEqual([
    201,
    'wrong_code',
  ]);
  server.advance(DAY_MS);
  expect(await kim.signIn(kim.code())).toBe(201);

  const stored = server.appliance.store.db.serialize().toString('latin1').toLowerCase() + server.logs.join();
  for (const secret of [kim.secret.toLowerCase(), kim.recoveryCodes[1]!]) {
    for (const spelling of [secret, secret.replaceAll('-', '')]) expect(stored).not.toContain(spelling);
  }
});

it('needs the password and a code for any change', async () => {
  const kim = await enrol(await newUser(server.admin));
  for (const path of [PATH, `${PATH}/disable`, `${PATH}/recovery-codes`]) {
    expect((await kim.send('POST', path, { password: PASSWORD })).body.message).toBe('code: is required');
  }
  expect((await kim.send('DELETE', `${kim.path}/totp`)).status).toBe(409);
  const renewed = await kim.send('POST', `${PATH}/recovery-codes`, { password: PASSWORD, code: kim.code(1) });
  expect(await kim.signIn(kim.recoveryCodes[0])).toBe('wrong_code');
  await kim.send('POST', `${PATH}/disable`, { password: PASSWORD, code: renewed.body.recoveryCodes[0] });
  expect(await kim.signIn()).toBe(201);
});

it('holds open sessions to a new requirement, and ends those that never showed a code', async () => {
  const admin = await server.admin.newAccount();
  const [user, elsewhere] = [await newUser(admin), new Visitor(server)];
  await elsewhere.send('POST', '/api/session', user.login);
  await admin.put('/api/account/sign-in-policy', { requireTotp: true });
  expect((await user.send('GET', '/api/keys')).body.code).toBe('totp_required');
  expect((await user.send('PUT', '/api/account/sign-in-policy', { requireTotp: false })).body.code).toBe(
    'totp_required',
  );
  const kim = await enrol(user);
  expect([(await kim.send('GET', '/api/keys')).status, await elsewhere.role()]).toEqual([200, undefined]);
  expect((await kim.send('POST', `${PATH}/disable`, { password: PASSWORD, code: kim.code(1) })).status).toBe(409);

  await admin.delete(`${kim.path}/totp`);
  expect([await kim.role(), await kim.signIn()]).toEqual([undefined, 201]);
  const actions = (await admin.get('/api/audit-log')).body.entries.map(({ action }: any) => action);
  expect(actions).toEqual(expect.arrayContaining(['enable_totp', 'disable_totp']));
});

it('lets a disabled user without a phone back in from the console', async () => {
  const kim = await enrol(await newUser(server.admin));
  await server.admin.patch(kim.path, { disabled: true });
  expect([await kim.role(), await kim.signIn(kim.code(1))]).toEqual([undefined, 'unauthorized']);
  const { stdout, stderr } = await runCommand(['reset-password', kim.login.email, '--data-dir', server.dataDir]);
  expect(stderr).toContain('Two-factor sign-in is now off');
  expect(await kim.signIn(undefined, stdout.trim())).toBe(201);
});
