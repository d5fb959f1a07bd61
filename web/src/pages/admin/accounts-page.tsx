import { KeyRound, Plus, UserPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCaller } from '../../api/caller';
import { call } from '../../api/client';
import { bodySchemaOf, useOpenApi } from '../../api/openapi';
import { useAll } from '../../api/queries';
import type { AccountView, Plan } from '../../api/types';
import { Badge } from '../../ui/badge';
import { formatCount, formatLimit } from '../../ui/format';
import { type FieldSpec, NAME_FIELD, type Values } from '../../ui/forms/field-spec';
import { ConfirmButton, FormButton } from '../../ui/forms/form-dialog';
import { fieldsOfSchema } from '../../ui/forms/schema-fields';
import { Page, Tabs } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import type { Issued } from '../../ui/secret-dialog';
import { Time, Untrusted } from '../../ui/text';

const ADMIN_FIELDS: FieldSpec[] = [
  { name: 'email', label: 'Email', required: true },
  { name: 'password', label: 'Password', kind: 'password', required: true, hint: 'At least 10 characters.' },
];

const issueKey = (accountId: string): Promise<Issued & { apiKeyId: string }> =>
  call('POST', `/api/accounts/${accountId}/keys`);

/** Only an account can add its users, so this borrows a key of that account and gives it up again. */
async function addAdministrator(accountId: string, login: Values): Promise<void> {
  const { apiKey, apiKeyId } = await issueKey(accountId);
  try {
    await call('POST', '/api/users', { ...login, role: 'admin' }, { apiKey });
  } finally {
    await call('DELETE', `/api/keys/${apiKeyId}`, undefined, { apiKey });
  }
}

function Accounts(): ReactNode {
  const own = useCaller();
  const fields: FieldSpec[] = [
    NAME_FIELD,
    {
      name: 'plan',
      label: 'Plan',
      required: true,
      choices: useAll<Plan>('/api/plans', 'plans').map(({ name }) => name),
    },
    { name: 'test', label: 'Test account', kind: 'checkbox', hint: 'It has no limit on devices.' },
  ];
  return (
    <ResourceTable<AccountView>
      title="Accounts"
      path="/api/accounts"
      plural="accounts"
      noun="account"
      write="operator"
      createFields={fields}
      editFields={fields}
      defaults={{ plan: 'appliance' }}
      canDelete={({ id }) => id !== own.id}
      empty={['No accounts', null]}
      deleteWarning="Its keys, users, history, devices and workflows go with it. This cannot be undone."
      columns={[
        {
          title: 'Name',
          sort: 'name',
          cell: ({ id, name, test }) => (
            <>
              <Untrusted text={name} /> {id === own.id && <Badge tone="info">Yours</Badge>}{' '}
              {test && <Badge>Test</Badge>}
            </>
          ),
        },
        { title: 'Plan', sort: 'plan', cell: ({ plan }) => plan },
        { title: 'ID', look: 'minor', cell: ({ id }) => <code>{id}</code> },
        { title: 'Created', sort: '-createdAt', cell: ({ createdAt }) => <Time value={createdAt} /> },
      ]}
      rowActions={({ id, name }, showKey) => (
        <>
          <FormButton
            iconOnly
            icon={UserPlus}
            label={`Add an administrator to ${name}`}
            fields={ADMIN_FIELDS}
            submitLabel="Add"
            onSubmit={(login) => addAdministrator(id, login)}
            done="They can sign in now"
          />
          <ConfirmButton
            iconOnly
            icon={KeyRound}
            label={`Issue an admin key for ${name}`}
            verb="Issue"
            action={() => issueKey(id).then(showKey)}
          >
            The key can do everything in that account. Both audit logs will show it.
          </ConfirmButton>
        </>
      )}
    />
  );
}

function Plans(): ReactNode {
  const limits = fieldsOfSchema(bodySchemaOf(useOpenApi().data, 'put', '/api/plans/{id}'))
    .filter(({ name }) => name !== 'name')
    .toSorted((a, b) => Number(a.kind === 'checkbox') - Number(b.kind === 'checkbox'));
  const plans = useAll<Plan>('/api/plans', 'plans');
  const create = async ({ name, ...values }: Values): Promise<void> => {
    if (plans.some((plan) => plan.name === String(name).toLowerCase())) throw new Error('name: is in use');
    await call('PUT', `/api/plans/${encodeURIComponent(String(name))}`, values);
  };
  return (
    <ResourceTable<Plan>
      wide
      title="Plans"
      path="/api/plans"
      plural="plans"
      noun="plan"
      write="operator"
      editFields={limits}
      empty={['No plans', null]}
      deleteWarning="A built-in plan is not removed, but goes back to its original limits."
      actions={
        <FormButton
          wide
          variant="primary"
          icon={Plus}
          label="New plan"
          submitLabel="Create"
          fields={[NAME_FIELD, ...limits]}
          initial={{ ...plans.find(({ name }) => name === 'appliance'), name: '' }}
          onSubmit={create}
        />
      }
      columns={[
        { title: 'Plan', sort: 'name', cell: ({ name }) => name },
        { title: 'Scans a month', sort: '-maxScans', look: 'number', cell: ({ maxScans }) => formatCount(maxScans) },
        {
          title: 'File size',
          sort: '-maxFileSizeMb',
          look: 'number',
          cell: ({ maxFileSizeMb }) => `${maxFileSizeMb} MB`,
        },
        { title: 'Devices', sort: 'maxEntities', look: 'number', cell: ({ maxEntities }) => formatLimit(maxEntities) },
        {
          title: 'Workflows',
          sort: 'maxWorkflows',
          look: 'number',
          cell: ({ maxWorkflows }) => formatLimit(maxWorkflows),
        },
        {
          title: 'Runs a month',
          sort: 'monthlyRuns',
          look: 'number',
          cell: ({ monthlyRuns }) => formatLimit(monthlyRuns),
        },
      ]}
    />
  );
}

export function AccountsPage(): ReactNode {
  return (
    <Page
      title="Accounts and plans"
      lead="Accounts share the engines and nothing else. A plan sets an account's limits."
    >
      <Tabs
        tabs={[
          { label: 'Accounts', content: <Accounts /> },
          { label: 'Plans', content: <Plans /> },
        ]}
      />
    </Page>
  );
}
