import { RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { useAll } from '../../api/queries';
import type { IssuedKey, Key, ProfileView } from '../../api/types';
import { Badge } from '../../ui/badge';
import { choicesById, type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { ConfirmButton } from '../../ui/forms/form-dialog';
import { Page } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import type { Column } from '../../ui/table';
import { NONE, Time, Untrusted } from '../../ui/text';
import { useRoleField } from './role-field';

export function KeysPage(): ReactNode {
  const profiles = useAll<ProfileView>(useCan()('profile:Read') && '/api/profiles', 'profiles');
  const fields: FieldSpec[] = [
    NAME_FIELD,
    useRoleField(),
    { name: 'profileId', label: 'Profile', choices: choicesById(profiles), placeholder: 'The default', blank: null },
    {
      name: 'profileLocked',
      label: 'Lock to this profile',
      kind: 'checkbox',
      hint: 'Otherwise a request may name any profile of the account, a laxer one too.',
    },
  ];
  const columns: Column<Key>[] = [
    {
      title: 'Name',
      sort: 'name',
      cell: ({ name, operator, entityId }) => (
        <>
          <Untrusted text={name} /> {operator && <Badge tone="info">Operator</Badge>}{' '}
          {entityId && <Badge>Device</Badge>}
        </>
      ),
    },
    { title: 'Key', look: 'nowrap', cell: ({ hint }) => <code>••••{hint}</code> },
    { title: 'Role', sort: 'role', cell: ({ role }) => role },
    {
      title: 'Profile',
      cell: ({ profileId, profileLocked }) => (
        <>
          {profiles.find(({ id }) => id === profileId)?.name ?? NONE} {profileLocked && <Badge>Locked</Badge>}
        </>
      ),
    },
    {
      title: 'Owner',
      cell: ({ owner }) =>
        owner ? (
          <>
            <Untrusted text={owner.email ?? 'A deleted user'} />{' '}
            {!owner.confirmed && <Badge tone="warn">Not confirmed</Badge>}
          </>
        ) : (
          NONE
        ),
    },
    { title: 'Created', sort: '-createdAt', look: 'minor', cell: ({ createdAt }) => <Time value={createdAt} /> },
    { title: 'Rotated', sort: '-rotatedAt', cell: ({ rotatedAt }) => <Time value={rotatedAt} /> },
  ];
  return (
    <Page title="API keys" lead="Programs send a key as a bearer token. Its role says what it may do.">
      <ResourceTable
        title="Keys"
        path="/api/keys"
        plural="keys"
        noun="key"
        write="key:Write"
        columns={columns}
        createFields={fields}
        editFields={fields}
        defaults={{ role: 'scanner', profileLocked: true }}
        deleteLabel="Revoke"
        deleteWarning="Whatever uses this key is refused from now on."
        empty={['No keys', 'Make one for each program that calls the API.']}
        rowActions={({ id, name }, showKey) => (
          <ConfirmButton
            iconOnly
            icon={RotateCw}
            label={`Rotate ${name}`}
            verb="Rotate"
            action={() => call<IssuedKey>('POST', `/api/keys/${id}/rotate`).then(showKey)}
          >
            The key gets a new secret, and the old one stops working at once.
          </ConfirmButton>
        )}
      />
    </Page>
  );
}
