// Changing a record without undoing what somebody else has changed since it was shown.
import { ApiError, call, request } from './client';
import { isSameJson, parseJson } from './json';

type Fields = Readonly<Record<string, unknown>>;

/** Between the read and the write there is hardly time for a third change. */
const ATTEMPTS = 3;

export const CONFLICT_MESSAGE = 'This was changed elsewhere while you edited it. Your changes are not saved yet.';

export class Conflict extends Error {
  /** The values as they are saved now. */
  readonly theirs: Fields;

  constructor(theirs: Fields) {
    super(CONFLICT_MESSAGE);
    this.theirs = theirs;
  }
}

/** Reads the record, and writes what `bodyFor` makes of it, provided that its `ETag` is still the same. */
export async function changeRecord<Saved>(
  method: 'PATCH' | 'PUT',
  path: string,
  bodyFor: (current: Saved) => unknown,
): Promise<Saved> {
  for (let attempt = 1; ; attempt++) {
    const response = await request('GET', path);
    const body = bodyFor(parseJson(await response.text()) as Saved);
    try {
      return await call<Saved>(method, path, body, { ifMatch: response.headers.get('ETag') ?? undefined });
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 412 || attempt === ATTEMPTS) throw error;
    }
  }
}

/** `updatedAt` also tells of a change to a secret, which no answer shows. */
export function assertUnchanged(current: Fields, shown: Fields, names: readonly string[]): void {
  if ([...names, 'updatedAt'].some((name) => !isSameJson(current[name], shown[name]))) throw new Conflict(current);
}
