import { PlugZap } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCaller, useCan } from '../../api/caller';
import { call } from '../../api/client';
import { useApi } from '../../api/queries';
import type { ProviderView, SignInPolicy, TestOutcome } from '../../api/types';
import { Badge } from '../../ui/badge';
import { Button } from '../../ui/button';
import { Dialog } from '../../ui/dialog';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { Form } from '../../ui/forms/form';
import { editing } from '../../ui/forms/record-form';
import { Card } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import { Loaded, Notice } from '../../ui/states';
import type { Column } from '../../ui/table';
import { CodeBlock, NONE, Untrusted, visible } from '../../ui/text';
import { useRoleField } from '../settings/role-field';
import { PROVIDER_TYPE_FIELD, PROVIDER_TYPES, providerFields } from './provider-fields';

const PATH = '/api/identity-providers';
const POLICY_PATH = '/api/account/sign-in-policy';

const DEFAULTS: Values = {
  type: 'oidc',
  enabled: true,
  revocationMinutes: 15,
  mappings: [{ role: 'viewer' }],
  clientAuthentication: 'client_secret_basic',
  dashboardUrl: location.origin,
  groupsClaim: 'groups',
};

const USERNAME: FieldSpec = {
  name: 'username',
  label: 'User name',
  hint: 'Give one to see the groups and the role that they would get.',
};
const REQUIRE_TOTP: FieldSpec = {
  name: 'requireTotp',
  label: 'Require two-factor sign-in of local users',
  kind: 'checkbox',
  hint: 'Whoever lacks it, you included, must set it up before anything else. It applies at once, to open sessions too.',
};

const COLUMNS: Column<ProviderView>[] = [
  {
    title: 'Name',
    sort: 'name',
    cell: ({ name, enabled }) => (
      <>
        <Untrusted text={name} /> {!enabled && <Badge>Off</Badge>}
      </>
    ),
  },
  { title: 'Type', sort: 'type', cell: ({ type }) => PROVIDER_TYPES[type] },
  { title: 'Address', cell: (row) => <Untrusted text={row.type === 'oidc' ? row.issuer : row.url} /> },
  { title: 'Redirect URI', cell: (row) => (row.type === 'oidc' ? <Untrusted text={row.redirectUri} /> : NONE) },
];

function TestForm({ id, type }: ProviderView): ReactNode {
  const [outcome, setOutcome] = useState<TestOutcome>();
  const test = async (values: Values): Promise<void> => {
    setOutcome(undefined);
    setOutcome(await call<TestOutcome>('POST', `${PATH}/${id}/test`, values));
  };
  return (
    <>
      <p>This tries the saved settings. The audit log has the reason for each sign-in that fails.</p>
      <Form isQuery fields={type === 'ldap' ? [USERNAME] : []} submitLabel="Test" onSubmit={test} />
      {outcome && <Notice tone={outcome.ok ? 'good' : 'bad'}>{visible(outcome.message)}</Notice>}
      {outcome?.groups && <CodeBlock text={outcome.groups.join('\n') || 'No groups'} />}
    </>
  );
}

function TestButton({ provider }: { provider: ProviderView }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const label = `Test ${provider.name}`;
  return (
    <>
      <Button iconOnly icon={PlugZap} label={label} onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title={label} onClose={() => setOpen(false)}>
          <TestForm {...provider} />
        </Dialog>
      )}
    </>
  );
}

export function SignInSettings(): ReactNode {
  const fields = providerFields(useRoleField());
  const policy = useApi<SignInPolicy>(POLICY_PATH);
  const canWrite = useCan()('user:Write');
  const link = `${location.origin}/?account=${useCaller().id}`;
  return (
    <>
      <ResourceTable<ProviderView>
        wide
        title="Identity providers"
        path={PATH}
        plural="identityProviders"
        noun="provider"
        write="user:Write"
        columns={COLUMNS}
        createFields={[PROVIDER_TYPE_FIELD, ...fields]}
        editFields={fields}
        defaults={DEFAULTS}
        rowActions={(provider) => <TestButton provider={provider} />}
        deleteWarning="Its users are signed out and removed."
        empty={['No identity providers', "Add one to let people in with your site's own sign-in."]}
      />
      <p className="muted">
        This account's providers are offered at <Untrusted text={link} />
      </p>
      <Card title="Local users">
        <Loaded query={policy}>
          {(saved) => (
            <Form
              readOnly={!canWrite}
              done="Saved"
              {...editing(POLICY_PATH, saved, [REQUIRE_TOTP], { method: 'PUT', bodyOf: (_changes, values) => values })}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
