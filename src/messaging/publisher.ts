// Publishes messages. One commit holds the message, its deliveries, its effect on state, its usage and its events.

import { type Account, ownerOf, type Principal } from '../accounts/principal.js';
import { type Clock, toIso } from '../base/clock.js';
import { invalid, Refusal, tooLarge } from '../base/errors.js';
import { isObjectText, jsonWith, membersOf, objectOf } from '../base/json-text.js';
import type { Tally } from '../base/tally.js';
import type { Outbox } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import type { AlarmMonitor } from './alarms/alarm-monitor.js';
import type { Alerts } from './alerts.js';
import type { Answers } from './answers.js';
import type { DataUsage, Meter } from './data-usage.js';
import { type EntityLookup, type EntityRow, entityTail } from './entity-lookup.js';
import {
  type ActionResult,
  MESSAGE_PUBLISHED,
  type MessagePublished,
  VALIDATION_FAILED,
  type ValidationStatus,
} from './events.js';
import type { Fanouts } from './fanouts.js';
import type { Inboxes } from './inboxes.js';
import type { Incoming } from './incoming.js';
import { messageIdOf } from './message-id.js';
import { MessageWriter } from './message-writer.js';
import type { Presence } from './presence.js';
import { type Action, runActions } from './rules.js';
import type { SeriesPacker } from './series/series-packer.js';
import type { Services } from './services.js';
import type { States } from './states.js';

/** A commit holds up every other request, and a batch times a fan-out could make millions of rows. */
const MAX_DELIVERIES_PER_REQUEST = 100_000;

export interface Sender {
  readonly account: Account;
  /** The end of its resource path. */
  readonly source: string;
  readonly entity?: EntityRow;
  readonly cause?: unknown;
}

export interface Accepted {
  readonly id: string;
  readonly receivedAt: number;
  readonly recipients: number;
  readonly validation: ValidationStatus;
  readonly actionResults: readonly ActionResult[];
}

/** The messages of many devices of one account, in one write. They share one update of the account's usage. */
export interface Batch {
  readonly now: number;
  /** Throws a `Refusal`. The monthly limit takes all the messages or none. The caller marks the entity as seen. */
  accept(account: Account, entity: EntityRow, messages: readonly Incoming[]): void;
  end(): void;
}

export interface PublisherParts {
  readonly store: Store;
  readonly outbox: Outbox;
  readonly entityLookup: EntityLookup;
  readonly services: Services;
  readonly fanouts: Fanouts;
  readonly inboxes: Inboxes;
  readonly answers: Answers;
  readonly states: States;
  readonly presence: Presence;
  readonly dataUsage: DataUsage;
  readonly alerts: Alerts;
  readonly alarmMonitor: AlarmMonitor;
  readonly seriesPacker: SeriesPacker;
  readonly metrics: Tally;
  readonly clock: Clock;
}

/** What the messages of one request share. */
interface Intake {
  readonly sender: Sender;
  readonly now: number;
  readonly meter: Meter;
  readonly writer: MessageWriter;
  readonly actions: readonly Action[] | undefined;
  readonly reachedByTag: Map<string, readonly number[]>;
  deliveries: number;
}

function withActionResults(data: string, results: readonly ActionResult[]): string {
  const members = isObjectText(data) ? membersOf(data) : new Map([['value', data]]);
  return objectOf(members.set('actionResults', JSON.stringify(results)));
}

function validate({ actions }: Intake, { type, data }: Incoming): Pick<Accepted, 'validation' | 'actionResults'> {
  if (!actions || type !== 'publish') return { validation: 'skipped', actionResults: [] };
  const actionResults = runActions(actions, JSON.parse(data));
  return { validation: actionResults.every(({ valid }) => valid) ? 'passed' : 'failed', actionResults };
}

export class Publisher {
  readonly #parts: PublisherParts;

  constructor(parts: PublisherParts) {
    this.#parts = parts;
  }

  /** Resolves once the message is on disk. */
  publish(device: Principal, message: Incoming): Promise<Accepted> {
    return this.#parts.store.write(() => this.acceptOne(this.#senderOf(device), message), ownerOf(device));
  }

  /** Applies the messages in order. One that is refused, here or before, does not stop the others. */
  publishBatch(device: Principal, messages: readonly (Incoming | Refusal)[]): Promise<(Accepted | Refusal)[]> {
    return this.#parts.store.write(() => {
      const intake = this.#begin(this.#senderOf(device));
      const outcomes = messages.map((message) => {
        try {
          return message instanceof Refusal ? message : this.#accept(intake, message);
        } catch (error) {
          if (error instanceof Refusal) return error;
          throw error;
        }
      });
      const count = outcomes.filter((outcome) => !(outcome instanceof Refusal)).length;
      if (count > 0) this.#end(intake, count);
      return outcomes;
    }, ownerOf(device));
  }

  /** Inside a write. */
  acceptOne(sender: Sender, message: Incoming): Accepted {
    const intake = this.#begin(sender);
    const accepted = this.#accept(intake, message);
    this.#end(intake, 1);
    return accepted;
  }

  /** Inside a write. */
  openBatch(): Batch {
    const now = this.#parts.clock();
    let intake: Intake | undefined;
    let count = 0;
    return {
      now,
      accept: (account, entity, messages) => {
        if (entity !== intake?.sender.entity) {
          intake = this.#begin({ account, source: entityTail(entity.name), entity }, now, intake);
        }
        intake.deliveries = 0;
        for (const message of messages) {
          this.#accept(intake, message, message === messages[0]);
          count++;
        }
      },
      end: () => intake && this.#save(intake, count),
    };
  }

  #senderOf(device: Principal): Sender {
    const entity = this.#parts.entityLookup.caller(device);
    return { account: device.account, source: entityTail(entity.name), entity };
  }

  /** It shares the meter and the writer of an earlier intake of the same write. */
  #begin(sender: Sender, now = this.#parts.clock(), earlier?: Intake): Intake {
    const { store, services, dataUsage } = this.#parts;
    const serviceId = sender.entity?.service_id;
    const actions = serviceId ? services.actionsOf(serviceId) : undefined;
    const meter = earlier?.meter ?? dataUsage.meter(sender.account, now);
    const writer = earlier?.writer ?? new MessageWriter(store, now);
    return { sender, now, actions, meter, writer, reachedByTag: new Map(), deliveries: 0 };
  }

  #end(intake: Intake, count: number): void {
    this.#save(intake, count);
    if (intake.sender.entity) this.#parts.presence.markSeen(intake.sender.entity, intake.now);
  }

  #save({ meter, writer }: Intake, count: number): void {
    const { store, metrics } = this.#parts;
    writer.flush();
    meter.save();
    store.afterCommit(() => metrics.messagesAccepted(count));
  }

  /** Every refusal comes before the first write, so that a batch needs no savepoint for each message. */
  #accept(intake: Intake, message: Incoming, checksLimit = true): Accepted {
    const { entityLookup, presence, states, inboxes, answers } = this.#parts;
    const { sender, now, meter, writer } = intake;
    const { account, entity, cause } = sender;
    const { type, timestamp, tags } = message;
    const { validation, actionResults } = validate(intake, message);
    const isState = type === 'state_new' || type === 'state_update';
    if (!entity && type !== 'publish') throw invalid('Only an entity can send that type of message.');
    const dest = message.dest === undefined ? undefined : entityLookup.resolve(account.id, message.dest, 'dest');
    if (entity && type === 'heartbeat') {
      const id = presence.recordHeartbeat(entity, message, now);
      return { id, receivedAt: now, recipients: 0, validation, actionResults };
    }
    if (type === 'publish' && checksLimit) meter.assertLeft();
    const recipients = this.#recipientsOf(intake, dest, isState ? [] : tags);
    const command = entity && answers.commandOf(entity, message);
    const change =
      entity && isState
        ? states.apply(entity, { type, data: message.data, isByDevice: true, sentAt: timestamp?.time })
        : undefined;

    const data = validation === 'failed' ? withActionResults(message.data, actionResults) : message.data;
    const seq = writer.add(
      sender,
      type,
      dest ? entityTail(dest.name) : null,
      timestamp?.time ?? now,
      timestamp?.text ?? null,
      validation,
      tags.length > 0 ? JSON.stringify(tags) : '[]',
      data,
    );
    if (recipients.size > 0) writer.flush();
    inboxes.add(seq, recipients, message.expiresAt);
    if (entity && command) answers.record(command, entity, data, now);
    intake.deliveries += recipients.size;
    meter.add(message.bytes);
    const id = messageIdOf(seq, now);
    const accepted = { id, receivedAt: now, recipients: recipients.size, validation, actionResults };
    if (type === 'publish') this.#announce(sender, message, accepted, dest, data);
    if (entity && (type === 'publish' || isState))
      this.#parts.alarmMonitor.observe(account.id, entity.no, message, now);
    if (entity && type === 'publish') this.#parts.seriesPacker.published(entity.no, data);
    if (entity && change) {
      const context = { messageId: id, tags, timestamp: timestamp?.text ?? toIso(now), cause };
      states.announce(account.id, entity, change, context);
    }
    return accepted;
  }

  #recipientsOf(intake: Intake, dest: EntityRow | undefined, tags: readonly string[]): Set<number> {
    const recipients = new Set(dest && [dest.no]);
    for (const tag of tags) {
      const reached = intake.reachedByTag.get(tag) ?? this.#parts.fanouts.reachedBy(intake.sender.account.id, tag);
      intake.reachedByTag.set(tag, reached);
      if (intake.deliveries + reached.length > MAX_DELIVERIES_PER_REQUEST) throw tooManyDeliveries();
      for (const no of reached) recipients.add(no);
    }
    if (intake.deliveries + recipients.size > MAX_DELIVERIES_PER_REQUEST) throw tooManyDeliveries();
    return recipients;
  }

  #announce(sender: Sender, message: Incoming, accepted: Accepted, dest: EntityRow | undefined, data: string): void {
    const { outbox, entityLookup, alerts } = this.#parts;
    const { account, entity, source, cause } = sender;
    const { id: messageId, validation, actionResults } = accepted;
    const fields = (): Omit<MessagePublished, 'data'> => ({
      messageId,
      source: entityLookup.pathOf(account.id, source),
      entity: entity ? entityLookup.refOf(account.id, entity) : null,
      dest: dest ? entityLookup.pathOf(account.id, entityTail(dest.name)) : null,
      tags: message.tags,
      timestamp: message.timestamp?.text ?? toIso(accepted.receivedAt),
      receivedAt: toIso(accepted.receivedAt),
      validationStatus: validation,
      cause,
    });
    outbox.emit(MESSAGE_PUBLISHED, account.id, () => jsonWith(fields(), { data }));
    const failure = actionResults.find(({ valid }) => !valid);
    if (!failure) return;
    outbox.emit(VALIDATION_FAILED, account.id, () => jsonWith({ ...fields(), actionResults }, { data }));
    alerts.raise(account.id, {
      type: 'validation_failed',
      severity: 'warning',
      message: `A message from ${entity?.name} failed ${failure.name}: ${failure.message}`,
      entity,
      subject: failure.name,
      details: { messageId, actionResult: failure },
    });
  }
}

function tooManyDeliveries(): Refusal {
  return tooLarge(`One request makes at most ${MAX_DELIVERIES_PER_REQUEST} deliveries. Send smaller batches.`);
}
