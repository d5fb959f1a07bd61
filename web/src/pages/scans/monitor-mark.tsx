import type { ReactNode } from 'react';
import type { ScanSummary } from '../../api/types';
import { Badge } from '../../ui/badge';

/** Nothing for a scan whose profile enforced. */
export function MonitorMark({ actionIfEnforced }: Partial<Pick<ScanSummary, 'actionIfEnforced'>>): ReactNode {
  if (!actionIfEnforced) return null;
  if (actionIfEnforced === 'Allow') return <Badge>Monitored</Badge>;
  return <Badge tone="warn">{`Monitored: would ${actionIfEnforced.toLowerCase()}`}</Badge>;
}
