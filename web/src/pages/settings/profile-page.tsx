import type { ReactNode } from 'react';
import { useParams } from 'wouter';
import { useCan } from '../../api/caller';
import { useApi } from '../../api/queries';
import type { Engine, ProfileView } from '../../api/types';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { Form } from '../../ui/forms/form';
import { groupOf } from '../../ui/forms/groups';
import { editing } from '../../ui/forms/record-form';
import { Card, Page, Tabs } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { ArchivePasswords } from './archive-passwords';
import { optionFields } from './engine-options';
import { MODE_FIELD } from './mode-field';
import { WebhookSettings } from './webhook-settings';

const POLICY_FIELDS: FieldSpec[] = [
  NAME_FIELD,
  MODE_FIELD,
  {
    name: 'allowedTypes',
    label: 'Allowed types',
    kind: 'list',
    placeholder: 'pdf, docx, image/*',
    hint: 'For the outer file. Empty allows every type.',
  },
  {
    name: 'deniedTypes',
    label: 'Denied types',
    kind: 'list',
    placeholder: 'exe, script, macros',
    hint: 'Found by content, also inside archives, mail and documents. Add "macros" to deny documents that have any.',
  },
  {
    name: 'onIncomplete',
    label: 'When content cannot be examined',
    required: true,
    hint: 'Such as an encrypted archive.',
    choices: [
      { value: 'review', label: 'Ask for a review' },
      { value: 'block', label: 'Block it' },
      { value: 'allow', label: 'Allow it, with a note' },
    ],
  },
  {
    name: 'mutedRules',
    label: 'Muted rules',
    kind: 'list',
    placeholder: 'engine:rule, engine:rule',
    hint: 'Their findings do not count.',
  },
  {
    name: 'trustedHosts',
    label: 'Trusted hosts',
    kind: 'list',
    placeholder: 'example.sharepoint.com, 198.51.100.0/24',
    hint: 'Your own servers, which files may load templates and data from. Private hosts need no entry.',
  },
  {
    name: 'scanText',
    label: 'Check the text of files too',
    kind: 'checkbox',
    hint: 'For prompt injection and sensitive data.',
  },
  {
    name: 'quarantineUploads',
    label: 'Keep stopped uploads in the quarantine',
    kind: 'checkbox',
    hint: 'Encrypted, for 7 days, so that an analyst can download them. Payloads are never kept.',
  },
  {
    name: 'agentPolicy',
    label: 'Tool calls of agents',
    hint: 'Separate entries with commas.',
    ...groupOf([
      { name: 'trustedDomains', label: 'Trusted domains', kind: 'list' },
      { name: 'productionMarkers', label: 'Production markers', kind: 'list' },
      { name: 'paymentLimit', label: 'Payment limit', kind: 'number' },
      { name: 'allowedTools', label: 'Allowed tools', kind: 'list' },
      { name: 'deniedTools', label: 'Denied tools', kind: 'list' },
    ]),
  },
];

function engineFields(engines: readonly Engine[]): FieldSpec[] {
  const choices = engines.map(({ name }) => name);
  const groups = engines.flatMap((engine) => {
    const fields = optionFields(engine, 'profile');
    return fields.length > 0 ? [{ name: engine.name, label: engine.name, ...groupOf(fields) }] : [];
  });
  return [
    {
      name: 'disabledEngines',
      label: 'Disabled engines',
      kind: 'choices',
      choices,
      hint: 'These do not run, and each result says so.',
    },
    {
      name: 'hiddenEngines',
      label: 'Hidden engines',
      kind: 'choices',
      choices,
      hint: 'Their findings are not shown, and still count.',
    },
    ...(groups.length > 0 ? [{ name: 'engineOptions', label: 'Options', ...groupOf(groups) }] : []),
  ];
}

function ProfileForm({ profile, fields }: { profile: ProfileView; fields: readonly FieldSpec[] }): ReactNode {
  return (
    <Card>
      <Form
        readOnly={!useCan()('profile:Write')}
        done="Profile saved"
        {...editing(`/api/profiles/${profile.id}`, profile, fields)}
      />
    </Card>
  );
}

function EngineSettings({ profile }: { profile: ProfileView }): ReactNode {
  const query = useApi<{ engines: Engine[] }>('/api/engines');
  const fields = engineFields(query.data?.engines ?? []);
  return <Loaded query={query}>{() => <ProfileForm profile={profile} fields={fields} />}</Loaded>;
}

export function ProfilePage(): ReactNode {
  const query = useApi<ProfileView>(`/api/profiles/${useParams().id}`);
  return (
    <Page title={query.data?.name ?? 'Profile'} parent={{ href: '/profiles', label: 'Profiles' }}>
      <Loaded query={query}>
        {(profile) => (
          <Tabs
            tabs={[
              {
                label: 'Policy',
                content: <ProfileForm profile={profile} fields={POLICY_FIELDS} />,
              },
              { label: 'Engines', access: 'engine:Read', content: <EngineSettings profile={profile} /> },
              { label: 'Archive passwords', content: <ArchivePasswords profile={profile} /> },
              { label: 'Webhook', content: <WebhookSettings profile={profile} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
