import { type ReactNode, useId } from 'react';
import { ChoicesControl, SelectControl, TypedControl } from './controls';
import type { ControlProps, FieldSpec, Values } from './field-spec';

export type Problems = Readonly<Record<string, string>>;

/** Sorts the server's "field: problem; field.part: problem" by field. What names none of them goes under ''. */
export function problemsOf(message: string | undefined, fields: readonly FieldSpec[]): Problems {
  const problems: Record<string, string> = {};
  for (const part of message?.split('; ') ?? []) {
    const [, name = '', inner = '', problem = ''] = /^(\w+)\.?(\S*): (.*)$/s.exec(part) ?? [];
    const [key, text] = fields.some((field) => field.name === name) ? [name, `${inner} ${problem}`.trim()] : ['', part];
    problems[key] = problems[key] ? `${problems[key]}; ${text}` : text.charAt(0).toUpperCase() + text.slice(1);
  }
  return problems;
}

export function Field({ problem, ...props }: ControlProps & { problem?: string }): ReactNode {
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

  const Group = spec.control ?? (spec.kind === 'choices' ? ChoicesControl : undefined);
  if (Group) {
    return (
      <fieldset className="field">
        <legend>{spec.label}</legend>
        <Group {...props} />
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
    <div className={spec.kind === 'json' || spec.kind === 'code' ? 'field broad' : 'field'}>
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

export const shownFields = (fields: readonly FieldSpec[], values: Values): FieldSpec[] =>
  fields.filter(({ shownIf }) => shownIf?.(values) ?? true);

function keptValues({ keepsOnly }: FieldSpec, values: Values): Values {
  return keepsOnly ? Object.fromEntries(keepsOnly.map((name) => [name, values[name]])) : values;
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
          onChange={(value) => onChange({ ...keptValues(spec, values), [spec.name]: value })}
        />
      ))}
    </div>
  );
}
