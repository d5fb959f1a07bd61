// Identity providers: managing them, and signing in through them.
import { z } from 'zod';
import {
  directorySignInSchema,
  providerTestSchema,
  testOutcomeSchema,
} from '../../accounts/providers/provider-sign-in.js';
import {
  OIDC_PATH,
  providerChangesSchema,
  providerInputSchema,
  providerSchema,
} from '../../accounts/providers/settings.js';
import type { Appliance } from '../../app/appliance.js';
import { MINUTE_MS } from '../../base/units.js';
import { refusalOf } from '../answers.js';
import { pageOf, resourceRoutes } from '../resource-routes.js';
import { type Route, route } from '../route.js';
import { assertOwnSignIn, setPendingCookie, setSessionCookie, takePendingCookie } from '../session-cookie.js';
import { beginSession, SIGN_IN, sessionSchema } from './session.js';

const TESTS_PER_MINUTE = 30;

export const signInChoicesSchema = z.object({
  providers: z.array(z.object({ id: z.string(), name: z.string(), type: z.enum(['oidc', 'ldap']) })),
});

/** Anything but a plain path of ours would make this an open redirect. */
const returnToSchema = z
  .string()
  .max(1024)
  .regex(/^\/(?![/\\]|api\/)[\x21-\x7e]*$/i)
  .catch('/')
  .describe('The page of the dashboard to come back to.');

function managingRoutes({ signIn: { identityProviders, viaProvider } }: Appliance): Route[] {
  const { tag } = SIGN_IN;
  return [
    ...resourceRoutes({
      path: '/api/identity-providers',
      tag,
      noun: 'an identity provider',
      plural: 'identityProviders',
      access: { read: 'user:Read', write: 'user:Write' },
      view: providerSchema,
      list: ({ account }, query) => pageOf(identityProviders.list(account.id), query),
      get: ({ account }, id) => identityProviders.get(account.id, id),
      create: { body: providerInputSchema, run: (principal, input) => identityProviders.create(principal, input) },
      update: {
        body: providerChangesSchema,
        run: (principal, id, changes) => identityProviders.update(principal, id, changes),
      },
      delete: (principal, id) => identityProviders.delete(principal, id),
    }),
    route({
      method: 'post',
      path: '/api/identity-providers/:id/test',
      tag,
      summary: "Try a provider's saved settings",
      access: 'user:Write',
      rateLimits: ({ account }) => [
        { key: `provider tests ${account.id}`, limit: TESTS_PER_MINUTE, windowMs: MINUTE_MS, what: 'tests a minute' },
      ],
      body: providerTestSchema.default({}),
      answer: testOutcomeSchema,
      handle: ({ principal, id, body }) => viaProvider.test(principal, id, body),
    }),
  ];
}

function signInRoutes({ signIn: { identityProviders, viaProvider }, accounts, log }: Appliance): Route[] {
  const shared = { ...SIGN_IN, access: 'public' } as const;
  // The way back from a provider carries no Origin, and a proxy may hide the scheme.
  const usesHttps = (id: string): boolean => {
    const provider = identityProviders.findEnabled(id);
    return provider?.type === 'oidc' && provider.dashboardUrl.startsWith('https:');
  };
  return [
    route({
      ...shared,
      method: 'get',
      path: '/api/session/providers',
      summary: "The providers that an account's users can sign in with",
      query: z.object({ account: z.string().optional().describe("Its id. Default: the operator's account.") }),
      answer: signInChoicesSchema,
      handle: ({ query }) => {
        const all = identityProviders.list(
          accounts.find(query.account ?? '')?.id ?? accounts.operatorAccountId() ?? '',
        );
        return { providers: all.filter(({ enabled }) => enabled).map(({ id, name, type }) => ({ id, name, type })) };
      },
    }),
    route({
      ...shared,
      method: 'post',
      path: '/api/session/ldap/:id',
      summary: 'Sign in with the user name and password of a directory, which sets the session cookie',
      body: directorySignInSchema,
      status: 201,
      answer: sessionSchema,
      handle: async (call) => {
        assertOwnSignIn(call);
        return beginSession(call, await viaProvider.withPassword(call.id, call.body, call.address));
      },
    }),
    route({
      ...shared,
      method: 'post',
      path: `${OIDC_PATH}/:id`,
      summary: 'Begin signing in with an OpenID provider',
      body: z.strictObject({ returnTo: returnToSchema }),
      answer: z.object({ url: z.string().describe('Where to send the browser.') }),
      handle: async (call) => {
        assertOwnSignIn(call);
        const from = { ...call.body, origin: call.request.headers.origin };
        const { url, pending } = await viaProvider.beginOidc(call.id, from, call.address);
        setPendingCookie(call, pending, usesHttps(call.id));
        return { url };
      },
    }),
    route({
      ...shared,
      method: 'get',
      path: `${OIDC_PATH}/:id`,
      summary: 'The redirect URI: sets the session cookie, and leads to the dashboard',
      status: 303,
      handle: async (call) => {
        const { id, request, response, requestId, address } = call;
        const answer = new URL(request.url, 'http://localhost').searchParams;
        const isSecure = usesHttps(id);
        const pending = takePendingCookie(call, isSecure);
        try {
          const next = await viaProvider.finishOidc(id, { answer, pending }, address);
          if ('token' in next) setSessionCookie(call, next.token, isSecure);
          else setPendingCookie(call, next.pending, isSecure);
          response.location(next.url);
        } catch (error) {
          // Only a code, so that no link can put its own words on the sign-in page.
          response.location(`/?signInError=${refusalOf(error, requestId, log).code}`);
        }
      },
    }),
  ];
}

export function identityProviderRoutes(appliance: Appliance): Route[] {
  return [...managingRoutes(appliance), ...signInRoutes(appliance)];
}
