import { type ReactNode, useId } from 'react';
import { useApi } from '../../api/queries';
import type { Reach } from '../../api/types';
import { counted } from '../../ui/format';
import { TypedControl } from '../../ui/forms/controls';
import type { ControlProps } from '../../ui/forms/field-spec';
import { visible } from '../../ui/text';

function describe({ fanouts, recipients }: Reach): string {
  if (fanouts.length === 0) return 'No fan-out has these tags.';
  const names = fanouts.map(({ name, entities }) => `${visible(name)} (${entities})`).join(', ');
  return `These tags reach ${counted(recipients, 'device')}: ${names}.`;
}

/** A message's tags, and the fan-outs that they would send it to. */
export function TagsControl(props: ControlProps): ReactNode {
  const id = useId();
  const tags = (props.value ?? []) as string[];
  const query = new URLSearchParams(tags.map((tag) => ['tag', tag]));
  const { data, error } = useApi<Reach>(tags.length > 0 && `/api/fanouts/reach?${query}`);
  return (
    <>
      <TypedControl {...props} id={id} aria-label={props.spec.label} aria-describedby={`${id}-reach`} />
      <p id={`${id}-reach`} className="hint" aria-live="polite">
        {data ? describe(data) : error?.message}
      </p>
    </>
  );
}
