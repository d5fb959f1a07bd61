import type { ReactNode } from 'react';
import { call, SESSION_PATH } from '../api/client';
import type { FieldSpec } from '../ui/forms/field-spec';
import { Form } from '../ui/forms/form';

const FIELDS: FieldSpec[] = [
  { name: 'email', label: 'Email', required: true, autoComplete: 'username' },
  { name: 'password', label: 'Password', kind: 'password', required: true, autoComplete: 'current-password' },
];

export function SignIn(): ReactNode {
  return (
    <main className="sign-in">
      <title>Sign in · Sallyport</title>
      <div className="card">
        <img src="/logo.svg" alt="" width={44} height={44} />
        <h1>Sign in to Sallyport</h1>
        <Form fields={FIELDS} submitLabel="Sign in" onSubmit={(login) => call('POST', SESSION_PATH, login)} />
      </div>
      <p className="muted">
        The first login was printed when the server first started. To get a new password, run{' '}
        <code>sallyport reset-password</code> on the server.
      </p>
    </main>
  );
}
