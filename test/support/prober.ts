// An engine that tries what the scanned text tells it to, on the test's own files and servers, and notes how each went.
import type { Client } from './client.js';

export const ATTEMPTS_SOURCE = `
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as net from 'node:net';
import { setPriority, getPriority } from 'node:os';

const attempts = {
  read: (path) => fs.readFileSync(path),
  list: (path) => fs.readdirSync(path),
  write: (path) => fs.writeFileSync(path, 'changed'),
  copy: ([from, to]) => fs.copyFileSync(from, to),
  empty: (path) => fs.closeSync(fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_TRUNC)),
  remove: (path) => fs.unlinkSync(path),
  chmod: (path) => fs.chmodSync(path, 0o666),
  touch: (path) => fs.utimesSync(path, 1, 1),
  run: ([program, ...words]) => execFileSync(program, words),
  signal: (pid) => process.kill(pid, 0),
  renice: (pid) => setPriority(pid, getPriority(pid)),
  variable(name) { if (!process.env[name]) throw Object.assign(new Error('unset'), { code: 'unset' }); },
  async connect(target) { const socket = net.connect(target); await once(socket, 'connect'); socket.destroy(); },
  fetch: async (url) => (await fetch(url)).text(),
  listen: () => once(net.createServer().listen(0, '127.0.0.1').unref(), 'listening'),
  datagram: (port) => new Promise((resolve, reject) =>
    createSocket('udp4').on('error', reject).unref().send('x', port, '127.0.0.1', (error) => error ? reject(error) : resolve())),
  openFiles(most) {
    const isFile = (descriptor) => { try { return fs.fstatSync(descriptor).size > 100_000; } catch { return false; } };
    const count = Array.from({ length: 200 }, (_, descriptor) => descriptor).filter(isFile).length;
    if (count > most) throw Object.assign(new Error('open'), { code: count + ' open' });
  },
};

async function outcomesOf(orders) {
  const outcomes = [];
  for (const [verb, argument] of orders) {
    try { await attempts[verb](argument); outcomes.push('ok'); }
    catch (error) { outcomes.push(error.info?.code ?? error.cause?.code ?? error.code ?? 'failed'); }
  }
  return outcomes;
}
`;

export const PROBER_SOURCE = `${ATTEMPTS_SOURCE}
export default {
  contract: 1, name: 'prober', version: '1', description: 'Tries things.', cacheable: false,
  async scan(item, context) {
    const { orders, uncaught } = JSON.parse(item.bytes.toString());
    if (uncaught) await attempts[uncaught[0]](uncaught[1]);
    else context.note('<' + (await outcomesOf(orders)).join() + '>');
  },
};
`;

export type Order = [verb: string, argument?: unknown];

export const outcomesIn = (text: string) => /<(.*)>/.exec(text)?.[1]?.split(',') ?? text;

/** `padding` makes the upload large enough to travel as a file. */
export async function attempt(admin: Client, orders: Order[], padding = 0) {
  const { body } = await admin.scan(JSON.stringify({ orders }) + ' '.repeat(padding));
  return outcomesIn(body.safetyScore.coverageNote ?? JSON.stringify(body));
}
