// Buttons that mute a rule or allow a hash after a false alarm. A second click undoes the first.
import { BellOff, ShieldCheck, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { useAll } from '../../api/queries';
import { changeRecord } from '../../api/records';
import type { AllowedHash, ProfileView, ResultFinding } from '../../api/types';
import { ActionButton } from '../../ui/button';

/** A profile mutes a rule by either. */
const namesOf = ({ engine, rule }: ResultFinding): [string, string] => [`${engine}:${rule}`, rule];

export const mutes = (profile: ProfileView | undefined, finding: ResultFinding): boolean =>
  namesOf(finding).some((name) => profile?.mutedRules.includes(name));

/** Without `profileId`, the scan used the default profile. */
export function useProfile(profileId: string | undefined): ProfileView | undefined {
  const profiles = useAll<ProfileView>(useCan()('profile:Read') && '/api/profiles', 'profiles');
  return profiles.find(({ id, isDefault }) => (profileId ? id === profileId : isDefault));
}

function MuteButton({ finding, profile }: { finding: ResultFinding; profile: ProfileView }): ReactNode {
  const names = namesOf(finding);
  const [rule] = names;
  const isMuted = mutes(profile, finding);
  const toggle = (): Promise<unknown> =>
    changeRecord<ProfileView>('PATCH', `/api/profiles/${profile.id}`, ({ mutedRules }) => {
      const others = mutedRules.filter((muted) => !names.includes(muted));
      return { mutedRules: isMuted ? others : [...others, rule] };
    });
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

export function FalseAlarmActions({ finding, profile }: { finding: ResultFinding; profile?: ProfileView }): ReactNode {
  if (!useCan()('profile:Write')) return null;
  const [rule] = namesOf(finding);
  return (
    <span className="row">
      {profile && finding.category !== 'policy' && <MuteButton finding={finding} profile={profile} />}
      {finding.hash && <AllowButton hash={finding.hash} rule={rule} />}
    </span>
  );
}
