import { useRef, useState } from 'react';
import { refreshAll } from '../api/queries';

export interface Upload<Answer> {
  readonly id: number;
  readonly name: string;
  /** From 0 to 1. */
  readonly sent: number;
  readonly answer?: Answer;
  readonly error?: string;
}

type Send<Answer> = (onProgress: (fraction: number) => void) => Promise<Answer>;

/** Uploads, newest first. They go one at a time, so that a large drop does not take all of the browser's connections. */
export function useUploads<Answer>(): [Upload<Answer>[], (name: string, send: Send<Answer>) => number] {
  const [uploads, setUploads] = useState<Upload<Answer>[]>([]);
  const queue = useRef({ lastId: 0, tail: Promise.resolve() }).current;

  const start = (name: string, send: Send<Answer>): number => {
    const id = ++queue.lastId;
    const update = (changes: Partial<Upload<Answer>>): void =>
      setUploads((all) => all.map((upload) => (upload.id === id ? { ...upload, ...changes } : upload)));
    setUploads((all) => [{ id, name, sent: 0 }, ...all]);
    queue.tail = queue.tail.then(async () => {
      try {
        update({ answer: await send((sent) => update({ sent })) });
      } catch (error) {
        update({ error: (error as Error).message });
      }
      if (id === queue.lastId) refreshAll();
    });
    return id;
  };
  return [uploads, start];
}
