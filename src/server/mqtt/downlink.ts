// A session's subscriptions, and what they bring: the entity's own inbox, and changes that others make to its state.
import type { ISubscription } from 'mqtt-packet';
import type { Appliance } from '../../app/appliance.js';
import { membersOf, objectOf } from '../../base/json-text.js';
import { SECOND_MS } from '../../base/units.js';
import type { Waiting } from '../../messaging/inboxes.js';
import type { Device } from './device.js';
import type { Link } from './link.js';
import { REASONS } from './reasons.js';
import { ATTRIBUTES, isTopicFilter, matches, RPC_REQUEST } from './topics.js';
import type { Response } from './uplink.js';

const MAX_SUBSCRIPTIONS = 100;
const MAX_UNACKNOWLEDGED = 32;
const PACKET_IDS = 65_535;
const FAILURE = 0x80;
const ANY_REQUEST = `${RPC_REQUEST}any`;

/** The same on every connection, so that a resumed session finds its messages under their old ids. */
const packetIdOf = (seq: number): number => 1 + (seq % PACKET_IDS);

export interface DownlinkParts {
  readonly appliance: Appliance;
  readonly device: Device;
  readonly link: Link;
  /** Asks for a write, and so for a call of `fill`. */
  readonly wake: () => void;
}

export class Downlink {
  /** The granted QoS, by filter. */
  readonly subscriptions = new Map<string, number>();
  /** Whether the client has been here before with this session. */
  isResumed = false;
  readonly #parts: DownlinkParts;
  readonly #window: number;
  /** The `seq` of each message that awaits its PUBACK, by packet id. */
  readonly #unacknowledged = new Map<number, number>();
  /** The last message that stays in the inbox although this connection is done with it. */
  #passedSeq = 0;
  #isInboxDue = false;
  #changedKeys: Set<string> | undefined;
  #unwatch: (() => void)[] | undefined;

  constructor(parts: DownlinkParts, receiveMaximum = MAX_UNACKNOWLEDGED) {
    this.#parts = parts;
    this.#window = Math.min(receiveMaximum, MAX_UNACKNOWLEDGED);
  }

  /** Returns the code for the SUBACK. */
  subscribe({ topic: filter, qos }: Pick<ISubscription, 'topic'> & { qos: number }): number {
    const refusal = this.#refusalOf(filter);
    if (refusal) return this.#parts.link.version === 5 ? refusal : FAILURE;
    // A PUBACK is what takes a message out of the inbox, so QoS 2 is not granted.
    const granted = Math.min(qos, 1);
    this.subscriptions.set(filter, granted);
    this.#unwatch ??= this.#watch();
    this.#isInboxDue = true;
    return granted;
  }

  /** Inside a write. */
  acknowledge(packetId: number, reasonCode = 0): void {
    const { appliance, device } = this.#parts;
    const seq = this.#unacknowledged.get(packetId);
    if (seq === undefined) return;
    this.#unacknowledged.delete(packetId);
    this.#isInboxDue = true;
    if (reasonCode < FAILURE) appliance.messaging.inboxes.markDelivered(device.entity, seq);
    else this.#passedSeq = Math.max(this.#passedSeq, seq);
  }

  /** Inside a write. Sends what is due. */
  fill(): void {
    const isAllowed = this.#parts.device.principal.permissions.has('entity:CheckMessages');
    if (this.#changedKeys && isAllowed) this.#sendChanges(this.#changedKeys);
    this.#changedKeys = undefined;
    if (this.#isInboxDue && isAllowed) this.#sendInbox();
  }

  /** Inside a write. A response goes to the connection that asked, subscribed or not. */
  respond({ topic, payload }: Response): void {
    const { link } = this.#parts;
    this.#queueIfItFits(link.encode({ cmd: 'publish', topic, payload, qos: 0, dup: false, retain: false }));
  }

  stop(): void {
    for (const unwatch of this.#unwatch ?? []) unwatch();
  }

  #refusalOf(filter: string): number | undefined {
    if (!isTopicFilter(filter)) return REASONS.topic_filter_invalid;
    if (filter.startsWith('$share/')) return REASONS.shared_subscriptions_not_supported;
    if (!this.#parts.device.principal.permissions.has('entity:CheckMessages')) return REASONS.not_authorized;
    const isFull = this.subscriptions.size >= MAX_SUBSCRIPTIONS && !this.subscriptions.has(filter);
    return isFull ? REASONS.quota_exceeded : undefined;
  }

  #watch(): (() => void)[] {
    const { appliance, device, wake } = this.#parts;
    const { inboxes, states } = appliance.messaging;
    return [
      inboxes.watch(device.entity, () => {
        this.#isInboxDue = true;
        wake();
      }),
      states.watch(device.entity, ({ isByDevice, changedKeys }) => {
        if (isByDevice || this.#qosFor(ATTRIBUTES) < 0) return;
        this.#changedKeys = new Set([...(this.#changedKeys ?? []), ...changedKeys]);
        wake();
      }),
    ];
  }

  /** The highest QoS among the subscriptions that match, or -1. */
  #qosFor(topic: string): number {
    let highest = -1;
    for (const [filter, qos] of this.subscriptions) if (qos > highest && matches(filter, topic)) highest = qos;
    return highest;
  }

  #sendChanges(keys: ReadonlySet<string>): void {
    const { appliance, device } = this.#parts;
    const state = membersOf(appliance.messaging.states.read(device.entity));
    const changed = [...state].filter(([key]) => keys.has(key));
    const deleted = [...keys].filter((key) => !state.has(key));
    if (changed.length > 0) this.respond({ topic: ATTRIBUTES, payload: objectOf(changed) });
    if (deleted.length > 0) this.respond({ topic: ATTRIBUTES, payload: JSON.stringify({ deleted }) });
  }

  #sendInbox(): void {
    const { appliance, device, wake } = this.#parts;
    this.#isInboxDue = false;
    const room = this.#window - this.#unacknowledged.size;
    const qos = this.#qosFor(ANY_REQUEST);
    if (room === 0 || qos < 0) return;
    const afterSeq = Math.max(this.#passedSeq, ...this.#unacknowledged.values());
    for (const message of appliance.messaging.inboxes.peek(device.entity, afterSeq, room)) {
      // Its id comes free with the next PUBACK.
      if (this.#unacknowledged.has(packetIdOf(message.seq))) return;
      if (this.#send(message, qos === 0 ? 0 : 1)) continue;
      // No PUBACK will come to ask for what lies behind it.
      this.#passedSeq = message.seq;
      this.#isInboxDue = true;
      wake();
    }
  }

  /** Returns whether a PUBACK is to come. */
  #send({ seq, requestNumber, data, expiresAt }: Waiting, qos: 0 | 1): boolean {
    const { appliance, device, link } = this.#parts;
    const wasSent = appliance.messaging.mqttSessions.markSent(device.entity, seq);
    // QoS 0 is "at most once": a command that stays in the inbox must not be obeyed again at each reconnect.
    if (wasSent && qos === 0) return false;
    const messageId = packetIdOf(seq);
    const seconds = expiresAt && Math.max(1, Math.ceil((expiresAt - appliance.clock()) / SECOND_MS));
    const packet = link.encode({
      cmd: 'publish',
      topic: RPC_REQUEST + requestNumber,
      payload: data,
      qos,
      messageId,
      dup: wasSent && this.isResumed,
      retain: false,
      properties: seconds ? { messageExpiryInterval: Math.min(seconds, 2 ** 32 - 1) } : undefined,
    });
    if (!this.#queueIfItFits(packet) || qos === 0) return false;
    this.#unacknowledged.set(messageId, seq);
    return true;
  }

  #queueIfItFits(packet: Buffer): boolean {
    const { device, link } = this.#parts;
    const fits = link.fits(packet);
    if (fits) link.queue(packet);
    else device.reportRefusal('too_large_for_device', `The device takes no packet of ${packet.length} bytes.`);
    return fits;
  }
}
