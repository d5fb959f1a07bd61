import { ShieldOff, UserCheck, UserX } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCaller } from '../../api/caller';
import { call } from '../../api/client';
import { useAll } from '../../api/queries';
import type { ProviderView, Role, User } from '../../api/types';
import { Badge, Tags } from '../../ui/badge';
import { ActionButton } from '../../ui/button';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { ConfirmButton } from '../../ui/forms/form-dialog';
import { Page, Tabs } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import { NONE, Time, Untrusted } from '../../ui/text';
import { useRoleField } from '../settings/role-field';
import { SignInSettings } from './sign-in-settings';

const EMAIL: FieldSpec = { name: 'email', label: 'Email', required: true };
const PASSWORD: FieldSpec = {
  name: 'password',
  label: 'Password',
  kind: 'password',
  required: true,
  hint: 'At least 10 characters.',
};
const NEW_PASSWORD: FieldSpec = {
  ...PASSWORD,
  label: 'New password',
  required: false,
  hint: 'Empty keeps the password. A new one signs the user out.',
};

function UserActions({ id, email, totp, disabled, operator }: User): ReactNode {
  const path = `/api/users/${id}`;
  if (id === useCaller().user?.id) return null;
  const switchOver = (): Promise<void> => call('PATCH', path, { disabled: !disabled });
  return (
    <>
      {totp && (
        <ConfirmButton
          iconOnly
          icon={ShieldOff}
          label={`Reset the second factor of ${email}`}
          verb="Reset"
          action={() => call('DELETE', `${path}/totp`)}
        >
          They are signed out, and their password alone lets them in again.
        </ConfirmButton>
      )}
      {disabled && <ActionButton iconOnly icon={UserCheck} label={`Enable ${email}`} action={switchOver} />}
      {!disabled && !operator && (
        <ConfirmButton iconOnly icon={UserX} label={`Disable ${email}`} verb="Disable" action={switchOver}>
          They are signed out at once, and cannot sign in until you enable them.
        </ConfirmButton>
      )}
    </>
  );
}

function Users(): ReactNode {
  const role = useRoleField();
  const { user } = useCaller();
  const providers = useAll<ProviderView>('/api/identity-providers', 'identityProviders');
  const methodOf = ({ providerId, totp }: User): string | undefined => {
    if (providerId) return providers.find(({ id }) => id === providerId)?.name;
    return totp ? 'Password and code' : 'Password';
  };
  return (
    <ResourceTable<User>
      title="Users"
      path="/api/users"
      plural="users"
      noun="user"
      write="user:Write"
      nameOf={({ email }) => email}
      createFields={[EMAIL, PASSWORD, role]}
      editFields={[EMAIL, NEW_PASSWORD, role]}
      defaults={{ role: 'viewer' }}
      canDelete={({ id, operator }) => !operator && id !== user?.id}
      canEdit={({ providerId }) => providerId === null}
      rowActions={(listed) => <UserActions {...listed} />}
      deleteWarning="They are signed out at once. A provider's user comes back with their next sign-in, unless you disable them instead."
      empty={['No users', null]}
      columns={[
        {
          title: 'Email',
          sort: 'email',
          cell: ({ email, operator, disabled }) => (
            <>
              <Untrusted text={email} /> {operator && <Badge tone="info">Operator</Badge>}{' '}
              {disabled && <Badge tone="warn">Disabled</Badge>}
            </>
          ),
        },
        { title: 'Role', sort: 'role', cell: (listed) => listed.role ?? NONE },
        { title: 'Signs in with', cell: methodOf },
        { title: 'Added', sort: '-createdAt', cell: ({ createdAt }) => <Time value={createdAt} /> },
      ]}
    />
  );
}

function Roles(): ReactNode {
  const { permissions } = useCaller();
  const fields: FieldSpec[] = [
    NAME_FIELD,
    {
      name: 'permissions',
      label: 'Permissions',
      kind: 'choices',
      choices: permissions,
      hint: 'You can grant only what you have.',
    },
  ];
  return (
    <ResourceTable<Role>
      wide
      title="Roles"
      path="/api/roles"
      plural="roles"
      noun="role"
      write="role:Write"
      createFields={fields}
      editFields={fields}
      defaults={{ permissions: [] }}
      isFixed={({ builtIn }) => builtIn}
      empty={['No roles', null]}
      columns={[
        { title: 'Name', sort: 'name', look: 'nowrap', cell: ({ name }) => name },
        { title: 'Kind', sort: 'builtIn', look: 'nowrap', cell: ({ builtIn }) => (builtIn ? 'Built in' : 'Custom') },
        { title: 'Permissions', cell: (role) => <Tags values={role.permissions} max={Infinity} /> },
      ]}
    />
  );
}

export function UsersPage(): ReactNode {
  return (
    <Page title="Users and roles" lead="Who may sign in, and what users and keys may do.">
      <Tabs
        tabs={[
          { label: 'Users', content: <Users /> },
          { label: 'Roles', access: 'role:Read', content: <Roles /> },
          { label: 'Sign-in', content: <SignInSettings /> },
        ]}
      />
    </Page>
  );
}
