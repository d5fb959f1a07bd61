import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { isJson, isSameJson, parseJson, prettyJson } from '../../api/json';
import { useUnsaved } from '../unsaved';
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

/** What opens like an object or a list is meant as JSON, so its mistakes are reported. `{{` opens an expression. */
const OPENS_AS_JSON = /^\s*(\{(?!\{)|\[\s*($|["[]|\{(?!\{)|-?[\d.]+\s*(,|$)))/;

const isMeantAsJson = (text: string): boolean => OPENS_AS_JSON.test(text) || isJson(text);

function parseTyped(text: string, advice = ''): unknown {
  if (isJson(text)) return parseJson(text);
  // Each browser words its own message differently, and none for people.
  throw new Error(`This is not valid JSON. Check its quotes, commas and brackets.${advice}`);
}

const parseValue = (text: string): unknown =>
  isMeantAsJson(text) ? parseTyped(text, ' If it is text, put it in double quotes.') : text;

const formatValue = (value: unknown): string =>
  typeof value === 'string' && !isMeantAsJson(value) ? value : prettyJson(value);

const CODECS: Readonly<Record<string, Codec>> = {
  text: { ...asIs, type: 'text' },
  password: { ...asIs, type: 'password' },
  code: asIs,
  number: { type: 'number', format: String, parse: Number },
  time: { type: 'datetime-local', format: localTime, parse: (text) => new Date(text).toISOString() },
  json: { format: prettyJson, parse: parseTyped },
  value: { format: formatValue, parse: parseValue },
  list: {
    type: 'text',
    format: (items) => [items].flat().join(', '),
    parse: (text) =>
      text
        .split(/[,;]/)
        .map((item) => item.trim())
        .filter(Boolean),
  },
};

/** Keeps the text as it is typed, and reports its value. Text that has none stops the form from being sent. */
export function TypedControl({ spec, value, onChange, ...labelling }: ControlProps & Labelling): ReactNode {
  const { kind = 'text', required, placeholder, rows = 4 } = spec;
  const { type, format, parse } = CODECS[kind] as Codec;
  const control = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const untyped = { text: value === undefined || value === null ? '' : format(value), value, problem: '' };
  const [typed, setTyped] = useState(untyped);
  const [given, setGiven] = useState(value);
  if (!isSameJson(value, given)) {
    setGiven(value);
    // Such as by an undo, or by what somebody else has saved.
    if (!isSameJson(value, typed.value)) setTyped(untyped);
  }
  const { text, problem } = typed;
  useLayoutEffect(() => control.current?.setCustomValidity(problem), [problem]);
  useUnsaved(control, problem !== '');

  const edit = (edited: string): void => {
    try {
      const isBlank = (kind === 'json' ? edited.trim() : edited) === '' && (kind !== 'list' || 'blank' in spec);
      const parsed = isBlank ? spec.blank : parse(edited);
      setTyped({ text: edited, value: parsed, problem: '' });
      onChange(parsed);
    } catch (error) {
      setTyped({ text: edited, value, problem: (error as Error).message });
    }
  };

  const shared = {
    ...labelling,
    ...(problem && { 'aria-invalid': true }),
    ref: control,
    required,
    placeholder,
    autoComplete: spec.autoComplete ?? (kind === 'password' ? 'new-password' : 'off'),
    spellCheck: false,
    value: text,
    onChange: ({ target }: { target: { value: string } }) => edit(target.value),
  };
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
