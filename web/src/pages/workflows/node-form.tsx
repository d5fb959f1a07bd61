import { Pencil, Repeat, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EdgeDefinition, NodeDefinition, NodeType, Problem } from '../../api/types';
import { Button } from '../../ui/button';
import { counted } from '../../ui/format';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { Field, Fields } from '../../ui/forms/fields';
import { FormButton } from '../../ui/forms/form-dialog';
import { problemsOf } from '../../ui/forms/problems';
import { Card } from '../../ui/layout';
import { Notice } from '../../ui/states';
import { bodyOf, changeNode, type Edit, type Graph, isLoop, removeNode, renameNode } from './graph';
import { edgesField, GENERAL_FIELDS, useConfigFields } from './node-fields';

const ID_FIELDS: FieldSpec[] = [
  { name: 'id', label: 'ID', required: true, hint: 'Expressions read its output as steps.ID, and are not rewritten.' },
];

interface NodeFormProps {
  readonly node: NodeDefinition;
  readonly type: NodeType;
  readonly graph: Graph;
  readonly takenIds: readonly string[];
  readonly problems: readonly Problem[];
  readonly readOnly: boolean;
  edit(edit: Edit): void;
  onSelect(id: string | undefined): void;
  onEnterLoop(): void;
}

/** `Node "a", config.url: is required` becomes `url: is required`, as a form expects it. */
const withoutPlace = ({ message }: Problem): string =>
  message
    .replace(/^Node "[^"]*"[,:] (config\.)?/, '')
    .replace('retry.max_attempts', 'attempts')
    .replaceAll('; ', ', ');

export function NodeForm({
  node,
  type,
  graph,
  takenIds,
  problems,
  readOnly,
  edit,
  onSelect,
  onEnterLoop,
}: NodeFormProps): ReactNode {
  const { id } = node;
  const configFields = useConfigFields(type);
  const message = problems.length > 0 ? problems.map(withoutPlace).join('; ') : undefined;
  const byField = problemsOf(message, [...configFields, ...GENERAL_FIELDS], node.config);
  const change = (changes: Partial<NodeDefinition>): void =>
    edit((current) => changeNode(current, id, (old) => ({ ...old, ...changes })));

  const changeGeneral = ({ attempts, ...own }: Values): void =>
    change({ ...own, retry: attempts === undefined ? undefined : { max_attempts: Number(attempts) } });

  const changeEdges = (outgoing: unknown): void => {
    const own = (outgoing as Partial<EdgeDefinition>[]).map((edge) => ({ to: '', ...edge, from: id }));
    edit((current) => ({ ...current, edges: [...current.edges.filter(({ from }) => from !== id), ...own] }));
  };

  const rename = async (values: Values): Promise<void> => {
    const newId = String(values.id);
    if (newId !== id && takenIds.includes(newId)) throw new Error('id: another node has it');
    edit((current) => renameNode(current, id, newId));
    onSelect(newId);
  };

  const actions = !readOnly && (
    <>
      <FormButton
        iconOnly
        icon={Pencil}
        label="Change the ID"
        fields={ID_FIELDS}
        initial={{ id }}
        submitLabel="Change"
        onSubmit={rename}
      />
      <Button
        iconOnly
        icon={Trash2}
        label="Remove the node"
        onClick={() => edit((current) => removeNode(current, id))}
      />
    </>
  );
  return (
    <Card title={id} actions={actions}>
      <p className="muted">{type.summary.replaceAll('`', '')}</p>
      {byField[''] && <Notice tone="bad">{byField['']}</Notice>}
      {isLoop(node) && (
        <Button
          icon={Repeat}
          label={`Open the body (${counted(bodyOf(node).nodes.length, 'node')})`}
          onClick={onEnterLoop}
        />
      )}
      <fieldset className="stack" disabled={readOnly}>
        <Fields
          fields={configFields}
          values={node.config}
          problems={byField}
          onChange={(config) => change({ config })}
        />
        <Field
          spec={edgesField(
            type,
            graph.nodes.map((other) => other.id),
          )}
          value={graph.edges.filter(({ from }) => from === id)}
          onChange={changeEdges}
        />
        <Fields
          fields={GENERAL_FIELDS}
          values={{ name: node.name, timeoutMs: node.timeoutMs, attempts: node.retry?.max_attempts }}
          problems={byField}
          onChange={changeGeneral}
        />
      </fieldset>
    </Card>
  );
}
