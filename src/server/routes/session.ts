// Signing in to the dashboard, and out of it.
import { z } from 'zod';
import {
  type Attempt,
  codeSchema,
  credentialsSchema,
  passwordChangeSchema,
  signInSchema,
} from '../../accounts/local-sign-in.js';
import type { Principal } from '../../accounts/principal.js';
import type { RateLimit } from '../../accounts/rate-limiter.js';
import { enrolmentSchema, recoveryCodesSchema } from '../../accounts/second-factors.js';
import type { Appliance } from '../../app/appliance.js';
import { forbidden } from '../../base/errors.js';
import { KB, MINUTE_MS } from '../../base/units.js';
import { type Call, type Route, route } from '../route.js';
import {
  assertOwnSignIn,
  clearSessionCookie,
  csrfTokenOf,
  sessionTokenOf,
  setSessionCookie,
} from '../session-cookie.js';

export const SIGN_IN = { tag: 'Sign-in', maxBodyBytes: 16 * KB } as const;
/** Each hashes a password, which is slow on purpose. */
const CHANGES_PER_MINUTE = 20;

export const sessionSchema = z
  .object({ csrfToken: z.string().nullable().describe('For the header X-CSRF-Token. Null when nobody is signed in.') })
  .meta({ id: 'Session' });
type Session = z.infer<typeof sessionSchema>;

function userOf({ user }: Principal): NonNullable<Principal['user']> {
  if (!user) throw forbidden('Only a signed-in user can do this, not an API key.');
  return user;
}

/** Also refuses all but local users. */
function changeLimits(principal: Principal): RateLimit[] {
  const { id, provider } = userOf(principal);
  if (provider !== null) throw forbidden(`Your password and second factor are managed by ${provider}.`);
  return [{ key: `password ${id}`, limit: CHANGES_PER_MINUTE, windowMs: MINUTE_MS, what: 'such changes a minute' }];
}

export function beginSession(call: Call, token: string): Session {
  setSessionCookie(call, token);
  return { csrfToken: csrfTokenOf(token) };
}

function totpRoutes({ signIn: { local } }: Appliance): Route[] {
  const shared = { ...SIGN_IN, path: '/api/session/totp', access: 'authenticated', rateLimits: changeLimits } as const;
  const attemptOf = ({ principal, body, address }: Call<undefined, z.infer<typeof credentialsSchema>>): Attempt => ({
    ...body,
    email: userOf(principal).email,
    address,
  });
  return [
    route({
      ...shared,
      method: 'post',
      summary: 'Begin to enrol an authenticator app',
      body: credentialsSchema,
      answer: enrolmentSchema,
      handle: (call) => local.beginTotp(attemptOf(call)),
    }),
    route({
      ...shared,
      method: 'put',
      summary: "Finish the enrolment with the app's code, which ends every other session",
      body: z.strictObject({ code: codeSchema }),
      answer: recoveryCodesSchema,
      handle: ({ principal, body, request }) =>
        local.confirmTotp(userOf(principal).email, body.code, sessionTokenOf(request) as string),
    }),
    route({
      ...shared,
      method: 'post',
      path: '/api/session/totp/recovery-codes',
      summary: "Replace one's recovery codes",
      body: credentialsSchema,
      answer: recoveryCodesSchema,
      handle: (call) => local.renewRecoveryCodes(attemptOf(call)),
    }),
    route({
      ...shared,
      method: 'post',
      path: '/api/session/totp/disable',
      summary: "Turn off one's second factor",
      body: credentialsSchema,
      status: 204,
      handle: (call) => local.disableTotp(attemptOf(call)),
    }),
  ];
}

export function sessionRoutes(appliance: Appliance): Route[] {
  const { sessions, signIn } = appliance;
  const shared = { ...SIGN_IN, path: '/api/session' } as const;
  return [
    route({
      ...shared,
      method: 'post',
      summary: 'Sign in as a local user, which sets the session cookie',
      access: 'public',
      body: signInSchema,
      status: 201,
      answer: sessionSchema,
      handle: async (call) => {
        assertOwnSignIn(call);
        return beginSession(call, await signIn.local.signIn({ ...call.body, address: call.address }));
      },
    }),
    route({
      ...shared,
      method: 'get',
      summary: "Whether the cookie's session is open, and its CSRF token",
      access: 'public',
      answer: sessionSchema,
      handle: ({ request }) => {
        const token = sessionTokenOf(request);
        return { csrfToken: token && sessions.authenticate(token) ? csrfTokenOf(token) : null };
      },
    }),
    route({
      ...shared,
      method: 'delete',
      summary: 'Sign out',
      access: 'authenticated',
      admit: userOf,
      status: 204,
      handle: async (call) => {
        await sessions.signOut(call.principal, sessionTokenOf(call.request) as string);
        clearSessionCookie(call);
      },
    }),
    route({
      ...shared,
      method: 'put',
      path: '/api/session/password',
      summary: "Change one's own password, which ends every other session",
      access: 'authenticated',
      rateLimits: changeLimits,
      body: passwordChangeSchema,
      answer: sessionSchema,
      handle: async (call) =>
        beginSession(call, await signIn.local.changePassword(userOf(call.principal).email, call.body, call.address)),
    }),
    ...totpRoutes(appliance),
  ];
}
