import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { withQuery } from '../../api/client';
import { bodySchemaOf, useOpenApi } from '../../api/openapi';
import { useAll, useApi } from '../../api/queries';
import type { Subscription, WorkflowSummary } from '../../api/types';
import { Badge } from '../../ui/badge';
import { formatCount, humanise } from '../../ui/format';
import { type ControlProps, choicesById, type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { groupOf } from '../../ui/forms/groups';
import { fieldsOfSchema, variantFields } from '../../ui/forms/schema-fields';
import { ResourceTable } from '../../ui/resource-table';
import { JsonPreview, Untrusted } from '../../ui/text';

/** A checkbox could be ticked and unticked, but not cleared again. */
function YesNoOrEither({ spec, value, onChange }: ControlProps): ReactNode {
  return (
    <select
      aria-label={spec.label}
      value={String(value ?? '')}
      onChange={({ target }) => onChange(target.value ? target.value === 'true' : undefined)}
    >
      <option value="">Either</option>
      <option value="true">Yes</option>
      <option value="false">No</option>
    </select>
  );
}

const RETRY_FIELD: FieldSpec = {
  name: 'retryForSeconds',
  label: 'Keep retrying for (seconds)',
  kind: 'number',
  blank: null,
  placeholder: 'No retries',
  hint: 'Runs then go one at a time, in order, and wait out an outage of the receiver. At most 86400, a day.',
};

function Name({ name, enabled, retryForSeconds }: Subscription): ReactNode {
  return (
    <>
      <Untrusted text={name} /> {enabled === false && <Badge>Disabled</Badge>}{' '}
      {retryForSeconds && <Badge>Retries in order</Badge>}
    </>
  );
}

/** What starts one workflow. */
export function SubscriptionsOf({ workflowId }: { workflowId: string }): ReactNode {
  const subscriptions = useAll<Subscription>('/api/subscriptions', 'subscriptions').filter(
    (it) => it.workflowId === workflowId,
  );
  const queued = { workflowId, status: 'queued' };
  const waiting = useApi<{ total: number }>(withQuery('/api/runs', { ...queued, limit: 1 })).data?.total ?? 0;
  return (
    <div className="stack tight">
      <h3>Subscriptions</h3>
      {subscriptions.map((subscription) => (
        <div key={subscription.id}>
          <Name {...subscription} /> <JsonPreview value={subscription.event} />
        </div>
      ))}
      {waiting > 0 && <Link href={withQuery('/runs', queued)}>Queued runs: {formatCount(waiting)}</Link>}
      <Link href="/resources?tab=subscriptions">
        {subscriptions.length > 0 ? 'Manage subscriptions' : 'None yet. Add one'}
      </Link>
    </div>
  );
}

export function Subscriptions(): ReactNode {
  const workflows = useAll<WorkflowSummary>('/api/workflows', 'workflows');
  const event = bodySchemaOf(useOpenApi().data, 'post', '/api/subscriptions').properties?.event;
  const fields: FieldSpec[] = [
    NAME_FIELD,
    { name: 'workflowId', label: 'Workflow', required: true, choices: choicesById(workflows) },
    {
      name: 'event',
      label: 'Event',
      hint: event?.description,
      ...groupOf(
        variantFields(event, (variant) =>
          fieldsOfSchema(variant, { wouldStop: { kind: undefined, control: YesNoOrEither } }),
        ),
      ),
    },
    RETRY_FIELD,
    { name: 'enabled', label: 'Enabled', kind: 'checkbox', tickedByDefault: true },
  ];
  return (
    <ResourceTable<Subscription>
      wide
      title="Subscriptions"
      path="/api/subscriptions"
      plural="subscriptions"
      noun="subscription"
      write="workflow:Write"
      createFields={fields}
      editFields={fields}
      empty={[
        'No subscriptions',
        'A subscription runs a workflow on a message, a state change, a verdict or a schedule.',
      ]}
      columns={[
        { title: 'Name', sort: 'name', cell: (row) => <Name {...row} /> },
        { title: 'Event', sort: 'type', look: 'nowrap', cell: (row) => humanise(row.event.type) },
        { title: 'Filter', cell: ({ event: { type: _type, ...filter } }) => <JsonPreview value={filter} /> },
        {
          title: 'Workflow',
          cell: ({ workflowId }) => (
            <Link href={`/workflows/${workflowId}`}>
              <Untrusted text={workflows.find(({ id }) => id === workflowId)?.name ?? workflowId} />
            </Link>
          ),
        },
      ]}
    />
  );
}
