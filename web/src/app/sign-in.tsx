import { type ReactNode, useEffect, useState } from 'react';
import { ApiError, call, SESSION_PATH, withQuery } from '../api/client';
import { useApi } from '../api/queries';
import type { SignInChoices } from '../api/types';
import { Button } from '../ui/button';
import { Modal } from '../ui/dialog';
import type { FieldSpec, Values } from '../ui/forms/field-spec';
import { Form } from '../ui/forms/form';
import { Notice } from '../ui/states';
import { visible } from '../ui/text';
import { accountToSignInTo, rememberAccount } from './session';
import { CODE_FIELD, PASSWORD_FIELD } from './two-factor';

type Provider = SignInChoices['providers'][number];

const TITLE_ID = 'sign-in-title';
const EMAIL_FIELD: FieldSpec = { name: 'email', label: 'Email', required: true, autoComplete: 'username' };
const USERNAME_FIELD: FieldSpec = { ...EMAIL_FIELD, name: 'username', label: 'User name' };

/** By the code with which the server sends a browser back from a provider. */
const FAILURES = new Map([
  ['no_access', 'You have not been given access to Sallyport. Ask an administrator.'],
  ['provider_denied', 'The identity provider did not let you in.'],
  ['sign_in_expired', 'The sign-in took too long, or began elsewhere. Try again.'],
]);

function failureInAddress(): string | undefined {
  const code = new URLSearchParams(location.search).get('signInError');
  if (code === null) return undefined;
  return FAILURES.get(code) ?? 'The identity provider cannot be used now. A local user can still sign in.';
}

function LocalForm(): ReactNode {
  const [needsCode, setNeedsCode] = useState(false);
  const signIn = (login: Values): Promise<void> =>
    call('POST', SESSION_PATH, login).catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.body.code !== 'code_required' || needsCode) throw error;
      setNeedsCode(true);
    });
  useEffect(() => {
    if (needsCode) document.querySelector<HTMLElement>('[autocomplete=one-time-code]')?.focus();
  }, [needsCode]);
  // Not required, since the address may yet be changed to that of a user who has no app.
  const code = needsCode ? [{ ...CODE_FIELD, required: false }] : [];
  return <Form isQuery fields={[EMAIL_FIELD, PASSWORD_FIELD, ...code]} submitLabel="Sign in" onSubmit={signIn} />;
}

export function SignIn({ children }: { children?: ReactNode }): ReactNode {
  const choices = useApi<SignInChoices>(withQuery(`${SESSION_PATH}/providers`, { account: accountToSignInTo() }));
  const [directory, setDirectory] = useState<Provider>();
  const [failure, setFailure] = useState(failureInAddress);
  const others = (choices.data?.providers ?? []).filter(({ id }) => id !== directory?.id);
  const choose = async (provider: Provider): Promise<void> => {
    setFailure(undefined);
    if (provider.type === 'ldap') return setDirectory(provider);
    // A refusal leads back to an address without it.
    rememberAccount(accountToSignInTo());
    const returnTo = failureInAddress() ? '/' : location.pathname + location.search;
    location.assign((await call<{ url: string }>('POST', `${SESSION_PATH}/oidc/${provider.id}`, { returnTo })).url);
  };
  return (
    <main className="sign-in">
      <title>Sign in · Sallyport</title>
      <div className="card">
        <img src="/logo.svg" alt="" width={44} height={44} />
        <h1 id={TITLE_ID}>{directory ? `Sign in with ${visible(directory.name)}` : 'Sign in to Sallyport'}</h1>
        {children}
        {failure && <Notice tone="bad">{failure}</Notice>}
        {directory ? (
          <Form
            isQuery
            key={directory.id}
            fields={[USERNAME_FIELD, PASSWORD_FIELD]}
            submitLabel="Sign in"
            onSubmit={(login) => call('POST', `${SESSION_PATH}/ldap/${directory.id}`, login)}
          />
        ) : (
          <LocalForm />
        )}
        {others.map((provider) => (
          <Button
            key={provider.id}
            label={`Sign in with ${visible(provider.name)}`}
            onClick={() => void choose(provider).catch((error: Error) => setFailure(error.message))}
          />
        ))}
        {directory && <Button label="Sign in as a local user" onClick={() => setDirectory(undefined)} />}
      </div>
      <p className="muted">
        The first login was printed when the server first started. To get a new password, run{' '}
        <code>sallyport reset-password</code> on the server.
      </p>
    </main>
  );
}

/** Covers a page with unsaved work, whose session has ended. */
export function SignInAgain(): ReactNode {
  return (
    <Modal className="cover" titleId={TITLE_ID}>
      <SignIn>
        <Notice tone="warn">
          Your session has ended. Sign in again, here or in another tab, to go on with your unsaved work.
        </Notice>
      </SignIn>
    </Modal>
  );
}
