import { Play, Save } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Link, useLocation, useParams } from 'wouter';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { queryClient, useApi } from '../../api/queries';
import type { NodeDefinition, NodeType, Validation, Workflow } from '../../api/types';
import { ActionButton, Button } from '../../ui/button';
import { counted } from '../../ui/format';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { ConfirmButton, FormButton } from '../../ui/forms/form-dialog';
import { Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { AddNode } from './add-node';
import { arranged, placeAfter } from './arrange';
import { Canvas, LeaveLoop, type NodeLook, type Place } from './canvas';
import { bodyOf, changeNode, connect, type Edit, editAt, freeId, graphAt, idsIn } from './graph';
import { NodeForm } from './node-form';
import { useDraft } from './use-draft';
import { useValidation } from './use-validation';
import { WorkflowSettings } from './workflow-settings';

const INPUT_FIELDS: FieldSpec[] = [
  { name: 'input', label: 'Input, as JSON', kind: 'json', rows: 8, placeholder: '{}' },
];

function lookOf(node: NodeDefinition, { problems, warnings }: Validation): NodeLook {
  const ids = [node.id, ...idsIn(bodyOf(node))];
  const countIn = (list: Validation['problems']): number =>
    list.filter(({ nodeId }) => nodeId && ids.includes(nodeId)).length;
  if (countIn(problems) > 0) return { tone: 'bad', note: `${node.type} · ${counted(countIn(problems), 'problem')}` };
  if (countIn(warnings) > 0) return { tone: 'warn', note: `${node.type} · ${counted(countIn(warnings), 'warning')}` };
  return { tone: 'neutral', note: node.type };
}

function Editor({ saved, types }: { saved: Workflow; types: readonly NodeType[] }): ReactNode {
  const path = `/api/workflows/${saved.id}`;
  const can = useCan();
  const readOnly = !can('workflow:Write');
  const [, navigate] = useLocation();
  const draft = useDraft(saved.id, saved);
  const validation = useValidation(draft.value);
  const [place, setPlace] = useState<Place>({ loops: [] });
  const [discards, setDiscards] = useState(0);
  const inspector = useRef<HTMLDivElement>(null);

  const graph = arranged(graphAt(draft.value, place.loops));
  const node = graph.nodes.find(({ id }) => id === place.selectedId);
  const type = types.find((known) => known.type === node?.type);
  const select = (selectedId: string | undefined): void => setPlace({ ...place, selectedId });
  const edit = (change: Edit): void =>
    draft.change(
      (workflow) => ({ ...workflow, ...editAt(workflow, place.loops, (inner) => change(arranged(inner))) }) as Workflow,
    );

  const add = (added: NodeType): void => {
    const id = freeId(added.type, idsIn(draft.value));
    edit((current) => {
      const grown = {
        ...current,
        nodes: [...current.nodes, { id, type: added.type, config: {}, position: placeAfter(current, node?.id) }],
      };
      return node ? connect(grown, node.id, id, types) : grown;
    });
    select(id);
  };

  const save = async (): Promise<void> => {
    // Such a field still holds its last good value, which would be saved in place of what the user sees.
    if (inspector.current?.querySelector('textarea:invalid:not(:placeholder-shown)'))
      throw new Error('A field of this node is not valid JSON.');
    if (!draft.isChanged) return;
    queryClient.setQueryData([path], await call<Workflow>('PUT', path, draft.value));
    draft.discard();
  };

  const run = async ({ input = {} }: Values): Promise<void> => {
    await save();
    navigate(`/runs/${(await call<{ runId: string }>('POST', `${path}/run`, input)).runId}`);
  };

  const discard = async (): Promise<void> => {
    draft.discard();
    setPlace({ loops: [] });
    setDiscards(discards + 1);
  };

  const actions = (
    <>
      <LeaveLoop place={place} onChange={setPlace} />
      {node && <Button label="Workflow settings" onClick={() => select(undefined)} />}
      {!readOnly && <AddNode types={types} onAdd={add} />}
      {draft.isChanged && (
        <ConfirmButton label="Discard" verb="Discard" action={discard}>
          The workflow goes back to how it is saved.
        </ConfirmButton>
      )}
      {!readOnly && <ActionButton icon={Save} label="Save" action={save} done="Workflow saved" />}
      {can('workflow:Run') && (
        <FormButton
          variant="primary"
          icon={Play}
          label="Run"
          fields={INPUT_FIELDS}
          submitLabel={draft.isChanged ? 'Save and run' : 'Run'}
          onSubmit={run}
        />
      )}
    </>
  );
  const state = [
    `Version ${saved.version}`,
    draft.isChanged && 'unsaved changes',
    !validation.valid && counted(validation.problems.length, 'problem'),
  ];
  const lead = (
    <>
      {state.filter(Boolean).join(' · ')} · <Link href={`/runs?workflowId=${saved.id}`}>Its runs</Link>
    </>
  );
  return (
    <Page title={saved.name} lead={lead} parent={{ href: '/workflows', label: 'Workflows' }} actions={actions}>
      <div className="workbench" key={`${discards} ${place.loops}`}>
        <Canvas
          graph={graph}
          selectedId={node?.id}
          lookOf={(drawn) => lookOf(drawn, validation)}
          onSelect={select}
          onMove={
            readOnly
              ? undefined
              : (id, position) => edit((current) => changeNode(current, id, (moved) => ({ ...moved, position })))
          }
          onConnect={readOnly ? undefined : (from, to) => edit((current) => connect(current, from, to, types))}
        />
        <div className="inspector" ref={inspector}>
          {node && type ? (
            <NodeForm
              key={node.id}
              {...{ node, type, graph, readOnly, edit }}
              takenIds={idsIn(draft.value)}
              onSelect={select}
              problems={[...validation.problems, ...validation.warnings].filter(({ nodeId }) => nodeId === node.id)}
              onEnterLoop={() => setPlace({ loops: [...place.loops, node.id] })}
            />
          ) : (
            <WorkflowSettings
              values={draft.value}
              validation={validation}
              readOnly={readOnly}
              onChange={(values) => draft.change(() => values as Workflow)}
            />
          )}
        </div>
      </div>
    </Page>
  );
}

export function EditorPage(): ReactNode {
  const workflow = useApi<Workflow>(`/api/workflows/${useParams().id}`);
  const types = useApi<{ nodeTypes: NodeType[] }>('/api/workflows/node-types');
  return (
    <Loaded query={workflow}>
      {(saved) => <Loaded query={types}>{({ nodeTypes }) => <Editor saved={saved} types={nodeTypes} />}</Loaded>}
    </Loaded>
  );
}
