import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { call } from '../../api/client';
import { useApi } from '../../api/queries';
import type { AllowedHash, PresetView, ProfileView } from '../../api/types';
import { Badge, Tags } from '../../ui/badge';
import { humanise } from '../../ui/format';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { Page, Tabs } from '../../ui/layout';
import { ResourceTable } from '../../ui/resource-table';
import type { Column } from '../../ui/table';
import { NONE, Time, Untrusted } from '../../ui/text';
import { MODE_FIELD } from './mode-field';

const COLUMNS: Column<ProfileView>[] = [
  {
    title: 'Name',
    sort: 'name',
    cell: ({ id, name, isDefault }) => (
      <>
        <Link href={`/profiles/${id}`}>
          <Untrusted text={name} />
        </Link>{' '}
        {isDefault && <Badge tone="info">Default</Badge>}
      </>
    ),
  },
  {
    title: 'Mode',
    sort: 'mode',
    cell: ({ mode }) => (mode === 'monitor' ? <Badge tone="warn">Monitor only</Badge> : 'Enforce'),
  },
  {
    title: 'Allowed types',
    cell: ({ allowedTypes }) => (allowedTypes.length > 0 ? <Tags values={allowedTypes} /> : 'All'),
  },
  { title: 'Denied types', cell: ({ deniedTypes }) => (deniedTypes.length > 0 ? <Tags values={deniedTypes} /> : NONE) },
  { title: 'If incomplete', sort: 'onIncomplete', cell: ({ onIncomplete }) => humanise(onIncomplete) },
  { title: 'Muted rules', sort: '-mutedRules', look: 'number', cell: ({ mutedRules }) => mutedRules.length },
  { title: 'Webhook', cell: ({ webhook }) => webhook?.url ?? NONE },
];

/** One field for each choice, so that the hint describes the chosen preset. */
function presetFields(presets: readonly PresetView[]): FieldSpec[] {
  const choices = presets.map(({ name }) => ({ value: name, label: humanise(name.replaceAll('-', ' ')) }));
  const none = { name: undefined, description: 'Settings for one use, which you can change afterwards.' };
  return [none, ...presets].map(({ name, description }) => ({
    name: 'preset',
    label: 'Preset',
    choices,
    hint: description,
    shownIf: ({ preset }) => preset === name,
  }));
}

function Profiles(): ReactNode {
  const presets = useApi<{ presets: PresetView[] }>('/api/profile-presets').data?.presets ?? [];
  const [, navigate] = useLocation();
  return (
    <ResourceTable
      title="Scan profiles"
      path="/api/profiles"
      plural="profiles"
      noun="profile"
      write="profile:Write"
      columns={COLUMNS}
      createFields={[NAME_FIELD, ...presetFields(presets), MODE_FIELD]}
      defaults={{ mode: 'enforce' }}
      canDelete={({ isDefault }) => !isDefault}
      empty={['No profiles', null]}
      create={async (values) => navigate(`/profiles/${(await call<ProfileView>('POST', '/api/profiles', values)).id}`)}
    />
  );
}

function AllowedHashes(): ReactNode {
  return (
    <ResourceTable<AllowedHash>
      title="Allowed hashes"
      path="/api/allowed-hashes"
      plural="allowedHashes"
      noun="allowed hash"
      write="profile:Write"
      nameOf={({ hash }) => hash.slice(0, 12)}
      deleteWarning="Findings in this content will count again."
      createFields={[
        { name: 'hash', label: 'SHA-256', required: true },
        { name: 'reason', label: 'Reason' },
      ]}
      empty={['No allowed hashes', 'Content that you vouch for passes in every profile, also inside an archive.']}
      columns={[
        { title: 'SHA-256', cell: ({ hash }) => <code>{hash}</code> },
        { title: 'Reason', sort: 'reason', cell: ({ reason }) => reason ?? NONE },
        { title: 'Added', sort: '-createdAt', cell: ({ createdAt }) => <Time value={createdAt} /> },
      ]}
    />
  );
}

export function ProfilesPage(): ReactNode {
  return (
    <Page title="Profiles" lead="A profile says what may come in, and who is told. Each API key is linked to one.">
      <Tabs
        tabs={[
          { label: 'Profiles', content: <Profiles /> },
          { label: 'Allowed hashes', content: <AllowedHashes /> },
        ]}
      />
    </Page>
  );
}
