import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { useApi } from '../../api/queries';
import type { Confinement } from '../../api/types';
import { Notice } from '../../ui/states';

export function ConfinementWarning(): ReactNode {
  const can = useCan();
  const { data } = useApi<{ confinement: Confinement }>(can('engine:Read') && '/api/engines');
  if (!data?.confinement.problem) return null;
  const { state, problem, fix } = data.confinement;
  return (
    <Notice tone={state === 'none' ? 'bad' : 'warn'}>
      <strong>{problem}</strong> {fix}
    </Notice>
  );
}
