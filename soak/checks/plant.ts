import type { Ledger } from '../ledger.js';
import { ALARM_THRESHOLD, FORWARD_TAG } from '../site.js';
import type { Snapshot } from '../snapshot.js';
import { exactlyOnce, groupBy, type Violations } from './violation.js';

const readingsOf = ({ messages }: Snapshot): { token: string; temp: number }[] =>
  messages.filter(({ tags }) => tags.includes(FORWARD_TAG)).map(({ data }) => JSON.parse(data));

/** Every stored reading was taken, in order. One comes again only before the next, and with its first key. */
export function* checkForwarding({ forwarded }: Ledger, snapshot: Snapshot): Violations {
  const due = readingsOf(snapshot).map(({ token }) => token);
  const byToken = groupBy(forwarded, ({ token }) => token);
  const missing = due.filter((token) => !byToken.has(token));
  for (const token of missing) yield { kind: 'lost', detail: `${token} was never forwarded` };
  const arrived = forwarded.map(({ token }) => token).filter((token, index, all) => token !== all[index - 1]);
  const stray = arrived.find((token, index) => token !== due[index]);
  if (stray && missing.length === 0) yield { kind: 'changed', detail: `${stray} was forwarded out of turn` };
  for (const [token, repeats] of byToken) {
    if (new Set(repeats.map(({ idempotencyKey }) => idempotencyKey)).size > 1) {
      yield { kind: 'duplicated', detail: `${token} was forwarded under two idempotency keys` };
    }
  }
}

/** Each breach in the stored readings raised one alarm, and the next good reading cleared it. */
export function* checkAlarms(_ledger: Ledger, snapshot: Snapshot): Violations {
  const { alarms, runs } = snapshot;
  const breaches = readingsOf(snapshot).map(({ temp }) => temp > ALARM_THRESHOLD);
  const due = breaches.filter((isBreach, index) => isBreach && !breaches[index - 1]).length;
  if (alarms.length !== due) {
    yield { kind: alarms.length < due ? 'lost' : 'duplicated', detail: `${alarms.length} alarms for ${due} breaches` };
  }
  const byToken = groupBy(runs, ({ token }) => token);
  for (const [index, { id, clearedAt }] of alarms.entries()) {
    if ((clearedAt === null) !== (index === alarms.length - 1 && breaches.at(-1))) {
      yield { kind: 'changed', detail: `the alarm ${id} is ${clearedAt === null ? 'still raised' : 'cleared'}` };
    }
    yield* exactlyOnce(`the run for the alarm ${id}`, byToken.get(id)?.length ?? 0);
  }
}

export function* checkCommands(_ledger: Ledger, { messages }: Snapshot): Violations {
  for (const { data, answer } of messages.filter(({ dest }) => dest === 'valve')) {
    const { token } = JSON.parse(data);
    if (!answer) yield { kind: 'lost', detail: `the answer to ${token} is missing` };
    else if (JSON.parse(answer).done !== token) yield { kind: 'changed', detail: `${token} has the answer ${answer}` };
  }
}
