// Controls for a field whose value is an object, or a list of objects.
import { Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../button';
import type { ControlProps, FieldSpec, Values } from './field-spec';
import { Fields } from './fields';
import { problemsWithin } from './problems';

function GroupControl({ spec, value, problems, onChange }: ControlProps): ReactNode {
  return (
    <div className="group">
      <Fields fields={spec.parts ?? []} values={(value ?? {}) as Values} problems={problems} onChange={onChange} />
    </div>
  );
}

function ListControl({ spec: { parts = [], itemNoun }, value, problems, onChange }: ControlProps): ReactNode {
  const items = (value ?? []) as Values[];
  // Controls keep their own text, so they are made anew when a removal shifts the items.
  const [removals, setRemovals] = useState(0);
  const remove = (index: number): void => {
    setRemovals(removals + 1);
    onChange(items.toSpliced(index, 1));
  };
  return (
    <div className="stack tight">
      {[...items.entries()].map(([position, item]) => (
        <div key={`${removals} ${position}`} className="group removable">
          <Fields
            fields={parts}
            values={item}
            problems={problemsWithin(problems, position)}
            onChange={(changed) => onChange(items.with(position, changed))}
          />
          <Button
            iconOnly
            icon={Trash2}
            label={`Remove ${itemNoun} ${position + 1}`}
            onClick={() => remove(position)}
          />
        </div>
      ))}
      <div>
        <Button variant="small" icon={Plus} label={`Add ${itemNoun}`} onClick={() => onChange([...items, {}])} />
      </div>
    </div>
  );
}

export const groupOf = (parts: readonly FieldSpec[]): Partial<FieldSpec> => ({ control: GroupControl, parts });

export const listOf = (itemNoun: string, parts: readonly FieldSpec[]): Partial<FieldSpec> => ({
  control: ListControl,
  parts,
  itemNoun,
});
