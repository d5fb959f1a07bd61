// Buttons that mute a rule or allow a hash after a false alarm. A second click undoes the first.
import { BellOff, ShieldCheck, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { useAll } from '../../api/queries';
import type { AllowedHash, ProfileView, ResultFinding } from '../../api/types';
import { ActionButton } from '../../ui/button';

function MuteButton({ rule, profile }: { rule: string; profile: ProfileView }): ReactNode {
  const isMuted = profile.mutedRules.includes(rule);
  const toggle = async (): Promise<void> => {
    const path = `/api/profiles/${profile.id}`;
    // Read anew, or a rule that somebody muted meanwhile would be lost.
    const others = (await call<ProfileView>('GET', path)).mutedRules.filter((muted) => muted !== rule);
    await call('PATCH', path, { mutedRules: isMuted ? others : [...others, rule] });
  };
  return (
    <ActionButton
      variant="small"
      icon={isMuted ? Undo2 : BellOff}
      label={isMuted ? 'Unmute rule' : 'Mute rule'}
      action={toggle}
      done={`Later scans with the profile ${profile.name} will ${isMuted ? 'count' : 'ignore'} ${rule}`}
    />
  );
}

function AllowButton({ hash, rule }: { hash: string; rule: string }): ReactNode {
  const path = '/api/allowed-hashes';
  if (useAll<AllowedHash>(path, 'allowedHashes').some((allowed) => allowed.hash === hash)) {
    return (
      <ActionButton
        variant="small"
        icon={Undo2}
        label="Stop allowing"
        action={() => call('DELETE', `${path}/${hash}`)}
        done="The hash is no longer allowed"
      />
    );
  }
  return (
    <ActionButton
      variant="small"
      icon={ShieldCheck}
      label="Allow hash"
      done="Later scans will allow this exact content"
      action={() => call('POST', path, { hash, reason: `False alarm of ${rule}` })}
    />
  );
}

/** Without `profileId`, the scan used the default profile. */
export function FalseAlarmActions({ finding, profileId }: { finding: ResultFinding; profileId?: string }): ReactNode {
  const canWrite = useCan()('profile:Write');
  const profiles = useAll<ProfileView>(canWrite && '/api/profiles', 'profiles');
  const profile = profiles.find(({ id, isDefault }) => (profileId ? id === profileId : isDefault));
  if (!canWrite) return null;
  const rule = `${finding.engine}:${finding.rule}`;
  return (
    <span className="row">
      {profile && finding.category !== 'policy' && <MuteButton rule={rule} profile={profile} />}
      {finding.hash && <AllowButton hash={finding.hash} rule={rule} />}
    </span>
  );
}
