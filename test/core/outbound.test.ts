import { describe, expect, it } from 'vitest';
import { AddressPolicy } from '../../src/outbound/address-policy.js';
import { OutboundClient } from '../../src/outbound/client.js';
import { receiver } from '../support/receiver.js';
import { atEnd } from '../support/temporary.js';

const resolvingTo =
  (...addresses: string[]) =>
  async () =>
    addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));

describe('the address policy', () => {
  it.each([
    '127.0.0.1',
    '127.9.9.9',
    '0.0.0.0',
    '169.254.169.254',
    '::1',
    '::',
    '::ffff:127.0.0.1',
    '::ffff:a9fe:1',
    'fe80::1%eth0',
    '64:ff9b::7f00:1',
  ])('refuses %s', (address) => expect(new AddressPolicy([]).permits(address)).toBe(false));

  it.each(['10.1.2.3', '192.168.0.1', '172.16.0.1', 'fd12::1', '::ffff:10.0.0.1', '203.0.113.7'])(
    'permits %s',
    (address) => {
      expect(new AddressPolicy([]).permits(address)).toBe(true);
    },
  );

  it('permits only the listed part of loopback', () => {
    const policy = new AddressPolicy(['127.0.0.0/30']);
    expect(['127.0.0.1', '127.0.0.4', '::1'].map((address) => policy.permits(address))).toEqual([true, false, false]);
  });

  it('judges a name by what it resolves to', async () => {
    await expect(new AddressPolicy([], resolvingTo('127.0.0.1')).resolve('innocent.test')).rejects.toThrow(
      /SALLYPORT_OUTBOUND_ALLOW/,
    );
    expect(await new AddressPolicy([], resolvingTo('::1', '10.0.0.1')).resolve('mixed.test')).toEqual([
      { address: '10.0.0.1', family: 4 },
    ]);
  });
});

describe('the client', () => {
  function send(policy: AddressPolicy, url: string, extra = {}) {
    const client = new OutboundClient(policy);
    atEnd(() => client.close());
    const headers = { authorization: 'Bearer secret', 'x-key': 'secret' };
    return client.send({ url, method: 'POST', headers, body: 'body', signal: AbortSignal.timeout(60_000), ...extra });
  }
  const redirecting = (status: number, location: string) =>
    receiver((response) => response.writeHead(status, { location }).end());
  const open = new AddressPolicy(['127.0.0.1'], resolvingTo('127.0.0.1'));

  it('reaches no loopback server, however its address is spelt', async () => {
    const { port, received } = await receiver();
    const closed = new AddressPolicy([], resolvingTo('127.0.0.1'));
    for (const host of ['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'receiver.test']) {
      await expect(send(closed, `http://${host}:${port}/`)).rejects.toThrow(/loopback or link-local/);
    }
    expect(received).toEqual([]);
  });

  it('checks the address again after a redirect', async () => {
    const first = await redirecting(307, 'http://next.test/');
    const policy = new AddressPolicy(['127.0.0.1'], resolvingTo('127.0.0.2'));
    await expect(send(policy, first.url)).rejects.toThrow(/127.0.0.2 is a loopback/);
  });

  it('takes no credential to another origin', async () => {
    const second = await receiver();
    await send(open, (await redirecting(307, `http://receiver.test:${second.port}/moved`)).url);
    expect(second.received).toMatchObject([{ method: 'POST', path: '/moved', body: Buffer.from('body') }]);
    expect(JSON.stringify(second.received[0]?.headers)).not.toContain('secret');
  });

  it('gives up on a loop, and on request does not let a redirect drop the body', async () => {
    const { url } = await redirecting(302, '/');
    await expect(send(open, url, { method: 'PUT' })).rejects.toThrow(/more than 5 redirects/);
    expect((await send(open, url, { keepMethod: true })).statusCode).toBe(302);
  });
});
