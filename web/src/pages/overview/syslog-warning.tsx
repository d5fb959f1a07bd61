import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { LIVE_MS, useApi } from '../../api/queries';
import type { SyslogStatus } from '../../api/types';
import { counted } from '../../ui/format';
import { Notice } from '../../ui/states';
import { Untrusted } from '../../ui/text';

export function SyslogWarning(): ReactNode {
  const can = useCan();
  const { data } = useApi<SyslogStatus>(can('operator') && '/api/syslog', { refreshMs: 6 * LIVE_MS });
  if (!data?.problem) return null;
  const { url, problem, queued, dropped } = data;
  return (
    <Notice tone={dropped > 0 ? 'bad' : 'warn'}>
      <strong>Syslog is not getting through.</strong> <Untrusted text={`${url}: ${problem}.`} />
      {` Waiting: ${counted(queued, 'event')}. Dropped: ${dropped}.`}
    </Notice>
  );
}
