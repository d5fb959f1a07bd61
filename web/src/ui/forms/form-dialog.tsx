import { type ReactNode, useState } from 'react';
import { type Action, Button, type ButtonLook } from '../button';
import { Dialog } from '../dialog';
import { Form, type FormProps } from './form';

type FormButtonProps = ButtonLook & FormProps & { title?: string; wide?: boolean; children?: ReactNode };

/** A button that opens a form in a dialog. Its children introduce the form. */
export function FormButton(props: FormButtonProps): ReactNode {
  const { label, icon, iconOnly, variant, disabled, title = label, wide, children, ...form } = props;
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button {...{ label, icon, iconOnly, variant, disabled }} onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title={title} wide={wide} onClose={close}>
          {children && <p>{children}</p>}
          <Form {...form} onClose={close} />
        </Dialog>
      )}
    </>
  );
}

/** Asks before it does what cannot be undone. Its children say what that is. */
export function ConfirmButton({
  verb,
  action,
  ...rest
}: ButtonLook & Action & { verb: string; children: ReactNode }): ReactNode {
  return (
    <FormButton {...rest} title={`${rest.label}?`} fields={[]} submitLabel={verb} isDestructive onSubmit={action} />
  );
}
