// Tabs share one cookie, so the user can change under an open page. A page serves one user, and reloads for the next.
import type { QueryFilters } from '@tanstack/react-query';
import { call, hasCsrfToken, SESSION_PATH, setCsrfToken } from '../api/client';
import { queryClient } from '../api/queries';
import type { Caller } from '../api/types';
import { hasUnsaved, mayLeave } from '../ui/unsaved';

const LAST_ACCOUNT_KEY = 'sallyport-account';
const USERS_DATA: QueryFilters = { predicate: ({ queryKey }) => !String(queryKey[0]).startsWith(SESSION_PATH) };

/** Carries word that somebody has signed in or out. */
export const otherTabs = new BroadcastChannel('sallyport-session');

let shownUserId: string | undefined;
let isSignedIn = false;
/** Whose page to keep when the session ends. Not one who has signed out. */
let lastCaller: Caller | undefined;

/** The account whose providers the sign-in page offers: that of the link, or else the last one here. */
export const accountToSignInTo = (): string | null =>
  new URLSearchParams(location.search).get('account') ?? localStorage.getItem(LAST_ACCOUNT_KEY);

export const rememberAccount = (id: string | null): void => localStorage.setItem(LAST_ACCOUNT_KEY, id ?? '');

function announce(isNowSignedIn: boolean): void {
  if (isSignedIn !== isNowSignedIn) otherTabs.postMessage(null);
  isSignedIn = isNowSignedIn;
}

export async function signOut(): Promise<void> {
  if (!mayLeave()) return;
  await call('DELETE', SESSION_PATH);
  lastCaller = undefined;
}

/** `hasEnded` keeps a page with unsaved work, for its user to sign in again. */
type Session = { readonly caller: Caller; readonly hasEnded: boolean } | 'replaced' | null;

/** `replaced` once another user has signed in. The page never gets that user's token, so the server refuses its calls. */
export async function readSession(): Promise<Session> {
  const { csrfToken } = await call<{ csrfToken: string | null }>('GET', SESSION_PATH);
  if (!csrfToken) {
    announce(false);
    if (lastCaller && hasUnsaved()) return { caller: lastCaller, hasEnded: true };
    // Nothing of one user's may be shown to the next.
    queryClient.removeQueries(USERS_DATA);
    return null;
  }
  const caller = await call<Caller>('GET', '/api/account', undefined, { csrfToken });
  announce(true);
  shownUserId ??= caller.user?.id;
  if (caller.user?.id !== shownUserId) return 'replaced';
  rememberAccount(caller.id);
  if (!hasCsrfToken(csrfToken)) {
    setCsrfToken(csrfToken);
    // What was read with the token before has been refused.
    void queryClient.invalidateQueries(USERS_DATA);
  }
  lastCaller = caller;
  return { caller, hasEnded: false };
}
