// A double click or a second Enter does a thing once, however slowly or quickly the server answers.
import { useRef } from 'react';
import { useChange } from '../api/queries';

const DOUBLE_PRESS_MS = 500;

/** Otherwise the second would send the form again, or answer the dialog that the first has opened. */
export function ignoreDoubleEnter(): void {
  let pressedAt = -Infinity;
  const follow = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.target instanceof HTMLTextAreaElement) pressedAt = -Infinity;
    else if (event.repeat || event.timeStamp - pressedAt < DOUBLE_PRESS_MS) event.preventDefault();
    else pressedAt = event.timeStamp;
  };
  addEventListener('keydown', follow, { capture: true });
  addEventListener('input', () => {
    pressedAt = -Infinity;
  });
}

interface SingleChange<Input> {
  /** Does nothing while the last one is under way. */
  start(input: Input): void;
  readonly isPending: boolean;
  readonly error: Error | null;
  forgetError(): void;
}

export function useSingleChange<Input = void>(change: (input: Input) => Promise<unknown>): SingleChange<Input> {
  // `isPending` turns true only with the next render, which a quick second event does not wait for.
  const isUnderWay = useRef(false);
  const { mutate, isPending, error, reset } = useChange(async (input: Input) => {
    try {
      await change(input);
    } finally {
      isUnderWay.current = false;
    }
  });
  const start = (input: Input): void => {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    mutate(input);
  };
  return { start, isPending, error, forgetError: reset };
}
