import { NOT_UNDERSTOOD } from '../../levels.js';

/** Ends the reading of a signature. It is no Error, whose stack would cost more than the reading. */
export class Skip {
  constructor(readonly reason: string) {}
}

export function skip(reason: string = NOT_UNDERSTOOD): never {
  throw new Skip(reason);
}
