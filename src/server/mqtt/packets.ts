// Cuts a stream into packets, which mqtt-packet then parses. That library would buffer a packet of any size.
//   type and flags (1 byte) | remaining length (1 to 4 bytes, 7 bits each, low first) | the rest
import mqtt, { type Packet, type Parser, type QoS } from 'mqtt-packet';
import { messageOf } from '../../base/errors.js';
import { KB, MB } from '../../base/units.js';
import { Disconnection } from './reasons.js';

export const MAX_PACKET_BYTES = 2 * MB;
/** Anybody may send one. */
const MAX_CONNECT_BYTES = 16 * KB;
/** Of packets that are arriving or waiting, over all connections. Those up to the size of a CONNECT are always taken. */
const MAX_BUFFERED_BYTES = 256 * MB;
const MAX_HEADER_BYTES = 5;
const CONNECT = 0x10;
const PUBLISH_TYPE = 3;
const RESENT_PUBLISH = 0x38;
const PUBACK_HEADER = 0x4002_0000;

// Its table of all two-byte numbers would cost more memory than a thousand connections.
mqtt.writeToStream.cacheNumbers = false;

export const encode = (packet: Packet, protocolVersion: number): Buffer => mqtt.generate(packet, { protocolVersion });

/** The commonest packet by far, and the same in all versions. */
export function pubackFor(packetId: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(PUBACK_HEADER + packetId);
  return bytes;
}

/**
 * A well-formed PUBLISH without properties, which is nearly all that arrives. The library takes half as long over one
 * as storing it does.   topic length (2) | topic | packet id (2, unless QoS 0) | property length (version 5) | payload
 */
function plainPublish(bytes: Buffer, at: number, end: number, protocolVersion: number): Packet | undefined {
  const first = bytes[at] as number;
  const qos = (first >> 1) & 3;
  if (first >> 4 !== PUBLISH_TYPE || qos === 3) return undefined;
  let start = at + 2;
  while ((bytes[start - 1] as number) >= 0x80) start++;
  if (start + 2 > end) return undefined;
  const topicEnd = start + 2 + bytes.readUInt16BE(start);
  const payloadAt = topicEnd + (qos > 0 ? 2 : 0) + (protocolVersion === 5 ? 1 : 0);
  if (payloadAt > end || (protocolVersion === 5 && bytes[payloadAt - 1] !== 0)) return undefined;
  const messageId = qos > 0 ? bytes.readUInt16BE(topicEnd) : undefined;
  if (messageId === 0) return undefined;
  return {
    cmd: 'publish',
    length: end - start,
    topic: bytes.toString('utf8', start + 2, topicEnd),
    payload: bytes.subarray(payloadAt, end),
    qos: qos as QoS,
    messageId,
    dup: (first & 8) !== 0,
    retain: (first & 1) !== 0,
  };
}

/** Parses whole packets, so it keeps nothing between them, and many connections can share it. */
class Decoder {
  readonly #protocolVersion: number;
  #parser: Parser | undefined;
  #packet: Packet | undefined;

  constructor(protocolVersion = 4) {
    this.#protocolVersion = protocolVersion;
  }

  decode(bytes: Buffer, at: number, end: number): Packet {
    return plainPublish(bytes, at, end, this.#protocolVersion) ?? this.#parse(bytes.subarray(at, end));
  }

  #parse(bytes: Buffer): Packet {
    // With no listener for its errors, the parser throws them.
    this.#parser ??= mqtt.parser({ protocolVersion: this.#protocolVersion }).on('packet', (packet) => {
      this.#packet = packet;
    });
    try {
      this.#parser.parse(bytes);
      const packet = this.#packet;
      this.#packet = undefined;
      // A missing identifier comes back as -1.
      if (!packet || (packet.messageId ?? 1) < 1) throw new Error('Invalid packet identifier');
      return packet;
    } catch (error) {
      this.#parser = undefined;
      const problem = messageOf(error);
      const reason = problem === 'Invalid protocol version' ? 'unsupported_protocol_version' : 'malformed_packet';
      throw new Disconnection(reason, `The packet cannot be read: ${problem}.`);
    }
  }
}

/** What the readers of one listener share. */
export class ReaderPool {
  readonly decoders = { 4: new Decoder(4), 5: new Decoder(5) };
  bufferedBytes = 0;

  hasRoomFor(bytes: number): boolean {
    return this.bufferedBytes + bytes <= MAX_BUFFERED_BYTES;
  }
}

export interface PacketSink {
  onPacket(packet: Packet): void;
  /** A packet is too large. Unless this throws, it is skipped. */
  onOversized(refusal: Disconnection, isResentPublish: boolean): void;
}

/** The size of the packet that starts at `at`, or undefined while its header is incomplete. */
function sizeAt(bytes: Buffer, at: number): number | undefined {
  let length = 0;
  for (let index = 1; index < MAX_HEADER_BYTES; index++) {
    const byte = bytes[at + index];
    if (byte === undefined) return undefined;
    length |= (byte & 0x7f) << (7 * (index - 1));
    if (byte < 0x80) return index + 1 + length;
  }
  throw new Disconnection('malformed_packet', "The packet's length has more than four bytes.");
}

export class PacketReader {
  readonly #pool: ReaderPool;
  readonly #sink: PacketSink;
  /** Set by the CONNECT. */
  #decoder: Decoder | undefined;
  #partialHeader: Buffer | undefined;
  #partialPacket: Buffer | undefined;
  /** Of the partial packet, or of one that is being skipped. */
  #missingBytes = 0;

  constructor(pool: ReaderPool, sink: PacketSink) {
    this.#pool = pool;
    this.#sink = sink;
  }

  get isInPacket(): boolean {
    return this.#missingBytes > 0;
  }

  /** Throws a `Disconnection`, after which it must not be called again. */
  read(chunk: Buffer): void {
    const bytes = this.#partialHeader ? Buffer.concat([this.#partialHeader, chunk]) : chunk;
    this.#partialHeader = undefined;
    let at = 0;
    while (at < bytes.length) at += this.#missingBytes > 0 ? this.#continue(bytes, at) : this.#begin(bytes, at);
  }

  /** Lets go of a partial packet. */
  release(): void {
    this.#pool.bufferedBytes -= this.#partialPacket?.length ?? 0;
    this.#partialPacket = undefined;
  }

  /** Returns how many bytes it took. */
  #begin(bytes: Buffer, at: number): number {
    const first = bytes[at] as number;
    if ((first === CONNECT) === (this.#decoder !== undefined)) {
      throw new Disconnection('protocol_error', 'The first packet, and no other, must be a CONNECT.');
    }
    const size = sizeAt(bytes, at);
    if (size === undefined) {
      this.#partialHeader = Buffer.from(bytes.subarray(at));
      return bytes.length - at;
    }
    const maxBytes = this.#decoder ? MAX_PACKET_BYTES : MAX_CONNECT_BYTES;
    if (size > maxBytes) {
      const message = `The packet is ${size} bytes, and the limit is ${maxBytes / KB} KB.`;
      this.#sink.onOversized(new Disconnection('packet_too_large', message), (first & 0xf8) === RESENT_PUBLISH);
    } else if (at + size <= bytes.length) {
      this.#emit(bytes, at, at + size);
      return size;
    } else if (size > MAX_CONNECT_BYTES && !this.#pool.hasRoomFor(size)) {
      throw new Disconnection('server_busy', 'Too many large packets are arriving.');
    } else {
      this.#partialPacket = Buffer.allocUnsafeSlow(size);
      this.#pool.bufferedBytes += size;
    }
    this.#missingBytes = size;
    return 0;
  }

  #continue(bytes: Buffer, at: number): number {
    const count = Math.min(this.#missingBytes, bytes.length - at);
    const packet = this.#partialPacket;
    if (packet) bytes.copy(packet, packet.length - this.#missingBytes, at, at + count);
    this.#missingBytes -= count;
    if (packet && this.#missingBytes === 0) {
      this.release();
      this.#emit(packet, 0, packet.length);
    }
    return count;
  }

  #emit(bytes: Buffer, at: number, end: number): void {
    // A parser takes on the settings of a CONNECT that it reads, so a shared one must see none.
    const packet = (this.#decoder ?? new Decoder()).decode(bytes, at, end);
    if (packet.cmd === 'connect') this.#decoder = this.#pool.decoders[packet.protocolVersion === 5 ? 5 : 4];
    this.#sink.onPacket(packet);
  }
}
