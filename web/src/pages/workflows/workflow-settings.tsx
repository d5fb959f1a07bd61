import type { ReactNode } from 'react';
import type { Problem, Validation } from '../../api/types';
import { type FieldSpec, NAME_FIELD, shownFields, type Values } from '../../ui/forms/field-spec';
import { Fields } from '../../ui/forms/fields';
import { problemsOf } from '../../ui/forms/problems';
import { Card } from '../../ui/layout';
import { Notice } from '../../ui/states';
import { SubscriptionsOf } from './subscriptions';

export const SETTINGS_FIELDS: FieldSpec[] = [
  NAME_FIELD,
  { name: 'description', label: 'Description', blank: '' },
  { name: 'enabled', label: 'Enabled', kind: 'checkbox' },
  {
    name: 'exposed',
    label: 'Run when a device publishes',
    kind: 'checkbox',
    hint: 'For other events, add a subscription.',
  },
  { name: 'tags', label: 'With any of these tags', kind: 'list', shownIf: ({ exposed }) => exposed === true },
  { name: 'alertOnFailure', label: 'Raise an alert when a triggered run fails', kind: 'checkbox' },
  { name: 'timeoutMs', label: 'Timeout of a run (ms)', kind: 'number', blank: null, placeholder: '10 minutes' },
  {
    name: 'triggersPerMinute',
    label: 'Triggers a minute',
    kind: 'number',
    blank: null,
    placeholder: "The plan's limit",
  },
];

interface SettingsProps {
  readonly values: Values;
  readonly validation: Validation;
  readonly readOnly: boolean;
  onChange(values: Values): void;
}

export function WorkflowSettings({
  values,
  validation: { problems, warnings, notices },
  readOnly,
  onChange,
}: SettingsProps): ReactNode {
  const isAtField = ({ nodeId, field = '' }: Problem): boolean =>
    !nodeId && shownFields(SETTINGS_FIELDS, values).some(({ name }) => name === field.split(/\W/)[0]);
  const messagesOf = (some: readonly Problem[]): string[] => some.map(({ message }) => message);
  const byField = problemsOf(messagesOf(problems.filter(isAtField)).join('; '), SETTINGS_FIELDS, values);
  const errors = new Set(messagesOf(problems.filter((problem) => !isAtField(problem))));
  const cautions = new Set([...messagesOf(warnings), ...notices]);
  return (
    <Card title="Workflow">
      {[...errors].map((text) => (
        <Notice key={text} tone="bad">
          {text}
        </Notice>
      ))}
      {[...cautions].map((text) => (
        <Notice key={text} tone="warn">
          {text}
        </Notice>
      ))}
      <fieldset disabled={readOnly}>
        <Fields fields={SETTINGS_FIELDS} values={values} problems={byField} onChange={onChange} />
      </fieldset>
      <SubscriptionsOf workflowId={String(values.id)} />
      <p className="hint">
        Select a node to edit it. A new node follows the selected one; drag between the dots to join others.
      </p>
    </Card>
  );
}
