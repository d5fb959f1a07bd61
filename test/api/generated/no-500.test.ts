// `npm run fuzz -- no-500` runs this for longer, with a fresh seed.
import fc from 'fast-check';
import { Client as Connection } from 'undici';
import { expect, it } from 'vitest';
import { ADMIN_KEY } from '../../support/server.js';
import { atEnd } from '../../support/temporary.js';
import { closedServer } from './closed-server.js';
import { type Operation, operationsOf, pathOf } from './operations.js';
import { type GeneratedRequest, REFERENCE, requestsFor } from './requests.js';
import { kindInPath, newTenant } from './tenant.js';

const { seed = 0, numRuns = 0 } = fc.readConfigureGlobal();
const ROUNDS = Math.ceil(numRuns / 100);
/** These start a process or hash a password. */
const COSTLY = /^(POST|PUT|PATCH|DELETE) \/api\/(engines|content|users|session)/;

function countFor({ name, body, query }: Operation) {
  if (COSTLY.test(name)) return name.endsWith('reload') ? 1 : 4;
  return body ? 30 : 4 + 2 * Object.keys(query.properties).length;
}

/** In an order of the seed's, so that odd records get read and used. What deletes comes last. */
function planRound(operations: Operation[], roundSeed: number) {
  const all = operations.flatMap((operation, index) => {
    const requests = fc.tuple(requestsFor(operation), fc.noBias(fc.nat()), fc.noBias(fc.nat()));
    const samples = fc.sample(fc.noBias(requests), { seed: roundSeed + 1000 * index, numRuns: countFor(operation) });
    return samples.map(([request, place, choice]) => ({ operation, request, place, choice }));
  });
  const isDeleting = ({ operation }: (typeof all)[number]) => Number(/^DELETE|prune$/.test(operation.name));
  return all.sort((one, other) => isDeleting(one) - isDeleting(other) || one.place - other.place);
}

it(
  'answers no generated request with a server error',
  async () => {
    const { admin: operator, url, logs, appliance } = await closedServer();
    appliance.workflows.scheduler.endWaits();
    const operations = await operationsOf(operator);
    const connection = new Connection(url);
    atEnd(() => connection.destroy());
    const failures: string[] = [];
    const succeeded = new Set<string>();

    for (let round = 0; round < ROUNDS && failures.length === 0; round++) {
      const { admin, device, ids, email } = await newTenant(operator, `round${round}`);
      const known: Record<string, string[]> = Object.fromEntries(Object.entries(ids).map(([kind, id]) => [kind, [id]]));
      const spare = await operator.newAccount();
      // No other engine is named: a changed option must not point one at a server.
      Object.assign(known, {
        accounts: [spare.accountId],
        plans: [`plan-${round}`],
        engines: ['signatures'],
        email: [email],
      });
      const kindOf = (operation: Operation) =>
        operation.access === 'operator' ? operation.template.split('/')[2]! : kindInPath(operation);

      const send = async (
        operation: Operation,
        { method, id, query, headers, body }: GeneratedRequest,
        choice: number,
      ) => {
        const idOf = (kind: string) => known[kind]?.[choice % 2 && choice % known[kind].length] ?? 'none';
        const resolve = (text: string) => text.replace(REFERENCE, (_all, kind) => idOf(kind));
        const key = operation.access === 'operator' ? ADMIN_KEY : (operation.isForDevices ? device : admin).key;
        const inPath = operation.template.includes('{') ? (id ?? idOf(kindOf(operation))) : '';
        const path = `${pathOf(operation, inPath)}?${resolve(query)}`;
        const sent = body === undefined ? undefined : Buffer.from(resolve(body), 'latin1');
        const answer = await connection.request({
          method,
          path,
          body: sent,
          headers: { authorization: `Bearer ${key}`, ...headers },
        });
        return {
          status: answer.statusCode,
          text: await answer.body.text(),
          summary: `${method} ${path.slice(0, 300)} ${sent?.subarray(0, 1000) ?? ''}`,
        };
      };

      for (const { operation, request, choice } of planRound(operations, seed + round)) {
        const { status, text, summary } = await send(operation, request, choice);
        if (status >= 500) failures.push(`${status} for ${summary}`);
        if (status < 300 && request.method === operation.method) succeeded.add(operation.name);
        const single = operations.find(({ template }) => template === `${operation.template}/{id}`);
        const created = status === 201 && single && JSON.parse(text).id;
        if (created) known[kindOf(single)] = [...(known[kindOf(single)] ?? []), created];
        if (created && operation.name === 'POST /api/workflows') {
          const run = await admin.post(`/api/workflows/${created}/run`, { choice });
          if (run.status >= 500) failures.push(`${run.status} for a run of ${summary}`);
          if (run.body.runId) known.run!.push(run.body.runId);
        }
      }
      // Work that a request set off fails in the log, and not in its answer.
      const errors = logs.splice(0).filter((line) => JSON.parse(line).level >= 50);
      // Wrong options are refused by trying them. If they stayed, /readyz would answer 503.
      failures.push(...errors.filter((line) => !line.includes('an engine failed to load')));
      expect((await operator.delete(`/api/accounts/${admin.accountId}`)).status).toBe(204);
    }

    expect(failures).toEqual([]);
    expect(({} as { polluted?: unknown }).polluted).toBeUndefined();
    // A generator that only ever met validation would prove little.
    const neverSucceeded = operations.map(({ name }) => name).filter((name) => !succeeded.has(name));
    expect(neverSucceeded.length, neverSucceeded.join('\n')).toBeLessThan(operations.length / 8);
  },
  ROUNDS * 600_000,
);
