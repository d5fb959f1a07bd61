// Unsaved edits outlive the page, so that following a link, a reload or an ended session loses nothing.
import { useEffect, useState } from 'react';
import { parseJson } from '../../api/json';

interface Draft<Value> {
  readonly value: Value;
  readonly isChanged: boolean;
  change(edit: (value: Value) => Value): void;
  discard(): void;
}

export function useDraft<Value>(name: string, saved: Value): Draft<Value> {
  const key = `sallyport-draft ${name}`;
  const [edited, setEdited] = useState(() => parseJson(sessionStorage.getItem(key) ?? 'null') as Value | null);
  useEffect(() => {
    try {
      if (edited) sessionStorage.setItem(key, JSON.stringify(edited));
    } catch {
      // Past the browser's quota, the draft lives only as long as the page.
    }
  }, [key, edited]);
  return {
    value: edited ?? saved,
    isChanged: edited !== null,
    change: (edit) => setEdited((current) => edit(current ?? saved)),
    discard: () => {
      sessionStorage.removeItem(key);
      setEdited(null);
    },
  };
}
