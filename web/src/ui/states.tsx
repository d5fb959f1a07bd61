// What stands in for content that is loading, absent or unreadable.
import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Inbox, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/client';
import type { Tone } from './badge';
import { Button } from './button';

export function Loading({ label = 'Loading…' }: { label?: string }): ReactNode {
  return (
    <div className="state loading" role="status">
      <span className="spinner" /> {label}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="state">
      <Inbox size={26} aria-hidden />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function ErrorState({ error, retry }: { error: Error; retry(): void }): ReactNode {
  const status = error instanceof ApiError ? error.status : 0;
  const Icon = status === 403 ? Lock : CircleAlert;
  return (
    <div className="state" role="alert">
      <Icon size={26} aria-hidden />
      <strong>{status === 403 ? 'Not available to you' : 'This could not be loaded'}</strong>
      <p>{error.message}</p>
      {status !== 403 && status !== 404 && <Button label="Try again" onClick={retry} />}
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      {children}
    </div>
  );
}

interface LoadedProps<Answer> {
  readonly query: UseQueryResult<Answer>;
  children(answer: Answer): ReactNode;
}

export function Loaded<Answer>({ query, children }: LoadedProps<Answer>): ReactNode {
  const { data, error, refetch } = query;
  if (data === undefined) return error ? <ErrorState error={error} retry={() => void refetch()} /> : <Loading />;
  // A failed refresh must not take away a form that is being filled in.
  return (
    <>
      {error && <Notice tone="warn">This may be out of date. {error.message}</Notice>}
      {children(data)}
    </>
  );
}
