import type { Ledger, Poll } from '../ledger.js';
import { INBOXES, type Inbox } from '../site.js';
import type { Snapshot, StoredMessage } from '../snapshot.js';
import { groupBy, storedAsAnswered, type Violations } from './violation.js';

interface Handover extends Pick<Poll, 'askedAt' | 'endedAt'> {
  readonly id: string;
  readonly data: string;
}

const nameOf = (data: string): string => `the message ${data.slice(0, 60)}`;

export function* checkMessages(ledger: Ledger, snapshot: Snapshot): Violations {
  const byData = groupBy(snapshot.messages, ({ data }) => data);
  const ids = new Set(snapshot.messages.map(({ id }) => id));
  for (const sent of ledger.messages) {
    const stored = byData.get(sent.data);
    if (stored ? stored[0]?.dest !== (sent.dest ?? null) : ids.has(sent.id ?? '')) {
      yield { kind: 'changed', detail: `${nameOf(sent.data)} is stored with other data or another receiver` };
    } else {
      yield* storedAsAnswered(nameOf(sent.data), sent, stored);
    }
  }
}

/** Whenever it is read, the table has the last value that was acknowledged, or a later one that went unanswered. */
export function* checkState({ states }: Ledger, { stateValue }: Snapshot): Violations {
  let possible: (number | null)[] = [null];
  function* checkReading(value: number | null): Violations {
    if (!possible.includes(value))
      yield { kind: 'lost', detail: `the state was ${value}, not ${possible.join(' or ')}` };
  }
  for (const { before, outcome, value } of states) {
    if (before !== undefined) yield* checkReading(before);
    if (outcome === 'acknowledged') possible = [];
    if (outcome !== 'refused') possible.push(value);
  }
  yield* checkReading(stateValue);
}

/**
 * The messages that no lost reply can have carried. Polls take the oldest first, so that reply's poll ended after the
 * message came, and began before any later message was handed over.
 */
function unexplained(
  stored: readonly StoredMessage[],
  byData: Map<string, Handover[]>,
  polls: readonly Poll[],
): StoredMessage[] {
  const lostReplies = polls.filter(({ messages }) => !messages).map((poll) => ({ ...poll, room: poll.limit }));
  let overtakenAt = Infinity;
  return stored.toReversed().filter(({ data, receivedAt }) => {
    const [handover] = byData.get(data) ?? [];
    if (handover) {
      overtakenAt = Math.min(overtakenAt, handover.endedAt);
      return false;
    }
    const reply = lostReplies.findLast(
      ({ askedAt, endedAt, room }) => room > 0 && endedAt >= receivedAt && askedAt <= overtakenAt,
    );
    if (reply) reply.room--;
    return !reply;
  });
}

function* checkInbox(inbox: Inbox, ledger: Ledger, snapshot: Snapshot): Violations {
  const polls = ledger.polls.filter((poll) => poll.inbox === inbox);
  const handovers = polls.flatMap(({ messages = [], askedAt, endedAt }) =>
    messages.map((message) => ({ ...message, askedAt, endedAt })),
  );
  const byData = groupBy(handovers, ({ data }) => data);
  const stored = snapshot.messages.filter(({ dest }) => dest === inbox);
  const idByData = new Map(stored.map(({ data, id }) => [data, id]));
  for (const [data, repeats] of byData) {
    // Over MQTT a message has only its topic for an id.
    if (inbox !== 'subscriber' && repeats.some(({ id }) => id !== idByData.get(data))) {
      yield { kind: 'changed', detail: `${nameOf(data)} reached ${inbox} with an id that is not its stored one` };
    }
    if (inbox === 'plain' && repeats.length > 1) {
      yield { kind: 'duplicated', detail: `${nameOf(data)} was handed over ${repeats.length} times` };
    }
    if (repeats.some(({ id, askedAt }) => askedAt > (ledger.settledAt[id] ?? Infinity))) {
      yield { kind: 'duplicated', detail: `${nameOf(data)} came again after its ack` };
    }
  }
  const lost = inbox === 'plain' ? unexplained(stored, byData, polls) : stored.filter(({ data }) => !byData.has(data));
  for (const { data } of lost) yield { kind: 'lost', detail: `${nameOf(data)} never reached ${inbox}` };
}

export function* checkDeliveries(ledger: Ledger, snapshot: Snapshot): Violations {
  for (const inbox of INBOXES) yield* checkInbox(inbox, ledger, snapshot);
}
