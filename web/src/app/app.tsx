import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { CallerContext } from '../api/caller';
import { call, SESSION_PATH, SESSION_REFUSED, setCsrfToken } from '../api/client';
import { queryClient } from '../api/queries';
import type { Caller } from '../api/types';
import { Loaded } from '../ui/states';
import { Shell } from './shell';
import { SignIn } from './sign-in';

async function readCaller(): Promise<Caller | null> {
  const { csrfToken } = await call<{ csrfToken: string | null }>('GET', SESSION_PATH);
  setCsrfToken(csrfToken);
  if (csrfToken) return call<Caller>('GET', '/api/account');
  // Nothing of one user's may be shown to the next.
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_PATH });
  return null;
}

export function App(): ReactNode {
  const session = useQuery({ queryKey: [SESSION_PATH], queryFn: readCaller });
  const { refetch } = session;
  useEffect(() => {
    const recheck = (): void => void refetch({ cancelRefetch: false });
    window.addEventListener(SESSION_REFUSED, recheck);
    return () => window.removeEventListener(SESSION_REFUSED, recheck);
  }, [refetch]);

  if (session.data === undefined) return <Loaded query={session}>{() => null}</Loaded>;
  if (session.data === null) return <SignIn />;
  return (
    <CallerContext value={session.data}>
      <Shell key={session.data.user?.id} />
    </CallerContext>
  );
}
