// What other programs make of our answers: ffmpeg of a clip, and curl and Python of the device guide.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import jpeg from 'jpeg-js';
import { expect, it } from 'vitest';
import { eventually } from '../support/client.js';
import { burst, frame, gif } from '../support/clips.js';
import { dataOf, newDevice, transfer } from '../support/fleet.js';
import { ADMIN_KEY, testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const run = promisify(execFile);
const server = await testServer();

function blocksOf(language: string) {
  const guide = readFileSync(new URL('../../docs/devices.md', import.meta.url), 'utf8');
  return [...guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code as string);
}

function videoInput(id: string) {
  const header = `Authorization: Bearer ${ADMIN_KEY}\r\n`;
  return ['-v', 'error', '-headers', header, '-i', `${server.url}/api/files/${id}/video`];
}

const shades = Array.from({ length: 12 }, (_, n) => 20 * n);

it.each([
  ['a burst', burst(shades.map((shade) => frame(shade, 321, 181))), [320, 180, '6/1'], shades],
  [
    'mixed and damaged frames',
    burst([frame(50, 1920, 1080), Buffer.from('x'), frame(200, 16, 9)]),
    [1280, 720, '6/1'],
    [50, 200],
  ],
  ['a GIF', gif(4), [32, 32, '5/1'], [0, 255, 0, 255]],
])('renders %s as H.264 that browsers play, frame for frame', async (name, clip, [width, height, rate], expected) => {
  const device = await newDevice(server.admin, name);
  const { id } = await transfer(device, clip, { kind: 'clip', fps: '6' });
  const input = videoInput(id);
  const { streams } = JSON.parse((await run('ffprobe', [...input, '-show_streams', '-of', 'json'])).stdout);
  const playable = { codec_name: 'h264', pix_fmt: 'yuv420p', profile: expect.stringContaining('Baseline') };
  expect(streams).toMatchObject([{ ...playable, width, height, avg_frame_rate: rate }]);
  const onePixelEach = ['-vf', 'format=rgb24,scale=1:1', '-f', 'rawvideo', '-'];
  const { stdout, stderr } = await run('ffmpeg', [...input, ...onePixelEach], { encoding: 'buffer' });
  expect(String(stderr)).toBe('');
  expect([...stdout]).toEqual(expected.flatMap((shade) => Array(3).fill(expect.closeTo(shade, -1.2))));
});

it('keeps the colours of a clip', async () => {
  const orange = [230, 120, 20];
  const data = Buffer.alloc(64 * 48 * 4, Buffer.from([...orange, 255]));
  const clip = burst([jpeg.encode({ width: 64, height: 48, data }, 95).data]);
  const { id } = await transfer(await newDevice(server.admin, 'colour'), clip, { kind: 'clip' });
  const onePixel = ['-vf', 'format=rgb24,scale=1:1', '-f', 'rawvideo', '-'];
  const { stdout } = await run('ffmpeg', [...videoInput(id), ...onePixel], { encoding: 'buffer' });
  expect([...stdout]).toEqual(orange.map((level) => expect.closeTo(level, -1.2)));
});

it("runs the guide's shell commands", async () => {
  const admin = await server.admin.newAccount();
  const cwd = temporaryFolder({ 'report.txt': 'All is well.', 'door.zip': burst([frame(0)]) });
  const env = { PATH: process.env.PATH, URL: server.url, ADMIN_KEY: admin.key };
  const script = ['curl() { command curl --fail-with-body "$@"; }', ...blocksOf('sh')].join('\n');
  const { stdout } = await run('bash', ['-eo', 'pipefail', '-c', script], { cwd, env });
  expect(stdout).toContain('"data":{"command":"reboot"}');
  expect(readFileSync(join(cwd, 'received.txt'), 'utf8')).toBe('All is well.');
});

it("runs the guide's Python client", async () => {
  const admin = await server.admin.newAccount();
  const device = await newDevice(admin, 'pump-1');
  const path = `/api/entities/${device.entity.id}`;
  const env = { ...process.env, URL: server.url, DEVICE_KEY: device.key };
  const client = run('python3', ['-c', blocksOf('python').join('\n')], { env });
  await Promise.race([client, eventually(async () => (await admin.get(path)).body.online)]);
  const { id } = await admin.create(`${path}/messages`, { data: { command: 'set', values: { interval: 30 } } });
  await admin.create(`${path}/messages`, { data: { command: 'stop' } });
  await client;
  expect((await admin.get(`${path}/status-table`)).body.statusTable).toMatchObject({ interval: 30 });
  expect((await admin.get(`/api/entities/messages/${id}`)).body.deliveries.delivered).toBe(1);
  expect(dataOf((await admin.get(`${path}/messages`)).body.messages)).toContainEqual({ temperature: 21.5 });
  const responses = dataOf((await admin.get(`${path}/messages?msg_type=client_cmd_resp`)).body.messages);
  expect(responses).toContainEqual({ done: id });
});
