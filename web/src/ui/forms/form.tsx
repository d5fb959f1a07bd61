import { type ReactNode, type SyntheticEvent, useEffect, useRef, useState } from 'react';
import { isSameJson } from '../../api/json';
import { Conflict } from '../../api/records';
import { Button } from '../button';
import { useSingleChange } from '../once';
import { Notice } from '../states';
import { toast } from '../toasts';
import { mayLeave, useUnsaved } from '../unsaved';
import { ConflictNotice } from './conflict-notice';
import { changedValues, type FieldSpec, isEdited, shownFields, type Values } from './field-spec';
import { Fields } from './fields';
import { problemsOf } from './problems';

/** A second thing to do with what the form shows, such as testing it. It leaves the form as it is. */
interface Trial {
  readonly label: string;
  readonly done: string;
  run(values: Values): Promise<unknown>;
}

export interface FormProps {
  readonly fields: readonly FieldSpec[];
  /** An untouched form follows it when it changes. */
  readonly initial?: Values;
  readonly submitLabel?: string;
  readonly isDestructive?: boolean;
  readonly readOnly?: boolean;
  /** Set by `editing`: `onSubmit` resolves to the values as saved. Any other form starts over once it is sent. */
  readonly isEdit?: boolean;
  /** It asks something and stores nothing: its values stay once it is sent, and it may be left without a question. */
  readonly isQuery?: boolean;
  readonly trial?: Trial;
  /** Announced when it has succeeded. */
  readonly done?: string;
  /** Gets the values of the fields that are shown, and those it started from. Its error appears at the field it names. */
  onSubmit(values: Values, base: Values, overrides?: boolean): Promise<unknown>;
  /** For Cancel, and once all that it shows has been sent. */
  onClose?(): void;
}

interface Draft {
  readonly base: Values;
  readonly values: Values;
  /** The user has seen a conflict, and chosen their own changes. */
  readonly overrides?: boolean;
}

/** The changes since `from`, made to `base`. */
const rebased = (values: Values, from: Values, base: Values): Draft => ({
  base,
  values: { ...base, ...changedValues(values, from) },
});

export function Form(props: FormProps): ReactNode {
  const { fields, initial = {}, submitLabel = 'Save', isEdit, isQuery, readOnly, trial, done, onClose } = props;
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState<Draft>({ base: initial, values: initial });
  const [followed, setFollowed] = useState(initial);
  const [sent, setSent] = useState<Values>();
  const [isQueued, setQueued] = useState(false);
  // Controls may hold text that has no value, or a file, so they are made anew to start over.
  const [restarts, setRestarts] = useState(0);
  const { base, values } = draft;
  const latest = useRef(values);
  latest.current = values;

  if (!isSameJson(initial, followed) && !sent && !isEdited(values, base)) {
    setFollowed(initial);
    setDraft({ base: initial, values: initial });
  }
  useUnsaved(form, !isQuery && isEdited(values, sent ?? base));

  const shownOf = (all: Values): Values =>
    Object.fromEntries(shownFields(fields, all).map(({ name }) => [name, all[name]]));
  const restart = (from: Values): void => {
    setDraft({ base: from, values: from });
    setRestarts((count) => count + 1);
  };
  const save = async (sending: Draft): Promise<void> => {
    setSent(sending.values);
    try {
      const answer = await props.onSubmit(shownOf(sending.values), sending.base, sending.overrides);
      // What has been typed meanwhile stays. A dialog that has made something closes, or it would make it twice.
      const isAllSent = latest.current === sending.values;
      if (isAllSent || !isEdit) onClose?.();
      if (isEdit) setDraft((now) => rebased(now.values, sending.values, answer as Values));
      else if (!isQuery && isAllSent) restart(sending.base);
      if (done) toast(done);
    } finally {
      setSent(undefined);
    }
  };
  const attempt = useSingleChange(({ run, done: outcome }: Trial) => run(shownOf(values)).then(() => toast(outcome)));
  const change = useSingleChange((sending: Draft) => {
    attempt.forgetError();
    return save(sending);
  });
  // Save was pressed again, for what was typed during the last one.
  useEffect(() => {
    if (!isQueued || change.isPending) return;
    setQueued(false);
    change.start(draft);
  });

  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    // React would hand the event on to a form round this one's dialog.
    event.stopPropagation();
    if (isEdit && sent && isEdited(values, sent)) setQueued(true);
    else change.start(draft);
  };
  const saveOver = ({ theirs }: Conflict): void => {
    if (!form.current?.reportValidity()) return;
    const merged = rebased(values, base, theirs);
    setDraft(merged);
    change.start({ ...merged, overrides: true });
  };
  const giveWay = ({ theirs }: Conflict): void => {
    restart(theirs);
    change.forgetError();
  };

  // What is typed into it now could not be kept.
  const isClosing = sent && onClose && !isEdit;
  const conflict = change.error instanceof Conflict ? change.error : undefined;
  const problems = problemsOf((attempt.error ?? (conflict ? null : change.error))?.message, fields, values);
  return (
    <form ref={form} onSubmit={submit} onBeforeInput={(event) => isClosing && event.preventDefault()}>
      <fieldset className="stack" disabled={readOnly}>
        {fields.length > 0 && (
          <Fields
            key={restarts}
            {...{ fields, values, problems }}
            onChange={(changed) => setDraft({ base, values: changed })}
          />
        )}
        {problems[''] && <Notice tone="bad">{problems['']}</Notice>}
        {conflict && (
          <ConflictNotice
            base={base}
            theirs={conflict.theirs}
            fields={shownFields(fields, values)}
            mine={values}
            saveMine={async () => saveOver(conflict)}
            onTakeTheirs={() => giveWay(conflict)}
          />
        )}
        {!readOnly && (
          <div className="form-actions">
            {onClose && <Button label="Cancel" onClick={() => mayLeave(form.current) && onClose()} />}
            {trial && (
              <Button
                once
                label={trial.label}
                aria-busy={attempt.isPending}
                onClick={() => form.current?.reportValidity() && attempt.start(trial)}
              />
            )}
            <Button
              once
              type="submit"
              variant={props.isDestructive ? 'danger' : 'primary'}
              label={submitLabel}
              aria-busy={change.isPending}
            />
          </div>
        )}
      </fieldset>
    </form>
  );
}
