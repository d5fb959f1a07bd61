import { Circle, CircleCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useCaller, useCan } from '../../api/caller';
import { useApi } from '../../api/queries';
import { Button } from '../../ui/button';
import { Card } from '../../ui/layout';

/** Undefined while it loads, and when `path` is false. */
function useHasMore(path: string | false, than: number): boolean | undefined {
  const { data } = useApi<{ total?: number; content?: unknown[] }>(path);
  return data && (data.total ?? data.content?.length ?? 0) > than;
}

/** What a new install should do first. It goes when all is done, or when it is dismissed. */
export function FirstSteps(): ReactNode {
  const can = useCan();
  const storageKey = `sallyport-first-steps ${useCaller().id}`;
  const [isDismissed, setDismissed] = useState(() => localStorage.getItem(storageKey) !== null);
  const asks = (isAllowed: boolean, path: string): string | false => !isDismissed && isAllowed && path;
  const steps = [
    {
      title: 'Scan a file or a prompt',
      why: 'See how a verdict is explained.',
      href: '/scan',
      isDone: useHasMore(asks(can('scan:Write'), '/api/account/history?limit=1'), 0),
    },
    {
      title: 'Import rules and feeds',
      why: 'Until then, only the starter rules find known malware.',
      href: '/engines?tab=content',
      isDone: useHasMore(asks(can('operator'), '/api/content'), 0),
    },
    {
      title: 'Make an API key',
      why: 'Give each program its own, and keep the admin key safe.',
      href: '/keys',
      isDone: useHasMore(asks(can('key:Write'), '/api/keys?limit=1'), 1),
    },
    {
      title: 'Add your team',
      why: 'With a login each, the audit log tells who did what.',
      href: '/users',
      isDone: useHasMore(asks(can('user:Write'), '/api/users?limit=1'), 1),
    },
  ].filter(({ isDone }) => isDone !== undefined);
  if (steps.every(({ isDone }) => isDone)) return null;

  const dismiss = (): void => {
    localStorage.setItem(storageKey, 'dismissed');
    setDismissed(true);
  };
  return (
    <Card flush title="First steps" actions={<Button variant="small" label="Dismiss" onClick={dismiss} />}>
      <ol className="list">
        {steps.map(({ title, why, href, isDone }) => (
          <li key={title}>
            {isDone ? (
              <CircleCheck size={18} className="step-mark good" role="img" aria-label="Done" />
            ) : (
              <Circle size={18} className="step-mark neutral" aria-hidden />
            )}
            <Link href={href}>{title}</Link>
            <span className="grow muted">{why}</span>
          </li>
        ))}
      </ol>
    </Card>
  );
}
