import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { useChange } from '../api/queries';
import { toast } from './toasts';

export interface ButtonLook {
  readonly label: string;
  readonly icon?: LucideIcon;
  /** The label then serves as the tooltip and the accessible name. */
  readonly iconOnly?: boolean;
  readonly variant?: 'primary' | 'danger' | 'plain' | 'small';
  readonly disabled?: boolean;
}

export function Button({
  label,
  icon: Icon,
  iconOnly,
  variant = 'plain',
  ...rest
}: ButtonLook & ComponentProps<'button'>): ReactNode {
  const name = iconOnly ? { 'aria-label': label, title: label } : {};
  return (
    <button type="button" className={`button ${iconOnly ? 'icon' : variant}`} {...name} {...rest}>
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
  const change = useChange(() =>
    action().then(
      () => done && toast(done),
      (error: Error) => toast(error.message, 'bad'),
    ),
  );
  return <Button {...look} aria-busy={change.isPending} onClick={() => change.isPending || change.mutate()} />;
}
