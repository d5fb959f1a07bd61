// A workflow's unsaved edits. They outlive the page, so that following a link or a reload loses nothing.
import { useEffect, useRef, useState } from 'react';
import { parseJson } from '../../api/json';
import { queryClient } from '../../api/queries';
import { assertUnchanged, changeRecord } from '../../api/records';
import type { Workflow } from '../../api/types';
import { changedValues, isEdited, type Values } from '../../ui/forms/field-spec';

const UNDO_STEPS = 200;
const PAUSE_MS = 1000;

interface Edits {
  /** The saved workflow from which the edits started. */
  readonly base: Workflow;
  readonly value: Workflow;
}

interface State {
  /** Absent while the editor shows what is saved. */
  readonly edits: Edits | undefined;
  readonly past: readonly Workflow[];
  readonly future: readonly Workflow[];
}

export interface Draft extends Edits {
  readonly isChanged: boolean;
  /** Changes of one `gesture` with no pause between them, such as a typed word or a drag, are undone together. */
  change(edit: (value: Workflow) => Workflow, gesture?: unknown): void;
  readonly undo: (() => void) | undefined;
  readonly redo: (() => void) | undefined;
  /** Throws a `Conflict`, unless it is told to save `over` what somebody else has saved. */
  save(over?: Workflow): Promise<void>;
  discard(): void;
}

const editable = ({ version, nodeCount, createdAt, updatedAt, ...fields }: Workflow): Values => fields;

/** Nodes and edges go together, since one editor's nodes may not fit another's edges. */
function changesOf(value: Workflow, base: Workflow): Values {
  const changes = changedValues(editable(value), editable(base));
  return changes.nodes || changes.edges ? { ...changes, nodes: value.nodes, edges: value.edges } : changes;
}

const editsOf = (base: Workflow, value: Workflow): Edits | undefined =>
  isEdited(editable(value), editable(base)) ? { base, value } : undefined;

function useKeptInTab(key: string, edits: Edits | undefined): void {
  useEffect(() => {
    sessionStorage.removeItem(key);
    if (!edits) return undefined;
    try {
      sessionStorage.setItem(key, JSON.stringify(edits));
    } catch {
      // Past the browser's quota, the draft lives only as long as the page.
    }
    // Closing the tab would lose it.
    const ask = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', ask);
    return () => removeEventListener('beforeunload', ask);
  }, [key, edits]);
}

export function useDraft(path: string, read: Workflow): Draft {
  const key = `sallyport-draft ${path}`;
  const [state, setState] = useState<State>(() => {
    const kept = sessionStorage.getItem(key);
    return { edits: kept ? (parseJson(kept) as Edits) : undefined, past: [], future: [] };
  });
  useKeptInTab(key, state.edits);
  const lastChange = useRef<{ gesture?: unknown; at: number }>({ at: 0 });
  // The cache tells of a save a moment later, and the fields must not show the old values meanwhile.
  const [written, setWritten] = useState<{ answer: Workflow; replaces: Workflow }>();
  const saved = written?.replaces === read ? written.answer : read;
  const shownIn = ({ edits }: State): Edits => edits ?? { base: saved, value: saved };
  const { base, value } = shownIn(state);

  const change: Draft['change'] = (edit, gesture) => {
    const last = lastChange.current;
    const goesOn = gesture !== undefined && gesture === last.gesture && performance.now() - last.at < PAUSE_MS;
    lastChange.current = { gesture, at: performance.now() };
    setState((now) => {
      const shown = shownIn(now);
      const edited = edit(shown.value);
      if (!isEdited(edited, shown.value)) return now;
      const past = goesOn ? now.past : [...now.past, shown.value].slice(-UNDO_STEPS);
      return { edits: editsOf(shown.base, edited), past, future: [] };
    });
  };

  const step = (from: 'past' | 'future', to: 'past' | 'future'): (() => void) | undefined => {
    const target = state[from].at(-1);
    if (!target) return undefined;
    return () => {
      lastChange.current = { at: 0 };
      setState({
        ...state,
        edits: editsOf(base, target),
        [from]: state[from].slice(0, -1),
        [to]: [...state[to], value],
      });
    };
  };

  const save = async (over = base): Promise<void> => {
    if (!state.edits) return;
    const answer = await changeRecord<Workflow>('PATCH', path, (current) => {
      assertUnchanged(current, over, Object.keys(editable(current)));
      return changesOf(value, base);
    });
    queryClient.setQueryData([path], answer);
    setWritten({ answer, replaces: read });
    // The editor may have been left meanwhile.
    if (sessionStorage.getItem(key) === JSON.stringify(state.edits)) sessionStorage.removeItem(key);
    // What has been edited meanwhile stays.
    setState((now) => {
      const since = changesOf(now.edits?.value ?? base, value);
      return { ...now, edits: editsOf(answer, { ...answer, ...since }) };
    });
  };

  return {
    base,
    value,
    isChanged: state.edits !== undefined,
    change,
    undo: step('past', 'future'),
    redo: step('future', 'past'),
    save,
    discard: () => setState({ edits: undefined, past: [...state.past, value], future: [] }),
  };
}
