import { Redo2, Undo2 } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Button } from '../../ui/button';
import type { Draft } from './use-draft';

export function UndoButtons({ undo, redo }: Pick<Draft, 'undo' | 'redo'>): ReactNode {
  useEffect(() => {
    const follow = (event: KeyboardEvent): void => {
      const key = event.key.toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== 'z' && key !== 'y')) return;
      // A text field has the browser's own undo.
      if ((event.target as Element).closest('dialog, textarea, input:not([type=checkbox])')) return;
      event.preventDefault();
      (key === 'y' || event.shiftKey ? redo : undo)?.();
    };
    addEventListener('keydown', follow);
    return () => removeEventListener('keydown', follow);
  }, [undo, redo]);
  return (
    <>
      <Button iconOnly icon={Undo2} label="Undo" disabled={!undo} onClick={undo} />
      <Button iconOnly icon={Redo2} label="Redo" disabled={!redo} onClick={redo} />
    </>
  );
}
