// Requests to a server that comes and goes. Each ends as acknowledged, refused or unknown, and is never sent again.
import type { IConnectPacket } from 'mqtt-packet';
import { type IcapAnswer, IcapClient, type requestOf } from '../bench/icap/client.js';
import { MqttClient } from '../bench/mqtt/client.js';
import { messageOf } from '../src/base/errors.js';
import type { Ledger, Outcome } from './ledger.js';
import type { Life, Server } from './server.js';
import { PATIENCE_MS, until } from './wait.js';

/** In MQTT 3.1.1 and in 5. */
const MQTT_BUSY_CODES = [3, 0x89];

/** It takes its key in a header of its own. */
export const LITELLM_PATH = '/beta/litellm_basic_guardrail_api';

export interface Reply<Body> {
  readonly outcome: Outcome;
  /** Of an acknowledgement. */
  readonly bytes?: Buffer;
  readonly body?: Body;
}

export function formOf(name: string, content: Buffer, fields: Readonly<Record<string, string>> = {}): FormData {
  const form = new FormData();
  form.set('file', new Blob([content]), name);
  for (const [field, value] of Object.entries(fields)) form.set(field, value);
  return form;
}

export class Client {
  /** How often each answer came, as in "200" or "507 disk_full". */
  readonly answers = new Map<string, number>();
  readonly #server: Server;
  readonly #ledger: Ledger;
  #isClosed = false;

  constructor(server: Server, ledger: Ledger) {
    this.#server = server;
    this.#ledger = ledger;
  }

  /** A form is sent as it is, and anything else as JSON. `route` is as in "GET /healthz". */
  async send<Body>(key: string, route: string, body?: unknown): Promise<Reply<Body>> {
    const [method, path] = route.split(' ');
    const life = await this.#serving();
    if (!life) return { outcome: 'refused' };
    try {
      const response = await fetch(`${life.url}${path}`, {
        method,
        headers: path === LITELLM_PATH ? { 'x-api-key': key } : { authorization: `Bearer ${key}` },
        body: body instanceof FormData ? body : JSON.stringify(body),
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      return this.#replyOf(route, response, Buffer.from(await response.arrayBuffer()));
    } catch (error) {
      this.#count('no answer');
      const reason = messageOf((error as Error).cause ?? error);
      if (!life.isEnding) this.#ledger.surprises.push(`${route} got no answer from a running server: ${reason}`);
      return { outcome: 'unknown' };
    }
  }

  /** Runs `talk` on a new MQTT connection, if one is accepted. Resolves to whether the server is still to be tried. */
  async overMqtt(connect: Partial<IConnectPacket>, talk: (mqtt: MqttClient) => Promise<void>): Promise<boolean> {
    const life = await this.#serving();
    if (!life) return false;
    const mqtt = new MqttClient(life.mqttPort(), connect.protocolVersion);
    mqtt.socket.setTimeout(PATIENCE_MS, () => {
      this.#ledger.surprises.push('An MQTT client got no answer from a running server.');
      mqtt.socket.destroy();
    });
    const connack = await mqtt.connect(connect);
    const code = connack?.returnCode ?? connack?.reasonCode;
    this.#count(connack ? `CONNACK ${code}` : 'no answer');
    if (code === 0) await talk(mqtt);
    else if (code && !MQTT_BUSY_CODES.includes(code)) this.#ledger.surprises.push(`A CONNECT was answered ${code}.`);
    mqtt.socket.destroy();
    return !this.#isClosed;
  }

  /** Undefined when no answer came. */
  async overIcap(request: ReturnType<typeof requestOf>): Promise<IcapAnswer | undefined> {
    const life = await this.#serving();
    if (!life) return undefined;
    const icap = new IcapClient(life.icapPort());
    icap.socket.setTimeout(PATIENCE_MS, () => icap.socket.destroy());
    const answer = await icap.send(request).catch(() => undefined);
    icap.socket.destroy();
    this.#count(answer ? `ICAP ${answer.status}` : 'no answer');
    if (!answer && !life.isEnding) this.#ledger.surprises.push('An ICAP client got no answer from a running server.');
    return answer;
  }

  /** Requests no longer wait for a server that is down. */
  close(): void {
    this.#isClosed = true;
  }

  /** The port of a server that has ended may be somebody else's by now. */
  async #serving(): Promise<Life | undefined> {
    await until(() => this.#server.serving !== undefined || this.#isClosed);
    return this.#server.serving;
  }

  #replyOf<Body>(route: string, { ok, status, headers }: Response, bytes: Buffer): Reply<Body> {
    const isJson = bytes.length > 0 && headers.get('content-type')?.includes('json');
    const body = isJson ? JSON.parse(bytes.toString()) : undefined;
    this.#count(ok ? String(status) : `${status} ${body?.code}`);
    if (ok) return { outcome: 'acknowledged', bytes, body };
    if ((status === 503 || status === 507) && headers.has('retry-after')) return { outcome: 'refused' };
    this.#ledger.surprises.push(`${route} answered ${status}: ${bytes}`);
    return { outcome: 'unknown' };
  }

  #count(answer: string): void {
    this.answers.set(answer, (this.answers.get(answer) ?? 0) + 1);
  }
}
