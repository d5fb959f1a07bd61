// A client that sends just what it is told to, for the tests, the soak and the benchmark.
import { connect, type Socket } from 'node:net';
import mqtt, { type IConnackPacket, type IConnectPacket, type IPublishPacket, type Packet } from 'mqtt-packet';

export class MqttClient {
  readonly socket: Socket;
  readonly #options: { protocolVersion: number };
  readonly #received: Packet[] = [];
  #wake: (() => void) | undefined;
  #lastId = 0;

  constructor(to: number | Socket, protocolVersion = 4) {
    this.socket = typeof to === 'number' ? connect({ port: to, host: '127.0.0.1', noDelay: true }) : to;
    this.#options = { protocolVersion };
    const parser = mqtt.parser(this.#options).on('packet', (packet) => {
      this.#received.push(packet);
      this.#wake?.();
    });
    this.socket.on('data', (chunk) => parser.parse(chunk));
    this.socket.on('error', () => {}).on('close', () => this.#wake?.());
  }

  send(...packets: Packet[]): void {
    this.socket.write(Buffer.concat(packets.map((packet) => mqtt.generate(packet, this.#options))));
  }

  /** Undefined once the connection has closed. */
  async next(): Promise<Packet | undefined> {
    while (this.#received.length === 0 && !this.socket.closed) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    return this.#received.shift();
  }

  /** Sends a packet, and resolves to the next that comes. */
  ask(packet: Packet): Promise<Packet | undefined> {
    this.send(packet);
    return this.next();
  }

  connect(fields: Partial<IConnectPacket>): Promise<IConnackPacket | undefined> {
    const packet = { cmd: 'connect', clientId: '', ...this.#options, ...fields } as IConnectPacket;
    return this.ask(packet) as Promise<IConnackPacket | undefined>;
  }

  /** A PUBLISH at QoS 1, with the next packet id. */
  publication(topic: string, payload: string | Buffer, fields: Partial<IPublishPacket> = {}): IPublishPacket {
    this.#lastId = (this.#lastId % 0xffff) + 1;
    return { cmd: 'publish', topic, payload, qos: 1, messageId: this.#lastId, dup: false, retain: false, ...fields };
  }

  publish(...parameters: Parameters<MqttClient['publication']>): Promise<Packet | undefined> {
    return this.ask(this.publication(...parameters));
  }

  subscribe(topic: string, qos: 0 | 1 | 2 = 1): Promise<Packet | undefined> {
    return this.ask({ cmd: 'subscribe', messageId: 1, subscriptions: [{ topic, qos }] });
  }
}
