import { X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type SyntheticEvent, useId, useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';
import { dialogOpened } from '../api/open-dialogs';
import { Button } from './button';
import { Untrusted } from './text';
import { mayLeave } from './unsaved';

interface ModalProps {
  readonly className?: string;
  readonly titleId: string;
  /** For Escape. */
  onDismiss?(dialog: HTMLDialogElement): void;
  readonly children: ReactNode;
}

/** The browser's own modal dialog, which traps the focus and gives it back. It is open for as long as it is rendered. */
export function Modal({ className, titleId, onDismiss, children }: ModalProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('input, select, textarea, [data-autofocus]')?.focus();
    const closed = dialogOpened();
    return () => {
      closed();
      dialog?.close();
    };
  }, []);
  const dismiss = (event: SyntheticEvent<HTMLDialogElement>): void => {
    event.preventDefault();
    event.stopPropagation();
    onDismiss?.(event.currentTarget);
  };
  return createPortal(
    <dialog
      ref={ref}
      className={className}
      aria-labelledby={titleId}
      // A browser lets `cancel` be refused only once in a row, so the key itself is taken.
      onKeyDown={(event: KeyboardEvent<HTMLDialogElement>) =>
        event.key === 'Escape' && !event.nativeEvent.isComposing && dismiss(event)
      }
      onCancel={(event) => event.target === ref.current && dismiss(event)}
      onClose={() => ref.current?.open === false && ref.current.showModal()}
    >
      {children}
    </dialog>,
    document.body,
  );
}

export interface DialogProps {
  readonly title: string;
  readonly wide?: boolean;
  /** Without it, neither Escape nor a cross closes the dialog, and its content must offer a way out. */
  onClose?(): void;
}

/** It asks before it closes on unsaved work. */
export function Dialog({ title, wide, onClose, children }: DialogProps & { children: ReactNode }): ReactNode {
  const titleId = useId();
  const leave = (within: Element): void => {
    if (onClose && mayLeave(within.closest('dialog'))) onClose();
  };
  return (
    <Modal className={wide ? 'wide' : undefined} titleId={titleId} onDismiss={leave}>
      <div className="card-head">
        <h2 id={titleId}>
          <Untrusted text={title} />
        </h2>
        {onClose && <Button iconOnly icon={X} label="Close" onClick={({ currentTarget }) => leave(currentTarget)} />}
      </div>
      <div className="card-body">{children}</div>
    </Modal>
  );
}
