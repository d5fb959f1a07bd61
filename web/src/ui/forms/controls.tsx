import { type ChangeEvent, type ReactNode, useState } from 'react';
import { isJson, parseJson, prettyJson } from '../../api/json';
import { type ControlProps, choiceOf } from './field-spec';

export interface Labelling {
  readonly id: string;
  readonly 'aria-label'?: string;
  readonly 'aria-describedby'?: string;
  readonly 'aria-invalid'?: boolean;
}

interface Codec {
  /** An input's type. Without one, the control is a text area. */
  readonly type?: string;
  format(value: unknown): string;
  parse(text: string): unknown;
}

const asIs = { format: String, parse: String };

function localTime(value: unknown): string {
  const time = new Date(String(value));
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** What opens like an object is meant as JSON, so its mistakes are reported. */
function parseValue(text: string): unknown {
  return /^\s*\{\s*"/.test(text) || isJson(text) ? parseJson(text) : text;
}

const formatValue = (value: unknown): string =>
  typeof value === 'string' && !isJson(value) ? value : prettyJson(value);

const CODECS: Readonly<Record<string, Codec>> = {
  text: { ...asIs, type: 'text' },
  password: { ...asIs, type: 'password' },
  code: asIs,
  number: { type: 'number', format: String, parse: Number },
  time: { type: 'datetime-local', format: localTime, parse: (text) => new Date(text).toISOString() },
  json: { format: prettyJson, parse: parseJson },
  value: { format: formatValue, parse: parseValue },
  list: {
    type: 'text',
    format: (items) => [items].flat().join(', '),
    parse: (text) =>
      text
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean),
  },
};

/** Keeps the text as it is typed, and reports its value. Text that has none stops the form from being sent. */
export function TypedControl({ spec, value, onChange, ...labelling }: ControlProps & Labelling): ReactNode {
  const { kind = 'text', required, placeholder, rows = 4 } = spec;
  const { type, format, parse } = CODECS[kind] as Codec;
  const [text, setText] = useState(() => (value === undefined || value === null ? '' : format(value)));
  const [problem, setProblem] = useState('');

  const edit = ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void => {
    setText(target.value);
    try {
      onChange(target.value === '' && kind !== 'list' ? spec.blank : parse(target.value));
      target.setCustomValidity('');
      setProblem('');
    } catch (error) {
      target.setCustomValidity((error as Error).message);
      setProblem((error as Error).message);
    }
  };

  const autoComplete = spec.autoComplete ?? (kind === 'password' ? 'new-password' : 'off');
  const shared = { ...labelling, required, placeholder, autoComplete, value: text, onChange: edit, spellCheck: false };
  return (
    <>
      {type ? (
        <input type={type} step={kind === 'number' ? 'any' : undefined} {...shared} />
      ) : (
        <textarea className="mono" rows={rows} {...shared} />
      )}
      {problem && <p className="field-error">{problem}</p>}
    </>
  );
}

export function SelectControl({ spec, value, onChange, ...labelling }: ControlProps & Labelling): ReactNode {
  const current = String(value ?? '');
  const choices = (spec.choices ?? []).map(choiceOf);
  if (current && !choices.some((choice) => choice.value === current)) choices.push(choiceOf(current));
  return (
    <select
      {...labelling}
      required={spec.required}
      value={current}
      onChange={({ target }) => onChange(target.value || spec.blank)}
    >
      {!(spec.required && current) && (
        <option value="">{spec.placeholder ?? (spec.required ? 'Choose…' : 'None')}</option>
      )}
      {choices.map((choice) => (
        <option key={choice.value} value={choice.value}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}

export function ChoicesControl({ spec, value, onChange }: ControlProps): ReactNode {
  const ticked = (value ?? []) as string[];
  const toggle = (item: string): void =>
    onChange(ticked.includes(item) ? ticked.filter((other) => other !== item) : [...ticked, item]);
  return (
    <div className="choices">
      {(spec.choices ?? []).map(choiceOf).map((choice) => (
        <label key={choice.value} className="check">
          <input type="checkbox" checked={ticked.includes(choice.value)} onChange={() => toggle(choice.value)} />
          {choice.label}
        </label>
      ))}
    </div>
  );
}
