import { MqttClient } from '../../bench/mqtt/client.js';
import type { Client } from './client.js';
import { type ServerOptions, testServer } from './server.js';
import { atEnd } from './temporary.js';

export const TELEMETRY = 'v1/devices/me/telemetry';
export const ATTRIBUTES = 'v1/devices/me/attributes';
export const RPC = 'v1/devices/me/rpc';

/** A test server with an MQTT port. */
export async function mqttServer({ settings, ...options }: ServerOptions = {}) {
  const server = await testServer({ ...options, settings: { mqttPort: 0, ...settings } });
  const port = Number(new URL(server.mqtt.url as string).port);
  const open = (version = 4) => {
    const client = new MqttClient(port, version);
    atEnd(() => client.socket.destroy());
    return client;
  };
  /** Connects with the device's key as the user name. */
  const connect = async (device: Client, { version = 4, ...fields }: Record<string, any> = {}) => {
    const client = open(version);
    return Object.assign(client, { connack: await client.connect({ username: device.key, ...fields }) });
  };
  return { ...server, port, open, connect };
}

/** The account's publishes, oldest first. */
export async function publishesOf(admin: Client): Promise<any[]> {
  return (await admin.get('/api/entities/messages?limit=1000')).body.messages.reverse();
}

export const refusalsOf = async (admin: Client) => (await admin.get('/api/alerts?type=message_refused')).body.alerts;

/** All that comes before the answer to an UNSUBSCRIBE, which waits its turn behind all that was sent before. */
export async function drain(client: MqttClient) {
  const packets: any[] = [];
  client.send({ cmd: 'unsubscribe', messageId: 1, unsubscriptions: ['none'] });
  for (let packet = await client.next(); packet && packet.cmd !== 'unsuback'; packet = await client.next()) {
    packets.push(packet);
  }
  return packets;
}
