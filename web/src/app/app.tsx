import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { CallerContext } from '../api/caller';
import { SESSION_PATH, SESSION_REFUSED } from '../api/client';
import { Loaded, Loading } from '../ui/states';
import { otherTabs, readSession } from './session';
import { Shell } from './shell';
import { SignIn, SignInAgain } from './sign-in';
import { EnrolmentGate } from './two-factor';

function Reloading(): ReactNode {
  useEffect(() => {
    // It holds the drafts of the user before.
    sessionStorage.clear();
    location.reload();
  }, []);
  return <Loading />;
}

export function App(): ReactNode {
  const session = useQuery({ queryKey: [SESSION_PATH], queryFn: readSession });
  const { refetch } = session;
  useEffect(() => {
    const recheck = (): void => void refetch({ cancelRefetch: false });
    window.addEventListener(SESSION_REFUSED, recheck);
    otherTabs.onmessage = (): void => void refetch();
    return () => window.removeEventListener(SESSION_REFUSED, recheck);
  }, [refetch]);

  if (session.data === undefined) return <Loaded query={session}>{() => null}</Loaded>;
  if (session.data === null) return <SignIn />;
  if (session.data === 'replaced') return <Reloading />;
  return (
    <CallerContext value={session.data.caller}>
      <EnrolmentGate>
        <Shell />
      </EnrolmentGate>
      {session.data.hasEnded && <SignInAgain />}
    </CallerContext>
  );
}
