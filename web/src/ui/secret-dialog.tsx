import { Copy, type LucideIcon } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Button } from './button';
import { Dialog } from './dialog';
import { Notice } from './states';
import { mayLeave, useUnsaved } from './unsaved';

export interface Issued {
  readonly name: string;
  readonly apiKey: string;
}

interface SecretActionsProps {
  readonly icon: LucideIcon;
  readonly label: string;
  readonly doneLabel?: string;
  /** Whether it has been copied or downloaded. */
  readonly isKept: boolean;
  onKeep(): void;
  onDone(): void;
}

/** The buttons under what is shown only once. Until it is kept, leaving it in any way asks first. */
export function SecretActions({ doneLabel = 'Done', isKept, onKeep, onDone, ...look }: SecretActionsProps): ReactNode {
  const row = useRef<HTMLDivElement>(null);
  useUnsaved(row, !isKept, 'This cannot be shown again, and you have not copied or downloaded it. Leave it?');
  return (
    <div className="form-actions" ref={row}>
      <Button label={doneLabel} onClick={({ detail }) => detail < 2 && mayLeave(row.current) && onDone()} />
      <Button variant="primary" {...look} data-autofocus onClick={onKeep} />
    </div>
  );
}

export function SecretDialog({ issued, onClose }: { issued: Issued; onClose(): void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [isCopied, setCopied] = useState(false);
  const copy = (): void => {
    input.current?.select();
    // The newer clipboard API is missing on plain HTTP, which is common inside a site.
    setCopied(document.execCommand('copy'));
  };
  return (
    <Dialog title={`Key for ${issued.name}`}>
      <Notice tone="warn">Copy the key now. It is not stored, so it cannot be shown again.</Notice>
      <input
        ref={input}
        className="mono"
        aria-label="API key"
        readOnly
        value={issued.apiKey}
        onCopy={() => setCopied(true)}
      />
      <SecretActions
        icon={Copy}
        label={isCopied ? 'Copied' : 'Copy'}
        isKept={isCopied}
        onKeep={copy}
        onDone={onClose}
      />
    </Dialog>
  );
}
