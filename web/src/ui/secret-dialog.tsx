import { Copy } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { Button } from './button';
import { Dialog } from './dialog';
import { Notice } from './states';

export interface Issued {
  readonly name: string;
  readonly apiKey: string;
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
    <Dialog title={`Key for ${issued.name}`} onClose={onClose}>
      <Notice tone="warn">Copy the key now. It is not stored, so it cannot be shown again.</Notice>
      <input ref={input} className="mono" aria-label="API key" readOnly value={issued.apiKey} />
      <div className="form-actions">
        <Button icon={Copy} label={isCopied ? 'Copied' : 'Copy'} onClick={copy} />
        <Button variant="primary" label="Done" onClick={onClose} />
      </div>
    </Dialog>
  );
}
