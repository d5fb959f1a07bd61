import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useCan } from '../../api/caller';
import { LIVE_MS, useApi } from '../../api/queries';
import type { ProfileView } from '../../api/types';
import { counted } from '../../ui/format';
import { Notice } from '../../ui/states';
import { Untrusted } from '../../ui/text';

const SHOWN_PROFILES = 5;

export function MonitorWarning(): ReactNode {
  const can = useCan();
  const { data } = useApi<{ profiles: ProfileView[]; total: number }>(
    can('profile:Read') && `/api/profiles?mode=monitor&limit=${SHOWN_PROFILES}`,
    { refreshMs: 6 * LIVE_MS },
  );
  if (!data?.total) return null;
  const { profiles, total } = data;
  return (
    <Notice tone="warn">
      <strong>{`Monitor mode: ${counted(total, 'profile')} ${total === 1 ? 'stops' : 'stop'} nothing`}</strong> (
      {profiles.map(({ id, name }, index) => (
        <span key={id}>
          {index > 0 && ', '}
          <Link href={`/profiles/${id}`}>
            <Untrusted text={name} />
          </Link>
        </span>
      ))}
      {total > profiles.length && ' and more'}).{' '}
      {profiles.some(({ isDefault }) => isDefault) && 'File transfers use the default profile, so none is held. '}
      {can('scan:Read') && <Link href="/history?wouldStop=true">See what would have been stopped</Link>}
    </Notice>
  );
}
