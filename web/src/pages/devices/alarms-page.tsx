import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useCan } from '../../api/caller';
import { withQuery } from '../../api/client';
import { LIVE_MS, useApi } from '../../api/queries';
import type { Alarm, AlarmRule } from '../../api/types';
import { Status, Tags, toneOf } from '../../ui/badge';
import { formatCount, humanise } from '../../ui/format';
import { type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { Card, Page, Tabs } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import { ResourceTable } from '../../ui/resource-table';
import { Notice } from '../../ui/states';
import type { Column } from '../../ui/table';
import { NONE, Time, Untrusted } from '../../ui/text';
import { DeviceLink } from './device-link';

const OPERATORS: Readonly<Record<AlarmRule['operator'], string>> = {
  gt: 'above',
  ge: 'at or above',
  lt: 'below',
  le: 'at or below',
  eq: 'equal to',
  ne: 'other than',
};

const RULE_FIELDS: FieldSpec[] = [
  NAME_FIELD,
  { name: 'entity', label: 'Device', hint: 'Its name.', blank: null },
  { name: 'tag', label: 'Or a tag', hint: 'Each device with it has its own alarm.', blank: null },
  { name: 'field', label: 'Field', required: true, placeholder: 'motor.temp' },
  {
    name: 'operator',
    label: 'Raise when it is',
    required: true,
    choices: Object.entries(OPERATORS).map(([value, label]) => ({ value, label })),
  },
  { name: 'threshold', label: 'Threshold', kind: 'number', required: true, hint: 'True is 1, and false is 0.' },
  { name: 'durationSeconds', label: 'For at least (seconds)', kind: 'number', blank: 0 },
  {
    name: 'hysteresis',
    label: 'Hysteresis',
    kind: 'number',
    blank: 0,
    hint: 'With 5, an alarm above 80 clears at 75.',
  },
  { name: 'severity', label: 'Severity', required: true, choices: ['info', 'warning', 'critical'] },
  { name: 'enabled', label: 'Enabled', kind: 'checkbox', tickedByDefault: true },
];

const RULE_COLUMNS: Column<AlarmRule>[] = [
  { title: 'Name', sort: 'name', cell: ({ name }) => name },
  {
    title: 'Watches',
    sort: 'target',
    cell: ({ tag, entityId, entity }) => (tag ? <Tags values={[tag]} /> : <DeviceLink id={entityId} name={entity} />),
  },
  {
    title: 'Raised when',
    sort: 'field',
    cell: ({ field, operator, threshold, durationSeconds }) =>
      `${field} is ${OPERATORS[operator]} ${threshold}${durationSeconds > 0 ? ` for ${formatCount(durationSeconds)} s` : ''}`,
  },
  { title: 'Hysteresis', sort: '-hysteresis', look: 'number', cell: ({ hysteresis }) => hysteresis || NONE },
  {
    title: 'Severity',
    sort: '-severity',
    cell: ({ severity, enabled }) => <Status value={enabled ? severity : 'disabled'} />,
  },
];

const ALARM_COLUMNS: Column<Alarm>[] = [
  { title: 'Status', sort: 'status', cell: ({ status }) => <Status value={status} /> },
  { title: 'Severity', sort: '-severity', look: 'minor', cell: ({ severity }) => <Status value={severity} /> },
  {
    title: 'Device',
    sort: 'entityName',
    cell: ({ entityId, entityName }) => <DeviceLink id={entityId} name={entityName} />,
  },
  { title: 'Alarm', sort: 'message', cell: ({ message }) => message },
  { title: 'Raised', sort: '-raisedAt', cell: ({ raisedAt }) => <Time value={raisedAt} /> },
  { title: 'Cleared', sort: '-clearedAt', cell: ({ clearedAt }) => <Time value={clearedAt} /> },
  {
    title: 'Why',
    sort: 'reason',
    look: 'minor',
    cell: ({ reason }) => (reason ? humanise(reason.replace('entity', 'device')) : NONE),
  },
];

/** For the top of a device's page. */
export function RaisedAlarms({ deviceId }: { deviceId: string }): ReactNode {
  const path = useCan()('alert:Read') && withQuery('/api/alarms', { entityId: deviceId, status: 'raised' });
  return useApi<{ alarms: Alarm[] }>(path, { refreshMs: LIVE_MS }).data?.alarms.map((alarm) => (
    <Notice key={alarm.id} tone={toneOf(alarm.severity)}>
      <span>
        <Untrusted text={alarm.message} /> Raised <Time value={alarm.raisedAt} />.
      </span>
    </Notice>
  ));
}

export function AlarmsPage(): ReactNode {
  const alarms = (
    <Card flush>
      <PagedTable
        path="/api/alarms"
        plural="alarms"
        refreshMs={LIVE_MS}
        filters={[{ name: 'status', label: 'Status', choices: ['raised', 'cleared'] }]}
        columns={ALARM_COLUMNS}
        empty={[
          'No alarms',
          <>
            They are raised by <Link href="/alarms?tab=rules">alarm rules</Link>.
          </>,
        ]}
      />
    </Card>
  );
  const rules = (
    <ResourceTable<AlarmRule>
      wide
      title="Alarm rules"
      path="/api/alarm-rules"
      plural="alarmRules"
      noun="alarm rule"
      write="entity:Write"
      createFields={RULE_FIELDS}
      editFields={RULE_FIELDS}
      defaults={{ operator: 'gt', severity: 'warning' }}
      columns={RULE_COLUMNS}
      deleteWarning="Its raised alarms clear."
      empty={['No alarm rules', 'A rule watches a field of one device, or of each device with a tag.']}
    />
  );
  return (
    <Page title="Alarms" lead="An alarm is raised once when a reading breaks a rule, and clears by itself.">
      <Tabs
        tabs={[
          { label: 'Alarms', content: alarms },
          { label: 'Rules', content: rules },
        ]}
      />
    </Page>
  );
}
