import type { Socket } from 'node:net';
import { expect, it } from 'vitest';
import { Child } from '../../src/base/processes/child.js';

it('outlasts a child that is killed with data unread on a socket', async () => {
  const child = new Child('base/units.js', { confinement: { isOn: false, secrets: [] }, hasSockets: true });
  const socket = child.process.stdio.at(4) as Socket;
  child.process.kill('SIGSTOP');
  await new Promise((resolve) => socket.write('unread', resolve));
  child.kill();
  expect(await child.ended).toMatchObject({ signal: 'SIGKILL' });
  expect(socket.errored).toMatchObject({ code: 'ECONNRESET' });
});
