import type { FieldSpec } from '../../ui/forms/field-spec';

export const MODE_FIELD: FieldSpec = {
  name: 'mode',
  label: 'Mode',
  required: true,
  hint: 'Monitor mode lets everything through, malware included, and records what it would have stopped.',
  choices: [
    { value: 'enforce', label: 'Enforce' },
    { value: 'monitor', label: 'Monitor only' },
  ],
};
