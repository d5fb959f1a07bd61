// A form is data: a list of fields over an object of values.
import type { ReactNode } from 'react';
import { isSameJson } from '../../api/json';

export type Values = Readonly<Record<string, unknown>>;

export interface Choice {
  readonly value: string;
  readonly label: string;
}

export interface ControlProps {
  readonly spec: FieldSpec;
  readonly value: unknown;
  /** Those of its parts. */
  readonly problems?: Readonly<Record<string, string>>;
  onChange(value: unknown): void;
}

export interface FieldSpec {
  readonly name: string;
  readonly label: string;
  /** Default: `select` with choices, and otherwise `text`. A `list` is typed with commas; `choices` are ticked; a `value` is JSON or else text. */
  readonly kind?:
    | 'text'
    | 'password'
    | 'code'
    | 'number'
    | 'time'
    | 'list'
    | 'json'
    | 'value'
    | 'select'
    | 'checkbox'
    | 'choices';
  /** In place of a kind. */
  readonly control?: (props: ControlProps) => ReactNode;
  /** The fields of a group, or of each item of a list. */
  readonly parts?: readonly FieldSpec[];
  readonly itemNoun?: string;
  readonly choices?: readonly (Choice | string)[];
  readonly hint?: string;
  readonly placeholder?: string;
  readonly required?: boolean;
  readonly autoComplete?: string;
  /** How a checkbox looks until it has a value. */
  readonly tickedByDefault?: boolean;
  readonly rows?: number;
  /** The value of the field once it has been emptied. Default: it is left out of a new record, and cleared in a saved one. */
  readonly blank?: unknown;
  /** For a field that decides which others there are: when it changes, only these keep their values. */
  readonly keepsOnly?: readonly string[];
  readonly shownIf?: (values: Values) => boolean;
}

export const choiceOf = (choice: Choice | string): Choice =>
  typeof choice === 'string' ? { value: choice, label: choice } : choice;

export const choicesById = (records: readonly { id: string; name: string }[]): Choice[] =>
  records.map(({ id, name }) => ({ value: id, label: name }));

export const givenValues = (values: Values): Values =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined && value !== null));

export const shownFields = (fields: readonly FieldSpec[], values: Values): FieldSpec[] =>
  fields.filter(({ shownIf }) => shownIf?.(values) ?? true);

/** Only these are sent, so that an edit neither undoes someone else's nor fills the audit log. */
export const changedValues = (values: Values, before: Values): Values =>
  Object.fromEntries(Object.entries(values).filter(([name, value]) => !isSameJson(value, before[name])));

export const isEdited = (values: Values, before: Values): boolean =>
  Object.keys(changedValues(values, before)).length > 0;

export const NAME_FIELD: FieldSpec = { name: 'name', label: 'Name', required: true };
