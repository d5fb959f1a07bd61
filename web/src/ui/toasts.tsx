import { type ReactNode, useEffect, useState } from 'react';
import type { Tone } from './badge';
import { visible } from './text';

const SHOWN_MS = 7000;

interface Toast {
  readonly id: number;
  readonly text: string;
  readonly tone: Tone;
}

let show: ((toast: Toast) => void) | undefined;
let lastId = 0;

export const toast = (text: string, tone: Tone = 'good'): void => show?.({ id: ++lastId, text, tone });

export function Toasts(): ReactNode {
  const [toasts, setToasts] = useState<Toast[]>([]);
  useEffect(() => {
    show = (added): void => {
      setToasts((shown) => [...shown.slice(-2), added]);
      setTimeout(() => setToasts((shown) => shown.filter((other) => other !== added)), SHOWN_MS);
    };
  }, []);
  return (
    <div className="toasts" role="status">
      {toasts.map(({ id, text, tone }) => (
        <p key={id} className={`notice ${tone}`}>
          {visible(text)}
        </p>
      ))}
    </div>
  );
}
