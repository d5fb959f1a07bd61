import type { ReactNode } from 'react';
import { isSameJson } from '../../api/json';
import { CONFLICT_MESSAGE } from '../../api/records';
import { ActionButton, Button } from '../button';
import { Notice } from '../states';
import { Untrusted } from '../text';
import { choiceOf, type FieldSpec, type Values } from './field-spec';

const SHOWN_CHARACTERS = 100;

function changeInWords(value: unknown, { choices = [] }: FieldSpec): string {
  if (typeof value === 'boolean') return value ? 'is now on' : 'is now off';
  const items = [value ?? []].flat().map((item) => {
    if (typeof item !== 'string') return JSON.stringify(item);
    return choices.map(choiceOf).find((choice) => choice.value === item)?.label ?? item;
  });
  const text = items.join(', ');
  if (text === '') return 'is now empty';
  return text.length > SHOWN_CHARACTERS ? 'has changed' : `is now “${text}”`;
}

interface ConflictProps {
  readonly fields: readonly FieldSpec[];
  /** The values from which the user started. */
  readonly base: Values;
  readonly theirs: Values;
  readonly mine: Values;
  saveMine(): Promise<unknown>;
  onTakeTheirs(): void;
}

/** Says what somebody else has saved, and offers both ways on. */
export function ConflictNotice({ fields, base, theirs, mine, saveMine, onTakeTheirs }: ConflictProps): ReactNode {
  const changed = fields.filter(({ name }) => !isSameJson(theirs[name], base[name]));
  const clashes = (name: string): boolean => ![base, theirs].some((other) => isSameJson(mine[name], other[name]));
  return (
    <Notice tone="bad">
      <div className="stack tight">
        <strong>{CONFLICT_MESSAGE}</strong>
        {changed.map((field) => (
          <p key={field.name}>
            {field.label} <Untrusted text={changeInWords(theirs[field.name], field)} />.{' '}
            {clashes(field.name) ? 'Saving yours replaces it.' : 'Saving yours keeps it.'}
          </p>
        ))}
        <div className="row">
          <ActionButton label="Save mine" action={saveMine} />
          <Button label="Discard mine" onClick={onTakeTheirs} />
        </div>
      </div>
    </Notice>
  );
}
