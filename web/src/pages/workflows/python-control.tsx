import { type ReactNode, useId } from 'react';
import { TypedControl } from '../../ui/forms/controls';
import type { ControlProps } from '../../ui/forms/field-spec';
import { useValidation } from './use-validation';

/** A function's code, with the syntax error that the editor would show for it in a node. */
export function PythonControl(props: ControlProps): ReactNode {
  const id = useId();
  const nodes = [{ id: 'code', type: 'python', config: { code: props.value } }];
  const { problems } = useValidation({ name: 'Function', nodes, edges: [] });
  // Which steps it can read depends on the node that uses it.
  const error = problems.map(({ message }) => /SyntaxError.*/s.exec(message)?.[0]).find(Boolean);
  return (
    <>
      <TypedControl {...props} id={id} aria-label={props.spec.label} aria-invalid={Boolean(error)} />
      {error && (
        <p className="field-error" role="alert">
          {error}
        </p>
      )}
    </>
  );
}
