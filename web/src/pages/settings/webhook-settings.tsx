import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { LIVE_MS } from '../../api/queries';
import type { Delivery, ProfileView } from '../../api/types';
import { Status } from '../../ui/badge';
import { formatDuration } from '../../ui/format';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { Form } from '../../ui/forms/form';
import { ConfirmButton } from '../../ui/forms/form-dialog';
import { editing } from '../../ui/forms/record-form';
import { Card } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import type { Column } from '../../ui/table';
import { NONE, Time } from '../../ui/text';

const COLUMNS: Column<Delivery>[] = [
  { title: 'Status', sort: 'status', cell: ({ status }) => <Status value={status} /> },
  {
    title: 'Scan',
    cell: ({ scanId }) => (scanId ? <Link href={`/history/${scanId}`}>{scanId.slice(0, 8)}</Link> : 'Test'),
  },
  { title: 'Answer', sort: 'error', cell: ({ httpStatus, error }) => error ?? httpStatus ?? NONE },
  { title: 'Attempts', sort: '-attempts', look: 'number', cell: ({ attempts }) => attempts },
  {
    title: 'Took',
    sort: '-durationMs',
    look: 'number',
    cell: ({ durationMs }) => (durationMs === null ? NONE : formatDuration(durationMs)),
  },
  { title: 'When', sort: '-createdAt', cell: ({ createdAt }) => <Time value={createdAt} /> },
];

function fieldsFor(webhook: ProfileView['webhook']): FieldSpec[] {
  const saved = webhook?.headerNames.join(', ');
  return [
    {
      name: 'url',
      label: 'URL',
      required: true,
      hint: 'Every finished scan is posted here. *** hides what may be a token: leave it to keep the URL, or give a whole new one.',
    },
    {
      name: 'authType',
      label: 'Authentication',
      required: true,
      choices: ['None', 'API Key', 'Bearer Token', 'Custom Header'],
    },
    {
      name: 'headerName',
      label: 'Header name',
      required: true,
      shownIf: ({ authType }) => authType === 'Custom Header',
    },
    {
      name: 'credential',
      label: 'Credential',
      kind: 'password',
      hint: webhook?.hasCredential ? 'One is saved. Leave this empty to keep it.' : 'It also signs each delivery.',
      shownIf: ({ authType }) => authType !== 'None',
    },
    {
      name: 'headers',
      label: 'Extra headers',
      kind: 'json',
      rows: 2,
      placeholder: '{ "X-Site": "plant-2" }',
      hint: saved ? `Saved: ${saved}. Leave this empty to keep them, or give {} to remove them.` : undefined,
    },
    {
      name: 'retryFailures',
      label: 'Retry every failure',
      kind: 'checkbox',
      hint: 'A receiver that is down or busy is always tried again. With this, one may get a scan twice.',
    },
  ];
}

export function WebhookSettings({ profile }: { profile: ProfileView }): ReactNode {
  const path = `/api/profiles/${profile.id}`;
  const canWrite = useCan()('profile:Write');
  const edit = editing(path, profile, fieldsFor(profile.webhook), {
    valuesOf: ({ webhook, updatedAt }) => ({ authType: 'None', ...webhook, updatedAt }),
    bodyOf: (_changes, webhook) => ({ webhook }),
  });
  const sendTest = async (webhook: Values): Promise<void> => {
    const { status, error, httpStatus } = await call<Delivery>('POST', `${path}/test-webhook`, { webhook });
    if (status !== 'delivered') throw new Error(`The test delivery failed: ${error ?? httpStatus}`);
  };
  const remove = profile.webhook && canWrite && (
    <ConfirmButton
      icon={Trash2}
      label="Remove webhook"
      verb="Remove"
      action={() => call('PATCH', path, { webhook: null })}
    >
      Scans will no longer be posted, and the credential is erased.
    </ConfirmButton>
  );
  return (
    <>
      <Card title="Webhook" actions={remove}>
        <Form
          {...edit}
          trial={{ label: 'Send a test', run: sendTest, done: 'The test was delivered' }}
          readOnly={!canWrite}
          done="Webhook saved"
        />
      </Card>
      <Card flush title="Delivery log">
        <PagedTable
          path={`${path}/deliveries`}
          plural="deliveries"
          columns={COLUMNS}
          refreshMs={LIVE_MS}
          empty={['No deliveries yet', 'Attempts and drops are listed here.']}
        />
      </Card>
    </>
  );
}
