// Signing in to the dashboard, and out of it.
import { z } from 'zod';
import type { Principal } from '../../accounts/principal.js';
import { passwordChangeSchema, signInSchema } from '../../accounts/sessions.js';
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

const MAX_BODY_BYTES = 16 * KB;
const PASSWORD_CHANGES_PER_MINUTE = 20;

const sessionSchema = z
  .object({ csrfToken: z.string().nullable().describe('For the header X-CSRF-Token. Null when nobody is signed in.') })
  .meta({ id: 'Session' });
type Session = z.infer<typeof sessionSchema>;

function userOf({ user }: Principal): NonNullable<Principal['user']> {
  if (!user) throw forbidden('Only a signed-in user can do this, not an API key.');
  return user;
}

function begin(call: Call, token: string): Session {
  setSessionCookie(call, token);
  return { csrfToken: csrfTokenOf(token) };
}

export function sessionRoutes({ sessions }: Appliance): Route[] {
  const shared = { path: '/api/session', tag: 'Sign-in', maxBodyBytes: MAX_BODY_BYTES } as const;
  return [
    route({
      ...shared,
      method: 'post',
      summary: 'Sign in with an email address and a password, which sets the session cookie',
      access: 'public',
      body: signInSchema,
      status: 201,
      answer: sessionSchema,
      handle: async (call) => {
        assertOwnSignIn(call);
        return begin(call, await sessions.signIn(call.body, call.address));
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
      rateLimits: (principal) => [
        {
          key: `password ${userOf(principal).id}`,
          limit: PASSWORD_CHANGES_PER_MINUTE,
          windowMs: MINUTE_MS,
          what: 'password changes a minute',
        },
      ],
      body: passwordChangeSchema,
      answer: sessionSchema,
      handle: async (call) =>
        begin(call, await sessions.changePassword(userOf(call.principal).email, call.body, call.address)),
    }),
  ];
}
