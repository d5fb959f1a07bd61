// ETag and If-Match (RFC 9110, section 13), so that one editor cannot undo another's change unawares.
import { hash } from 'node:crypto';
import { Refusal } from '../base/errors.js';
import type { Store } from '../store/store.js';
import type { Call, Route, TaggedRecord } from './route.js';

function tagOf(view: object, { live = [] }: TaggedRecord): string {
  const fields = Object.entries(view).filter(([name, value]) => value !== undefined && !live.includes(name));
  fields.sort(([one], [other]) => (one < other ? -1 : 1));
  return `"${hash('sha256', JSON.stringify(fields)).slice(0, 32)}"`;
}

/** A proxy that compresses an answer marks its tag as weak, though it still names the same record. */
const tagsIn = (header: string): string[] => header.split(',').map((tag) => tag.trim().replace(/^W\//, ''));

export const takesIfMatch = ({ record, method }: Route): boolean =>
  record !== undefined && method !== 'get' && method !== 'post';

/** Handles a call to a route of one record: checks `If-Match`, and sets the answer's `ETag`. */
export async function handleTagged(store: Store, route: Route, record: TaggedRecord, call: Call): Promise<unknown> {
  const { principal, id, request, response } = call;
  const header = takesIfMatch(route) ? request.headers['if-match'] : undefined;
  const assertCurrent = (): void => {
    const current = tagOf(record.read(principal, id), record);
    if (tagsIn(header ?? '').some((tag) => tag === '*' || tag === current)) return;
    throw new Refusal(412, 'precondition_failed', 'The record has changed since it was read. Read it again.');
  };
  const handle = async (): Promise<unknown> => route.handle(call);
  const answer = await (header === undefined ? handle() : store.onCondition(assertCurrent, handle));
  if (answer) {
    // The answer to a creation may hold more than the record does, such as a key.
    const createdId = route.method === 'post' && (answer as { id?: string }).id;
    response.setHeader('ETag', tagOf(createdId ? record.read(principal, createdId) : answer, record));
  }
  return answer;
}
