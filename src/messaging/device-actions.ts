import type { Accounts } from '../accounts/accounts.js';
import type { Account } from '../accounts/principal.js';
import { type Clock, toIso } from '../base/clock.js';
import { invalid, notFound } from '../base/errors.js';
import { isObjectText } from '../base/json-text.js';
import type { Store } from '../store/store.js';
import type { Alerts } from './alerts.js';
import { type Commands, FIRST_DELIVERIES } from './commands.js';
import type { EntityLookup } from './entity-lookup.js';
import type { DeviceActions, DeviceActionsInWrite, SentMessage } from './events.js';
import { checkIncoming, measureData } from './incoming.js';
import type { Publisher } from './publisher.js';
import type { States } from './states.js';

export interface DeviceActionParts {
  readonly store: Store;
  readonly accounts: Accounts;
  readonly entityLookup: EntityLookup;
  readonly publisher: Publisher;
  readonly commands: Commands;
  readonly states: States;
  readonly alerts: Alerts;
  readonly clock: Clock;
}

const parseState = (text: string): Record<string, unknown> => JSON.parse(text) as Record<string, unknown>;

export function deviceActionsOf(parts: DeviceActionParts): DeviceActions {
  const { store, accounts, entityLookup, publisher, commands, states, alerts, clock } = parts;
  const accountOf = (id: string): Account => {
    const account = accounts.find(id);
    if (!account) throw notFound('Account');
    return account;
  };
  const inWrite: DeviceActionsInWrite = {
    send({ accountId, workflowId, cause }, { data = null, dest, tags, ttlSeconds }): SentMessage {
      const account = accountOf(accountId);
      const value = { msg_type: 'publish', data, dest, context: { tags, ttl: ttlSeconds } };
      const message = checkIncoming(value, JSON.stringify(value), account.plan, clock());
      const { id, recipients } = publisher.acceptOne({ account, source: `workflow:${workflowId}`, cause }, message);
      return { messageId: id, recipients };
    },
    mergeState({ accountId, cause }, reference, changes): Record<string, unknown> {
      const entity = entityLookup.resolve(accountId, reference, 'entity');
      const data = JSON.stringify(changes ?? null);
      if (!isObjectText(data)) throw invalid('The changes to a state table must be an object.');
      measureData(data, accountOf(accountId).plan);
      const change = states.apply(entity, { type: 'state_update', data, isByDevice: false });
      states.announce(accountId, entity, change, { messageId: null, tags: [], timestamp: toIso(clock()), cause });
      return parseState(change.state);
    },
    raiseAlert(
      { accountId, workflowId },
      { message, severity = 'warning', entity: reference, details },
    ): { alertId: string } {
      const entity = reference ? entityLookup.resolve(accountId, reference, 'entity') : undefined;
      const subject = JSON.stringify([workflowId, severity, message]);
      const alert = { type: 'workflow', severity, message, entity, subject } as const;
      return { alertId: alerts.raise(accountId, { ...alert, details: { ...details, workflowId } }) };
    },
  };
  return {
    inWrite,
    send: (origin, message) => store.write(() => inWrite.send(origin, message)),
    mergeState: (origin, entity, changes) => store.write(() => inWrite.mergeState(origin, entity, changes)),
    raiseAlert: (origin, alert) => store.write(() => inWrite.raiseAlert(origin, alert)),
    async awaitAnswers(accountId, messageId, seconds, signal): Promise<string> {
      const sent = commands.find(accountId, messageId);
      await commands.awaitAnswers(sent, seconds, signal);
      return commands.report(sent, FIRST_DELIVERIES);
    },
    readState: (accountId, entity) => parseState(states.read(entityLookup.resolve(accountId, entity, 'entity'))),
  };
}
