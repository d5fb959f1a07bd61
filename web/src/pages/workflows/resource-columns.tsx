// What the tables of all workflow resources have in common.
import type { FieldSpec } from '../../ui/forms/field-spec';
import type { Column } from '../../ui/table';
import { Time } from '../../ui/text';

export const NAME_COLUMN: Column<{ name: string }> = { title: 'Name', sort: 'name', cell: ({ name }) => name };
export const CHANGED_COLUMN: Column<{ updatedAt: string }> = {
  title: 'Changed',
  sort: '-updatedAt',
  cell: ({ updatedAt }) => <Time value={updatedAt} />,
};
export const DESCRIPTION_FIELD: FieldSpec = { name: 'description', label: 'Description', blank: '' };
