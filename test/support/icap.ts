import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Exchange, IcapClient, requestOf } from '../../bench/icap/client.js';
import { type ServerOptions, testServer } from './server.js';
import { atEnd } from './temporary.js';

export async function icapServer(options: ServerOptions = {}) {
  const server = await testServer({ ...options, settings: { icapPort: 0, ...options.settings } });
  const port = Number(server.icap.addresses[0]!.split(':')[1]);
  const dial = () => {
    const client = new IcapClient(port);
    atEnd(() => client.socket.destroy());
    return client;
  };
  const ask = async (body: string | Uint8Array | undefined, exchange: Exchange = {}) => {
    const client = dial();
    const request = requestOf({
      icap: { Allow: 204 },
      ...exchange,
      body: body === undefined ? body : Buffer.from(body),
    });
    return client.send(request).finally(() => client.socket.destroy());
  };
  return {
    ...server,
    port,
    dial,
    ask,
    /** The name of the threat, or else the ICAP status. */
    outcome: (...request: Parameters<typeof ask>) =>
      ask(...request).then(({ status, fields }) => fields['x-virus-id'] ?? status),
    history: async () => (await server.admin.get('/api/account/history')).body,
    spooled: () => readdirSync(join(server.dataDir, 'spool')),
    async setProfile(changes: object) {
      const [{ id }] = (await server.admin.get('/api/profiles')).body.profiles;
      const { status, body } = await server.admin.patch(`/api/profiles/${id}`, changes);
      if (status !== 200) throw new Error(JSON.stringify(body));
    },
  };
}
