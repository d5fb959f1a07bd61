import type { Ledger } from '../ledger.js';
import { CALLING_STEPS, JOB_TAG } from '../site.js';
import type { Snapshot } from '../snapshot.js';
import { exactlyOnce, groupBy, storedAsAnswered, type Violations } from './violation.js';

/** Each request and each event started one run, and every run succeeded. */
export function* checkRuns(ledger: Ledger, { runs, messages, scans }: Snapshot): Violations {
  const byToken = groupBy(runs, ({ token }) => token);
  for (const sent of ledger.runs) yield* storedAsAnswered(`the run of ${sent.token}`, sent, byToken.get(sent.token));
  const events = [
    ...messages.filter(({ tags }) => tags.includes(JOB_TAG)).map(({ data }) => String(JSON.parse(data).token)),
    ...scans.filter(({ threatLevel }) => threatLevel === 'Malicious').map(({ id }) => id),
  ];
  for (const token of events) yield* exactlyOnce(`the run for the event ${token}`, byToken.get(token)?.length ?? 0);
  for (const { id, status, error } of runs) {
    if (status !== 'succeeded') yield { kind: 'failed', detail: `the run ${id} is ${status}: ${error}` };
  }
}

/** An effect inside the server happens once. A call repeats only while it is in flight, and then with its first key. */
export function* checkEffects(ledger: Ledger, snapshot: Snapshot): Violations {
  const scans = groupBy(snapshot.scans, ({ name }) => name);
  const messages = groupBy(snapshot.messages, ({ data }) => data);
  const numbered = ledger.calls.map((call, index) => ({ ...call, index }));
  const callsByRun = groupBy(numbered, ({ runId }) => runId);
  const answers = new Map(snapshot.callSteps.map(({ runId, step, answer }) => [`${runId} ${step}`, answer]));
  for (const { id, workflow, status, token, output } of snapshot.runs) {
    const calls = callsByRun.get(id) ?? [];
    callsByRun.delete(id);
    if (status !== 'succeeded' || workflow !== 'job') continue;
    if (output !== JSON.stringify(token)) yield { kind: 'changed', detail: `the run ${id} gave ${output}` };
    yield* exactlyOnce(`the scan by the run ${id}`, scans.get(id)?.length ?? 0);
    yield* exactlyOnce(`the message from the run ${id}`, messages.get(JSON.stringify({ ranAs: id }))?.length ?? 0);
    for (const [order, step] of CALLING_STEPS.entries()) {
      const what = `the call "${step}" of the run ${id}`;
      const own = calls.filter((call) => call.step === step);
      const finishedBy = calls.find((call) => call.step === CALLING_STEPS[order + 1])?.index ?? Infinity;
      if (!own.some(({ index }) => index === answers.get(`${id} ${step}`))) {
        yield { kind: 'lost', detail: `${what} has an output that the service never gave` };
      } else if (own.some(({ index }) => index > Math.min(finishedBy, answers.get(`${id} ${step}`) as number))) {
        yield { kind: 'duplicated', detail: `${what} was made again after it had finished` };
      }
      if (new Set(own.map(({ idempotencyKey }) => idempotencyKey)).size > 1) {
        yield { kind: 'changed', detail: `${what} was repeated with another idempotency key` };
      }
    }
  }
  for (const id of callsByRun.keys()) yield { kind: 'lost', detail: `the run ${id} made a call, and is missing` };
}
