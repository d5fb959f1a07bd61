import { X } from 'lucide-react';
import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';
import { Button } from './button';
import { Untrusted } from './text';

export interface DialogProps {
  readonly title: string;
  readonly wide?: boolean;
  onClose(): void;
}

/** The browser's own modal dialog, which traps the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, wide, onClose, children }: DialogProps & { children: ReactNode }): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('input, select, textarea')?.focus();
    return () => dialog?.close();
  }, []);
  return createPortal(
    <dialog
      ref={ref}
      className={wide ? 'wide' : undefined}
      aria-labelledby={titleId}
      onClose={(event) => event.target === ref.current && onClose()}
    >
      <div className="card-head">
        <h2 id={titleId}>
          <Untrusted text={title} />
        </h2>
        <Button iconOnly icon={X} label="Close" onClick={onClose} />
      </div>
      <div className="card-body">{children}</div>
    </dialog>,
    document.body,
  );
}
