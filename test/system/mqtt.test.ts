// MQTT with other people's clients: Mosquitto's commands and bridge, and ThingsBoard's Python SDK.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { connect } from 'node:tls';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { MqttClient } from '../../bench/mqtt/client.js';
import { startMosquitto } from '../../bench/mqtt/mosquitto.js';
import { newPair } from '../support/certificates.js';
import { eventually } from '../support/client.js';
import { dataOf, newFleet } from '../support/fleet.js';
import { ATTRIBUTES, mqttServer, publishesOf, RPC, refusalsOf, TELEMETRY } from '../support/mqtt.js';
import { pythonProgram } from '../support/python-program.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

const run = promisify(execFile);
const server = await mqttServer();
const at = (port: number) => ['-h', '127.0.0.1', '-p', String(port)];
const pub = (port: number, ...args: string[]) => run('mosquitto_pub', [...at(port), ...args]);
const sub = (port: number, ...args: string[]) => run('mosquitto_sub', [...at(port), '-C', '1', ...args]);
const statusOf = async (admin: any, id: string) => (await admin.get(`/api/entities/messages/${id}`)).body.deliveries;

describe.each(['mqttv31', 'mqttv311', 'mqttv5'])("Mosquitto's clients with %s", (version) => {
  it('publish at each QoS, and take a command', async () => {
    const { admin, a, b } = await newFleet(server.admin);
    for (const qos of ['0', '1', '2']) {
      await pub(server.port, '-V', version, '-u', a.key, '-q', qos, '-r', '-t', TELEMETRY, '-m', `{"qos":${qos}}`);
    }
    await pub(server.port, '-V', version, '-u', 'a', '-P', a.key, '-q', '1', '-t', ATTRIBUTES, '-m', '{"on":true}');
    expect(dataOf(await publishesOf(admin))).toEqual([{ qos: 0 }, { qos: 1 }, { qos: 2 }]);
    expect((await a.get('/api/entities/status-table')).body.statusTable).toEqual({ on: true });

    const sent = await a.message({ msg_type: 'publish', dest: 'b', data: { method: 'open' }, context: { ttl: 600 } });
    const { stdout } = await sub(server.port, '-V', version, '-u', b.key, '-q', '1', '-v', '-t', '#');
    expect(stdout).toMatch(/^v1\/devices\/me\/rpc\/request\/\d+ {"method":"open"}\n$/);
    await eventually(async () => (await statusOf(admin, sent.body.content)).delivered === 1);
  });

  it('are told of a wrong key', async () => {
    const refused = pub(server.port, '-V', version, '-u', 'wrong', '-t', TELEMETRY, '-m', '1');
    await expect(refused).rejects.toThrow(/bad user name or password/i);
  });
});

it.each(['mqttv311', 'mqttv50'])('carries a bridge of %s both ways, and past a refused message', async (version) => {
  const { admin, a } = await newFleet(server.admin);
  const broker = await startMosquitto(
    temporaryFolder(),
    'connection sallyport',
    `address 127.0.0.1:${server.port}`,
    `remote_username ${a.key}`,
    `bridge_protocol_version ${version}`,
    'restart_timeout 1',
    'topic plant/# out 1',
    `topic ${RPC}/request/+ in 1`,
    `topic ${RPC}/response/+ out 1`,
  );
  atEnd(broker.stop);
  await eventually(async () => (await publishesOf(admin)).length > 0);
  for (const text of ['21.5', 'x'.repeat(70_000), 'open'])
    await pub(broker.port, '-q', '1', '-t', 'plant/a', '-m', text);
  const fromPlant = async () => dataOf((await publishesOf(admin)).filter(({ tags }) => tags[0] === 'plant/a'));
  await eventually(async () => (await fromPlant()).length === 2);
  expect(await fromPlant()).toEqual([21.5, 'open']);
  expect(await refusalsOf(admin)).toMatchObject([{ details: { topic: 'plant/a' } }]);

  const local = new MqttClient(broker.port);
  await local.connect({});
  await local.subscribe(`${RPC}/request/+`);
  await admin.post('/api/messages', { dest: 'a', data: { method: 'stop' } });
  expect(String((await local.next()).payload)).toBe('{"method":"stop"}');
  local.socket.destroy();
});

const THINGSBOARD_DEVICE = `
import json, queue, sys, time
from tb_device_mqtt import TBDeviceMqttClient

events = queue.Queue()
client = TBDeviceMqttClient("127.0.0.1", int(sys.argv[1]), username=sys.argv[2])
client.set_server_side_rpc_request_handler(lambda number, body: events.put((number, body)))
client.connect()
while client.max_payload_size != int(64 * 1024 * 0.8):
    time.sleep(0.02)
client.subscribe_to_all_attributes(lambda changes, error: events.put(changes))
client.send_telemetry({"temperature": 21.5}).get()
client.send_telemetry([{"ts": 1700000000000 + n, "values": {"n": n}} for n in range(3000)]).get()
client.send_attributes({"firmware": "2.4"}).get()
client.request_attributes(["firmware"], ["target"], lambda attributes, error: events.put(attributes))
print(json.dumps(events.get()), flush=True)
print(json.dumps(events.get()), flush=True)
number, body = events.get()
client.send_rpc_reply(number, {"done": body["method"]}, wait_for_publish=True)
client.disconnect()
`;

it("serves ThingsBoard's Python SDK", async () => {
  // The SDK would install mmh3 on its first import, and print that among the device's lines.
  const python = pythonProgram('tb-mqtt-client', 'python', ['tb-mqtt-client==1.13.14', 'mmh3==5.3.2']);
  const { admin, a } = await newFleet(server.admin);
  const path = `/api/entities/${a.entity.id}`;
  await admin.patch(`${path}/status-table`, { target: 20 });
  const child = spawn(python, ['-c', THINGSBOARD_DEVICE, String(server.port), a.key], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  atEnd(() => child.kill());
  const exited = once(child, 'close');
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  await eventually(() => output.includes('\n'));
  await admin.patch(`${path}/status-table`, { target: 22 });
  await eventually(() => output.split('\n').length > 2);
  await admin.post(`${path}/messages`, { data: { method: 'reboot', params: {} } });
  expect(await exited).toEqual([0, null]);
  expect(output).toBe('{"client": {"firmware": "2.4"}, "shared": {"target": 20}}\n{"target": 22}\n');
  expect((await admin.get('/api/account/data-usage')).body.messages).toBe(3004);
  const [last] = (await publishesOf(admin)).slice(-2);
  expect(last).toMatchObject({ data: { n: 2999 }, timestamp: '2023-11-14T22:13:22.999Z' });
  expect(dataOf((await admin.get(`${path}/messages?msg_type=client_cmd_resp`)).body.messages)).toEqual([
    { done: 'reboot' },
  ]);
});

it('speaks only TLS when there is a certificate, and follows its reload', async () => {
  const [old, renewed] = [newPair(), newPair()];
  const secure = await mqttServer({ settings: old.files });
  const { accounts, messaging } = secure.appliance;
  const { apiKey } = await messaging.entities.create(accounts.authenticate(secure.admin.key), { name: 'a' });
  const message = ['-u', apiKey, '-q', '1', '-t', TELEMETRY, '-m', '1'];
  await pub(secure.port, '--cafile', old.files.tlsCert, ...message);
  await expect(pub(secure.port, ...message)).rejects.toThrow();
  const open = new MqttClient(connect({ port: secure.port, host: '127.0.0.1', ca: old.ca }));
  await open.connect({ username: apiKey });

  for (const file of ['tlsCert', 'tlsKey']) copyFileSync(renewed.files[file], old.files[file]);
  secure.listener.reloadCertificate();
  await pub(secure.port, '--cafile', renewed.files.tlsCert, ...message);
  expect(await open.publish(TELEMETRY, '2')).toMatchObject({ cmd: 'puback' });
  open.socket.destroy();
  await eventually(async () => /^sallyport_mqtt_connections 0$/m.test(await secure.appliance.metrics.text()));
});
