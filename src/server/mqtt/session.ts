// The protocol of an authenticated connection. Every method runs inside a write, and its replies wait for the commit.
import { randomUUID } from 'node:crypto';
import type { IConnectPacket, IDisconnectPacket, IPublishPacket, Packet } from 'mqtt-packet';
import { Refusal } from '../../base/errors.js';
import { MINUTE_MS } from '../../base/units.js';
import type { SessionKey } from '../../messaging/mqtt-sessions.js';
import type { Batch } from '../../messaging/publisher.js';
import { Downlink, type DownlinkParts } from './downlink.js';
import { MAX_PACKET_BYTES, pubackFor } from './packets.js';
import { Disconnection, REASONS, reasonOf } from './reasons.js';
import { isTopicName } from './topics.js';
import { applyPublish, type Publication, RECEIVE_MAXIMUM, takeRate } from './uplink.js';

const MAX_CLIENT_ID_CHARS = 256;
const MAX_TOPIC_ALIASES = 64;
/** As MQTT 5 writes it. */
const NEVER_EXPIRES = 2 ** 32 - 1;
/** A will waits in memory, and holds its connection's place. */
const MAX_WILL_DELAY_SECONDS = 3600;
const RESEND_AFTER_MS = 5 * MINUTE_MS;

function assertTopicName(topic: string): void {
  if (!isTopicName(topic)) throw new Disconnection('topic_name_invalid', 'A topic is not empty, and has no + or #.');
}

function assertConnectable({ clientId, clean, protocolVersion, properties, will }: IConnectPacket): void {
  if (clientId.length > MAX_CLIENT_ID_CHARS || (clientId === '' && !clean && protocolVersion !== 5)) {
    const rule = `A client id has at most ${MAX_CLIENT_ID_CHARS} characters, and a persistent session needs one.`;
    throw new Disconnection('client_identifier_not_valid', rule);
  }
  if (properties?.authenticationMethod !== undefined) {
    throw new Disconnection('bad_authentication_method', 'Enhanced authentication is not supported.');
  }
  if (properties?.receiveMaximum === 0) throw new Disconnection('protocol_error', 'Receive Maximum cannot be 0.');
  if (will) assertTopicName(will.topic);
}

/** The parser gives a list for a property that is repeated, and -1 for one that is cut short. */
function assertProperties(properties: object | undefined): void {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (Array.isArray(value) || value === -1) throw new Disconnection('protocol_error', `${name} is not valid.`);
  }
}

export class Session {
  readonly key: SessionKey;
  readonly downlink: Downlink;
  /** Set when a newer connection has the client id, and so owns what is stored. */
  isSuperseded = false;
  will: Publication | undefined;
  /** When to close the connection, which is the only way to make a 3.1.1 client offer a refused message again. */
  resendAt: number | undefined;
  readonly #parts: DownlinkParts;
  readonly #willDelaySeconds: number;
  #expirySeconds: number;
  #unreleased: Set<number> | undefined;
  #aliases: Map<number, string> | undefined;
  #isConnected = false;
  #isChanged = false;

  /** Throws a `Disconnection`. */
  constructor(parts: DownlinkParts, connect: IConnectPacket) {
    const { clientId, clean, properties, will } = connect;
    assertConnectable(connect);
    assertProperties(properties);
    assertProperties(will?.properties);
    this.#parts = parts;
    this.key = { no: parts.device.entity.no, clientId: clientId || randomUUID() };
    this.downlink = new Downlink(parts, properties?.receiveMaximum);
    // A copy, since the payload is a view of all that arrived with it.
    this.will = will && { topic: will.topic, payload: Buffer.from(will.payload), properties: will.properties };
    this.#willDelaySeconds = will?.properties?.willDelayInterval ?? 0;
    const isPersistent = parts.link.version < 5 && !clean;
    this.#expirySeconds = isPersistent ? NEVER_EXPIRES : (properties?.sessionExpiryInterval ?? 0);
  }

  get willDelaySeconds(): number {
    return Math.min(this.#willDelaySeconds, this.#expirySeconds, MAX_WILL_DELAY_SECONDS);
  }

  /** Returns 0, or else how many milliseconds to wait before trying the packet again. Throws a `Disconnection`. */
  handle(packet: Packet, batch: Batch): number {
    const { link } = this.#parts;
    const { downlink } = this;
    const { messageId = 0 } = packet;
    if ('properties' in packet) assertProperties(packet.properties);
    switch (packet.cmd) {
      case 'publish':
        return this.#publish(packet, batch);
      case 'connect':
        this.#connect(packet);
        return 0;
      case 'puback':
        downlink.acknowledge(messageId, packet.reasonCode);
        return 0;
      case 'pingreq':
        link.queue(link.encode({ cmd: 'pingresp' }));
        return 0;
      case 'disconnect':
        throw this.#disconnect(packet);
      case 'pubrel': {
        const reasonCode = this.#unreleased?.delete(messageId) ? REASONS.success : REASONS.packet_identifier_not_found;
        link.queue(link.encode({ cmd: 'pubcomp', messageId, reasonCode }));
        break;
      }
      case 'subscribe': {
        if (packet.subscriptions.length === 0) throw new Disconnection('protocol_error', 'A SUBSCRIBE needs a filter.');
        const granted = packet.subscriptions.map((subscription) => downlink.subscribe(subscription));
        link.queue(link.encode({ cmd: 'suback', messageId, granted }));
        break;
      }
      case 'unsubscribe': {
        const granted = packet.unsubscriptions.map((filter) =>
          downlink.subscriptions.delete(filter) ? REASONS.success : REASONS.no_subscription_existed,
        );
        if (granted.length === 0) throw new Disconnection('protocol_error', 'An UNSUBSCRIBE needs a filter.');
        link.queue(link.encode({ cmd: 'unsuback', messageId, granted }));
        break;
      }
      default:
        throw new Disconnection('protocol_error', `A ${packet.cmd.toUpperCase()} is not expected.`);
    }
    this.#isChanged = true;
    return 0;
  }

  /** In the write that changed it, so that a QoS 2 message and the note of its id are stored together. */
  save(): void {
    if (!this.#isChanged || this.#expirySeconds === 0 || this.isSuperseded) return;
    this.#isChanged = false;
    const state = { subscriptions: [...this.downlink.subscriptions], unreleased: [...(this.#unreleased ?? [])] };
    this.#parts.appliance.messaging.mqttSessions.save(this.key, state);
  }

  /** The connection has ended. */
  leave(): void {
    if (this.isSuperseded || !this.#isConnected) return;
    this.#parts.appliance.messaging.mqttSessions.expireAfter(this.key, this.#expirySeconds);
  }

  publishWill(batch: Batch): void {
    const { will } = this;
    this.will = undefined;
    if (will && this.#isConnected) this.#apply(will, batch);
  }

  #connect({ clean, clientId }: IConnectPacket): void {
    const { appliance, link } = this.#parts;
    const stored = appliance.messaging.mqttSessions.take(this.key);
    const resumed = clean ? undefined : stored;
    for (const [topic, qos] of resumed?.subscriptions ?? []) this.downlink.subscribe({ topic, qos });
    this.#unreleased = resumed && new Set(resumed.unreleased);
    this.downlink.isResumed = resumed !== undefined;
    this.#isConnected = true;
    this.#isChanged = true;
    link.accept({
      sessionPresent: resumed !== undefined && link.version > 3,
      properties: {
        receiveMaximum: RECEIVE_MAXIMUM,
        maximumPacketSize: MAX_PACKET_BYTES,
        topicAliasMaximum: MAX_TOPIC_ALIASES,
        sharedSubscriptionAvailable: false,
        subscriptionIdentifiersAvailable: false,
        ...(clientId === '' && { assignedClientIdentifier: this.key.clientId }),
      },
    });
  }

  #disconnect({ reasonCode = REASONS.success, properties }: IDisconnectPacket): Disconnection {
    if (reasonCode === REASONS.success) this.will = undefined;
    this.save();
    if (this.#expirySeconds > 0) this.#expirySeconds = properties?.sessionExpiryInterval ?? this.#expirySeconds;
    return new Disconnection('success', 'The client has disconnected.');
  }

  #publish(packet: IPublishPacket, batch: Batch): number {
    const { appliance, device, link } = this.#parts;
    const { qos, dup, messageId = 0 } = packet;
    packet.topic = this.#topicOf(packet);
    const isStored = qos === 2 && this.#unreleased?.has(messageId);
    const waitMs = isStored ? 0 : takeRate(appliance, device.principal, packet.topic);
    if (waitMs > 0) return waitMs;
    const refusal = isStored ? undefined : this.#apply(packet as Publication, batch);
    if (qos === 0) return 0;
    if (refusal && link.version === 5) {
      const reasonCode = REASONS[reasonOf(refusal)];
      link.queue(link.explain({ cmd: qos === 1 ? 'puback' : 'pubrec', messageId, reasonCode }, refusal.message));
    } else if (refusal) {
      // MQTT 3.1.1 can refuse only by closing. Doing so again for each resend would hold up all later messages.
      if (!dup) throw new Disconnection(reasonOf(refusal), refusal.message);
      // A permission may be granted, and a monthly limit ends.
      if (refusal.status === 403 || refusal.status === 429) this.resendAt ??= batch.now + RESEND_AFTER_MS;
    } else if (qos === 1) {
      link.queue(pubackFor(messageId));
    } else {
      this.#unreleased = (this.#unreleased ?? new Set<number>()).add(messageId);
      this.#isChanged = true;
      link.queue(link.encode({ cmd: 'pubrec', messageId, reasonCode: REASONS.success }));
    }
    return 0;
  }

  #apply(publication: Publication, batch: Batch): Refusal | undefined {
    const { appliance, device } = this.#parts;
    try {
      const response = applyPublish(appliance, device, publication, batch);
      if (response) this.downlink.respond(response);
      return undefined;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      device.reportRefusal(error.code, error.message, publication);
      return error;
    }
  }

  #topicOf({ topic, properties }: IPublishPacket): string {
    const alias = properties?.topicAlias;
    const known = alias !== undefined && topic === '' ? this.#aliases?.get(alias) : topic;
    if (known === undefined || (alias !== undefined && (alias < 1 || alias > MAX_TOPIC_ALIASES))) {
      throw new Disconnection('topic_alias_invalid', `The topic alias is unknown, or not 1 to ${MAX_TOPIC_ALIASES}.`);
    }
    assertTopicName(known);
    if (alias !== undefined) this.#aliases = (this.#aliases ?? new Map<number, string>()).set(alias, known);
    return known;
  }
}
