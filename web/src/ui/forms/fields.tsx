import { type ReactNode, useId } from 'react';
import { ChoicesControl, SelectControl, TypedControl } from './controls';
import { type ControlProps, type FieldSpec, shownFields, type Values } from './field-spec';
import { type Problems, problemsWithin } from './problems';

export function Field({ problem, problems, ...props }: ControlProps & { problem?: string }): ReactNode {
  const { spec, value, onChange } = props;
  const id = useId();
  const labelling = { id, 'aria-describedby': `${id}-notes`, 'aria-invalid': Boolean(problem) };
  const notes = (
    <div id={`${id}-notes`}>
      {problem && (
        <p className="field-error" role="alert">
          {problem}
        </p>
      )}
      {spec.hint && <p className="hint">{spec.hint}</p>}
    </div>
  );

  const className = spec.kind === 'json' || spec.kind === 'code' ? 'field broad' : 'field';
  const Group = spec.control ?? (spec.kind === 'choices' ? ChoicesControl : undefined);
  if (Group) {
    return (
      <fieldset className={className}>
        <legend>{spec.label}</legend>
        <Group {...props} problems={problems} />
        {notes}
      </fieldset>
    );
  }
  if (spec.kind === 'checkbox') {
    return (
      <div className="field">
        <label className="check">
          <input
            type="checkbox"
            {...labelling}
            checked={(value ?? spec.tickedByDefault) === true}
            onChange={({ target }) => onChange(target.checked)}
          />
          {spec.label}
        </label>
        {notes}
      </div>
    );
  }
  const Control = spec.choices ? SelectControl : TypedControl;
  return (
    <div className={className}>
      <label htmlFor={id}>{spec.label}</label>
      <Control {...props} {...labelling} />
      {notes}
    </div>
  );
}

interface FieldsProps {
  readonly fields: readonly FieldSpec[];
  readonly values: Values;
  readonly problems?: Problems;
  onChange(values: Values): void;
}

function keptValues({ keepsOnly }: FieldSpec, values: Values): Values {
  if (!keepsOnly) return values;
  return Object.fromEntries(
    Object.keys(values).map((name) => [name, keepsOnly.includes(name) ? values[name] : undefined]),
  );
}

export function Fields({ fields, values, problems = {}, onChange }: FieldsProps): ReactNode {
  return (
    <div className="fields">
      {shownFields(fields, values).map((spec) => (
        <Field
          key={`${spec.name} ${fields.indexOf(spec)}`}
          spec={spec}
          value={values[spec.name]}
          problem={problems[spec.name]}
          problems={problemsWithin(problems, spec.name)}
          onChange={(value) => onChange({ ...keptValues(spec, values), [spec.name]: value })}
        />
      ))}
    </div>
  );
}
