// A local user's authenticator app and recovery codes.
import { Download, ShieldCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { encode } from 'uqr';
import { useCaller } from '../api/caller';
import { call, SESSION_PATH } from '../api/client';
import type { Enrolment, RecoveryCodes } from '../api/types';
import { ActionButton, Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { saveFile } from '../ui/download';
import type { FieldSpec, Values } from '../ui/forms/field-spec';
import { Form } from '../ui/forms/form';
import { SecretActions } from '../ui/secret-dialog';
import { Notice } from '../ui/states';
import { CodeBlock } from '../ui/text';
import { toast } from '../ui/toasts';

const PATH = `${SESSION_PATH}/totp`;

export const PASSWORD_FIELD: FieldSpec = {
  name: 'password',
  label: 'Password',
  kind: 'password',
  required: true,
  autoComplete: 'current-password',
};
export const CODE_FIELD: FieldSpec = {
  name: 'code',
  label: 'Code',
  required: true,
  autoComplete: 'one-time-code',
  hint: 'From your authenticator app, or one of your recovery codes.',
};
const CHANGE_FIELD: FieldSpec = {
  name: 'change',
  label: 'Change',
  required: true,
  choices: [
    { value: 'recovery-codes', label: 'Get new recovery codes' },
    { value: 'app', label: 'Move to another app or phone' },
    { value: 'disable', label: 'Turn two-factor sign-in off' },
  ],
};

function QrCode({ text }: { text: string }): ReactNode {
  const { size, data } = encode(text, { ecc: 'M', border: 4 });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <svg
      className="qr-code"
      role="img"
      aria-label="QR code"
      viewBox={`0 0 ${size} ${size}`}
      shapeRendering="crispEdges"
    >
      <path d={squares.join('')} />
    </svg>
  );
}

function RecoveryCodeList({ recoveryCodes, onDone }: RecoveryCodes & { onDone(): void }): ReactNode {
  const text = recoveryCodes.join('\n');
  const [isSaved, setSaved] = useState(false);
  const save = (): void => {
    saveFile('sallyport-recovery-codes.txt', new Blob([`${text}\n`]));
    setSaved(true);
  };
  return (
    <>
      <Notice tone="warn">
        Keep these recovery codes apart from your phone. Each lets you in once without it. They cannot be shown again.
      </Notice>
      <CodeBlock text={text} />
      <SecretActions
        icon={Download}
        label="Download"
        doneLabel="I have saved them"
        isKept={isSaved}
        onKeep={save}
        onDone={onDone}
      />
    </>
  );
}

/** Asks who the user is, shows the QR code, and hands on the recovery codes. Without any, it has been turned off. */
function Steps({ onDone }: { onDone(codes?: RecoveryCodes): void }): ReactNode {
  const { user } = useCaller();
  const [enrolment, setEnrolment] = useState<Enrolment>();
  if (enrolment) {
    return (
      <>
        <p>Scan this with your authenticator app, or type the key into it.</p>
        <QrCode text={enrolment.uri} />
        <CodeBlock text={enrolment.secret.replace(/.{4}(?!$)/g, '$& ')} />
        <Form
          key="confirm"
          fields={[{ ...CODE_FIELD, hint: 'The six digits that the app now shows. Your other sessions will end.' }]}
          submitLabel="Turn on"
          onSubmit={(code) => call<RecoveryCodes>('PUT', PATH, code).then(onDone)}
        />
      </>
    );
  }
  const start = async ({ change = 'app', ...credentials }: Values): Promise<void> => {
    if (change === 'app') setEnrolment(await call<Enrolment>('POST', PATH, credentials));
    else onDone(await call<RecoveryCodes | undefined>('POST', `${PATH}/${change}`, credentials));
  };
  const isOn = user?.totp === 'on';
  return (
    <>
      <p>
        {isOn
          ? `It is on. Recovery codes left: ${user.recoveryCodesLeft}.`
          : 'Each sign-in will ask for a code from an authenticator app. Give your password to begin.'}
      </p>
      <Form
        fields={isOn ? [CHANGE_FIELD, PASSWORD_FIELD, CODE_FIELD] : [PASSWORD_FIELD]}
        submitLabel="Continue"
        onSubmit={start}
      />
    </>
  );
}

export function TwoFactorButton(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [codes, setCodes] = useState<RecoveryCodes>();
  const close = (): void => setOpen(false);
  const finish = (issued?: RecoveryCodes): void => {
    setCodes(issued);
    if (issued) return;
    close();
    toast('Two-factor sign-in is off');
  };
  const forget = (): void => {
    setCodes(undefined);
    close();
  };
  return (
    <>
      <Button iconOnly icon={ShieldCheck} label="Two-factor sign-in" onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title="Two-factor sign-in" onClose={codes ? undefined : close}>
          {codes ? <RecoveryCodeList {...codes} onDone={forget} /> : <Steps onDone={finish} />}
        </Dialog>
      )}
    </>
  );
}

/** Stands in for its children while the account requires a second factor that the user lacks. */
export function EnrolmentGate({ children }: { children: ReactNode }): ReactNode {
  const { user, name } = useCaller();
  const [codes, setCodes] = useState<RecoveryCodes>();
  if (user?.totp !== 'required' && !codes) return children;
  return (
    <main className="sign-in wide">
      <title>Two-factor sign-in · Sallyport</title>
      <div className="card">
        <h1>{name} requires two-factor sign-in</h1>
        {codes ? <RecoveryCodeList {...codes} onDone={() => setCodes(undefined)} /> : <Steps onDone={setCodes} />}
        {!codes && <ActionButton label="Sign out" action={() => call('DELETE', SESSION_PATH)} />}
      </div>
    </main>
  );
}
