import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import { useSingleChange } from './once';
import { toast } from './toasts';

export interface ButtonLook {
  readonly label: string;
  readonly icon?: LucideIcon;
  /** The label then serves as the tooltip and the accessible name. */
  readonly iconOnly?: boolean;
  readonly variant?: 'primary' | 'danger' | 'plain' | 'small';
  readonly disabled?: boolean;
}

interface ButtonProps extends ButtonLook, Omit<ComponentProps<'button'>, 'disabled'> {
  /** Takes a double click for one. */
  readonly once?: boolean;
}

export function Button({
  label,
  icon: Icon,
  iconOnly,
  variant = 'plain',
  once,
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  const click = (event: MouseEvent<HTMLButtonElement>): void =>
    once && event.detail > 1 ? event.preventDefault() : onClick?.(event);
  const name = iconOnly ? { 'aria-label': label, title: label } : {};
  return (
    <button type="button" className={`button ${iconOnly ? 'icon' : variant}`} onClick={click} {...name} {...rest}>
      {Icon && <Icon size={15} aria-hidden />}
      {!iconOnly && label}
    </button>
  );
}

export interface Action {
  action(): Promise<unknown>;
  /** Announced when it has succeeded. */
  readonly done?: string;
}

export function ActionButton({ action, done, ...look }: ButtonLook & Action): ReactNode {
  // Announced here and not in the mutation's callbacks, since success often removes the button.
  const change = useSingleChange(() =>
    action().then(
      () => done && toast(done),
      (error: Error) => toast(error.message, 'bad'),
    ),
  );
  return <Button once {...look} aria-busy={change.isPending} onClick={() => change.start()} />;
}
