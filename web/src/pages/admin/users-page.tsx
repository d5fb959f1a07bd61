import type { ReactNode } from 'react';
import { useCaller } from '../../api/caller';
import type { Role, User } from '../../api/types';
import { Badge, Tags } from '../../ui/badge';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { Page, Tabs } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import { Time, Untrusted } from '../../ui/text';
import { useRoleField } from '../settings/role-field';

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

function Users(): ReactNode {
  const role = useRoleField();
  const { user } = useCaller();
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
      deleteWarning="They are signed out at once."
      empty={['No users', null]}
      columns={[
        {
          title: 'Email',
          cell: ({ email, operator }) => (
            <>
              <Untrusted text={email} /> {operator && <Badge tone="info">Operator</Badge>}
            </>
          ),
        },
        { title: 'Role', cell: (listed) => listed.role },
        { title: 'Added', cell: ({ createdAt }) => <Time value={createdAt} /> },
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
        { title: 'Name', look: 'nowrap', cell: ({ name }) => name },
        { title: 'Kind', look: 'nowrap', cell: ({ builtIn }) => (builtIn ? 'Built in' : 'Custom') },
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
        ]}
      />
    </Page>
  );
}
