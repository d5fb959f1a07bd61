// Protections that a user would take for granted, and that are off.
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useCan } from '../../api/caller';
import { LIVE_MS, useAll, useApi } from '../../api/queries';
import type { Engine, ProfileView } from '../../api/types';
import { counted } from '../../ui/format';
import { Notice } from '../../ui/states';
import { Untrusted } from '../../ui/text';

const SHOWN_PROFILES = 5;

function EngineWarning({ engines, state }: { engines: readonly Engine[]; state: 'failed' | 'disabled' }): ReactNode {
  const names = engines.filter((engine) => engine.state === state).map(({ name }) => name);
  if (names.length === 0) return null;
  const [tone, what, effect] =
    state === 'failed'
      ? (['bad', 'failed to load', 'No scan is complete until that is fixed.'] as const)
      : (['warn', 'switched off', `What only ${names.length === 1 ? 'it finds' : 'they find'} is let in.`] as const);
  return (
    <Notice tone={tone}>
      <strong>{`${counted(names.length, 'engine')} ${what}:`}</strong> {`${names.join(', ')}. ${effect} `}
      <Link href="/engines">See the engines</Link>
    </Notice>
  );
}

function weaknessesOf({ disabledEngines, onIncomplete }: ProfileView): string {
  const weaknesses = [
    disabledEngines.length > 0 && `scans without ${disabledEngines.join(', ')}`,
    onIncomplete === 'allow' && 'lets in what could not be examined',
  ];
  return weaknesses.filter(Boolean).join(', and ');
}

export function ProtectionWarnings(): ReactNode {
  const can = useCan();
  const query = useApi<{ engines: Engine[] }>(can('engine:Read') && '/api/engines', { refreshMs: 6 * LIVE_MS });
  const engines = query.data?.engines ?? [];
  const weakened = useAll<ProfileView>(can('profile:Read') && '/api/profiles', 'profiles').filter(weaknessesOf);
  return (
    <>
      <EngineWarning engines={engines} state="failed" />
      <EngineWarning engines={engines} state="disabled" />
      {weakened.length > 0 && (
        <Notice tone="warn">
          <strong>Less protection:</strong>
          {weakened.slice(0, SHOWN_PROFILES).map((profile) => (
            <span key={profile.id}>
              {' The profile '}
              <Link href={`/profiles/${profile.id}`}>
                <Untrusted text={profile.name} />
              </Link>
              {` ${weaknessesOf(profile)}.`}
            </span>
          ))}
          {weakened.length > SHOWN_PROFILES && ` And ${counted(weakened.length - SHOWN_PROFILES, 'more profile')}.`}
        </Notice>
      )}
    </>
  );
}
