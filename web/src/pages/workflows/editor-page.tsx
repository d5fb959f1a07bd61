import { Play, Save } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Link, useLocation, useParams } from 'wouter';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { useApi } from '../../api/queries';
import { Conflict } from '../../api/records';
import type { NodeDefinition, NodeType, Validation, Workflow } from '../../api/types';
import { ActionButton, Button } from '../../ui/button';
import { counted } from '../../ui/format';
import { ConflictNotice } from '../../ui/forms/conflict-notice';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { ConfirmButton, FormButton } from '../../ui/forms/form-dialog';
import { Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { toast } from '../../ui/toasts';
import { mayLeave } from '../../ui/unsaved';
import { AddNode } from './add-node';
import { arranged, placeAfter } from './arrange';
import { Canvas, LeaveLoop, type NodeLook, type Place } from './canvas';
import { bodyOf, changeNode, connect, type Edit, editAt, freeId, graphAt, idsIn } from './graph';
import { NodeForm } from './node-form';
import { UndoButtons } from './undo-buttons';
import { useDraft } from './use-draft';
import { useValidation } from './use-validation';
import { SETTINGS_FIELDS, WorkflowSettings } from './workflow-settings';

const INPUT_FIELDS: FieldSpec[] = [
  { name: 'input', label: 'Input, as JSON', kind: 'json', rows: 8, placeholder: '{}' },
];

const COMPARED_FIELDS: FieldSpec[] = [...SETTINGS_FIELDS, { name: 'graph', label: 'The graph' }];

/** Nodes and edges are saved together, so a conflict treats them as one field. */
const compared = (workflow: Workflow): Values => ({
  ...workflow,
  graph: { nodes: workflow.nodes, edges: workflow.edges },
});

/** The text field that is being typed in, if any. */
const typing = (): Element | undefined => document.querySelector('textarea:focus, input:focus') ?? undefined;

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
  const draft = useDraft(path, saved);
  const validation = useValidation(draft.value);
  const [chosen, setPlace] = useState<Place>({ loops: [] });
  // An undo may have taken away the loop that was open.
  const place: Place = chosen.loops.every((id) => idsIn(draft.value).includes(id)) ? chosen : { loops: [] };
  const [conflict, setConflict] = useState<Conflict>();
  const [discards, setDiscards] = useState(0);
  const inspector = useRef<HTMLDivElement>(null);

  const graph = arranged(graphAt(draft.value, place.loops));
  const node = graph.nodes.find(({ id }) => id === place.selectedId);
  const type = types.find((known) => known.type === node?.type);
  // Text that is not valid JSON is in no draft, and goes with its field.
  const go = (to: Place): void => {
    if (mayLeave(inspector.current)) setPlace(to);
  };
  const select = (selectedId: string | undefined): void => go({ ...place, selectedId });
  const edit = (change: Edit, gesture: unknown = typing()): void =>
    draft.change(
      (workflow) => ({ ...workflow, ...editAt(workflow, place.loops, (inner) => change(arranged(inner))) }) as Workflow,
      gesture,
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

  const save = async (over?: Workflow): Promise<void> => {
    // Such a field still holds its last good value, which would be saved in place of what the user sees.
    const controls = inspector.current?.querySelectorAll<HTMLInputElement>('input, textarea') ?? [];
    const broken = [...controls].find(({ validity }) => validity.customError || validity.badInput);
    if (broken) {
      broken.focus();
      throw new Error(`Nothing was saved. Correct ${broken.labels?.[0]?.textContent ?? 'the marked field'} first.`);
    }
    try {
      await draft.save(over);
      setConflict(undefined);
    } catch (error) {
      if (error instanceof Conflict) setConflict(error);
      throw error;
    }
  };

  const run = async ({ input = {} }: Values): Promise<void> => {
    // A conflict is settled in the editor, not in this dialog.
    await save().catch(({ message }: Error) => Promise.reject(new Error(message)));
    navigate(`/runs/${(await call<{ runId: string }>('POST', `${path}/run`, input)).runId}`);
  };

  const discard = async (): Promise<void> => {
    draft.discard();
    setConflict(undefined);
    setPlace({ loops: [] });
    setDiscards(discards + 1);
  };

  const actions = (
    <>
      <LeaveLoop place={place} onChange={go} />
      {!readOnly && <UndoButtons undo={draft.undo} redo={draft.redo} />}
      {node && <Button label="Workflow settings" onClick={() => select(undefined)} />}
      {!readOnly && <AddNode types={types} onAdd={add} />}
      {draft.isChanged && (
        <ConfirmButton label="Discard" verb="Discard" action={discard}>
          The workflow goes back to how it is saved.
        </ConfirmButton>
      )}
      {!readOnly && <ActionButton icon={Save} label="Save" action={() => save()} done="Workflow saved" />}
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
      {conflict && draft.isChanged && (
        <ConflictNotice
          fields={COMPARED_FIELDS}
          theirs={compared(conflict.theirs as Workflow)}
          base={compared(draft.base)}
          mine={compared(draft.value)}
          saveMine={() => save(conflict.theirs as Workflow).then(() => toast('Workflow saved'))}
          onTakeTheirs={discard}
        />
      )}
      <div className="workbench" key={`${discards} ${place.loops}`}>
        <Canvas
          graph={graph}
          selectedId={node?.id}
          lookOf={(drawn) => lookOf(drawn, validation)}
          onSelect={select}
          onMove={
            readOnly
              ? undefined
              : (id, position) => edit((current) => changeNode(current, id, (moved) => ({ ...moved, position })), id)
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
              onEnterLoop={() => go({ loops: [...place.loops, node.id] })}
            />
          ) : (
            <WorkflowSettings
              values={draft.value}
              validation={validation}
              readOnly={readOnly}
              onChange={(values) => draft.change(() => values as Workflow, typing())}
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
      {(saved) => (
        <Loaded query={types}>{({ nodeTypes }) => <Editor key={saved.id} saved={saved} types={nodeTypes} />}</Loaded>
      )}
    </Loaded>
  );
}
