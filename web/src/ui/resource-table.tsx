// A collection with the usual create, edit and delete.
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Access, useCan } from '../api/caller';
import { call } from '../api/client';
import { humanise } from './format';
import { type FieldSpec, givenValues, type Values } from './forms/field-spec';
import { ConfirmButton, FormButton } from './forms/form-dialog';
import { editing } from './forms/record-form';
import { Card } from './layout';
import { type Collection, PagedTable } from './paged-list';
import { type Issued, SecretDialog } from './secret-dialog';
import type { Column } from './table';

interface ResourceProps<Row> extends Collection {
  readonly title: string;
  /** In lower case, without an article. */
  readonly noun: string;
  readonly write: Access;
  readonly columns: readonly Column<Row>[];
  readonly wide?: boolean;
  /** Without fields, that action is not offered. */
  readonly createFields?: readonly FieldSpec[];
  readonly editFields?: readonly FieldSpec[];
  readonly defaults?: Values;
  /** In place of the plain POST. An answer with an `apiKey` is shown once. */
  create?(values: Values): Promise<unknown>;
  readonly deleteLabel?: string;
  /** What deleting brings about. */
  readonly deleteWarning?: string;
  nameOf?(row: Row): string;
  isFixed?(row: Row): boolean;
  canEdit?(row: Row): boolean;
  canDelete?(row: Row): boolean;
  rowActions?(row: Row, showKey: (issued: Issued) => void): ReactNode;
  readonly actions?: ReactNode;
}

export function ResourceTable<Row extends { id?: string; name?: string }>(props: ResourceProps<Row>): ReactNode {
  const { path, noun, wide, createFields, editFields, deleteLabel = 'Delete' } = props;
  const canWrite = useCan()(props.write);
  const [issued, setIssued] = useState<Issued>();

  const create = async (values: Values): Promise<void> => {
    const given = givenValues(values);
    const created = (await (props.create?.(given) ?? call('POST', path, given))) as Partial<Issued> | undefined;
    if (created?.apiKey) setIssued(created as Issued);
  };

  const actionsOf = (row: Row): ReactNode => {
    const name = props.nameOf?.(row) ?? row.name;
    const address = `${path}/${encodeURIComponent(row.id ?? row.name ?? '')}`;
    if (props.isFixed?.(row)) return null;
    return (
      <>
        {props.rowActions?.(row, setIssued)}
        {editFields && props.canEdit?.(row) !== false && (
          <FormButton
            iconOnly
            icon={Pencil}
            label={`Edit ${name}`}
            wide={wide}
            done="Saved"
            {...editing(address, row, editFields)}
          />
        )}
        {props.canDelete?.(row) !== false && (
          <ConfirmButton
            iconOnly
            icon={Trash2}
            label={`${deleteLabel} ${name}`}
            verb={deleteLabel}
            action={() => call('DELETE', address)}
          >
            {props.deleteWarning ?? 'This cannot be undone.'}
          </ConfirmButton>
        )}
      </>
    );
  };

  const actionColumn: Column<Row> = { title: 'Actions', look: 'actions', cell: actionsOf };
  const newButton = createFields && (
    <FormButton
      variant="primary"
      icon={Plus}
      label={`New ${noun}`}
      submitLabel="Create"
      wide={wide}
      fields={createFields}
      initial={props.defaults}
      onSubmit={create}
      done={`${humanise(noun)} created`}
    />
  );
  return (
    <Card
      flush
      title={props.title}
      actions={
        canWrite && (
          <>
            {props.actions}
            {newButton}
          </>
        )
      }
    >
      <PagedTable {...props} columns={canWrite ? [...props.columns, actionColumn] : props.columns} />
      {issued && <SecretDialog issued={issued} onClose={() => setIssued(undefined)} />}
    </Card>
  );
}
