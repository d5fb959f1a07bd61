// What a form needs to edit a saved record: only changes are sent, and never over somebody else's.
import { assertUnchanged, changeRecord } from '../../api/records';
import { changedValues, type FieldSpec, type Values } from './field-spec';
import type { FormProps } from './form';

interface EditOptions<Saved> {
  /** Default: PATCH. */
  readonly method?: 'PUT';
  /** The form's values, where they are not the record's own fields. */
  valuesOf?(record: Saved): Values;
  bodyOf?(changes: Values, values: Values): unknown;
}

/** A field that is left out would keep its value. An empty password means just that. */
function emptyOf(field: FieldSpec | undefined): unknown {
  if (!field || field.kind === 'password') return undefined;
  if (field.kind === 'json' || field.parts) return {};
  return field.choices || field.control || field.kind === 'number' || field.kind === 'time' ? null : '';
}

export function editing<Saved extends object>(
  path: string,
  record: Saved,
  fields: readonly FieldSpec[],
  { method, valuesOf = (saved) => saved as Values, bodyOf = (changes) => changes }: EditOptions<Saved> = {},
): Pick<FormProps, 'fields' | 'initial' | 'onSubmit' | 'isEdit'> {
  const onSubmit = async (values: Values, shown: Values, overrides = false): Promise<Values> => {
    const changed = changedValues(values, shown);
    // A busy device's state would otherwise have changed again each time.
    const watched = Object.keys(values).filter((name) => !(overrides && name in changed));
    const changes = Object.entries(changed).map(([name, value]) => [
      name,
      value === undefined ? emptyOf(fields.find((field) => field.name === name)) : value,
    ]);
    const saved = await changeRecord<Saved>(method ?? 'PATCH', path, (current) => {
      assertUnchanged(valuesOf(current), shown, watched);
      return bodyOf(Object.fromEntries(changes), values);
    });
    return valuesOf(saved);
  };
  return { fields, initial: valuesOf(record), onSubmit, isEdit: true };
}
