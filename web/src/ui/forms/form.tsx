import { type ReactNode, type SyntheticEvent, useState } from 'react';
import { useChange } from '../../api/queries';
import { Button } from '../button';
import { Notice } from '../states';
import { toast } from '../toasts';
import type { FieldSpec, Values } from './field-spec';
import { Fields, problemsOf, shownFields } from './fields';

export interface FormProps {
  readonly fields: readonly FieldSpec[];
  readonly initial?: Values;
  readonly submitLabel?: string;
  readonly isDestructive?: boolean;
  readonly readOnly?: boolean;
  /** Announced when it has succeeded. */
  readonly done?: string;
  /** Gets the values of the fields that are shown. Its error appears beside the field that it names. */
  onSubmit(values: Values): Promise<unknown>;
  onCancel?(): void;
}

export function Form(props: FormProps): ReactNode {
  const { fields, initial = {}, submitLabel = 'Save', isDestructive, readOnly, done, onSubmit, onCancel } = props;
  const [values, setValues] = useState(initial);
  const shown = shownFields(fields, values);
  const change = useChange(async () => {
    await onSubmit(Object.fromEntries(shown.map(({ name }) => [name, values[name]])));
    if (done) toast(done);
  });
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    // React would hand the event on to a form round this one's dialog.
    event.stopPropagation();
    if (!change.isPending) change.mutate();
  };
  const problems = problemsOf(change.error?.message, shown);
  return (
    <form onSubmit={submit}>
      <fieldset className="stack" disabled={readOnly}>
        {fields.length > 0 && <Fields fields={fields} values={values} problems={problems} onChange={setValues} />}
        {problems[''] && <Notice tone="bad">{problems['']}</Notice>}
        {!readOnly && (
          <div className="form-actions">
            {onCancel && <Button label="Cancel" onClick={onCancel} />}
            <Button
              type="submit"
              variant={isDestructive ? 'danger' : 'primary'}
              label={submitLabel}
              aria-busy={change.isPending}
            />
          </div>
        )}
      </fieldset>
    </form>
  );
}
