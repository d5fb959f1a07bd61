import { type Client, eventually } from './client.js';

export const HEARTBEAT = { msg_type: 'heartbeat', data: { mem_free: 1, mem_total: 2, disk_free: 3, disk_size: 4 } };

export const publish = (data: unknown, more: object = {}) => ({ msg_type: 'publish', data, ...more });

/** Registers an entity, and returns a client with its key. */
export async function newDevice(admin: Client, name: string, fields: object = {}) {
  const entity = await admin.create('/api/entities', { name, ...fields });
  const client = admin.as(entity.apiKey);
  return Object.assign(client, {
    entity,
    message: (message: unknown) => client.post('/api/entities/message', message),
    batch: (messages: unknown) => client.post('/api/entities/messages', messages),
    /** The messages that a poll hands over. */
    async check(query = 'limit=100'): Promise<any[]> {
      const answer = await client.get(`/api/entities/check_messages?${query}`);
      if (answer.status !== 200) throw new Error(answer.text);
      return answer.body.messages ?? [];
    },
  });
}

/** A new account with the entities `a` and `b`. */
export async function newFleet(operator: Client, plan?: string | object) {
  const admin = await operator.newAccount(plan);
  return { admin, a: await newDevice(admin, 'a'), b: await newDevice(admin, 'b') };
}

export const dataOf = (messages: any[]) => messages.map(({ data }) => data);

/** Sends a file, and resolves to its record once it has a verdict. */
export async function transfer(
  sender: Client,
  content: string | Uint8Array,
  fields: Record<string, string>,
  name?: string,
) {
  const answer = await sender.upload('/api/entities/files', content, { fields, name });
  if (answer.status !== 202) throw new Error(answer.text);
  return verdictOf(sender, answer.body.transfer_id);
}

export function verdictOf(sender: Client, id: string) {
  return eventually(async () => {
    const { body } = await sender.get(`/api/entities/files/${id}`);
    return body.status !== 'pending' && body;
  });
}

/** A GET whose body is left to the caller. */
export const fetchAs = ({ url, key }: Client, path: string, init: RequestInit = {}) =>
  fetch(url + path, { ...init, headers: { authorization: `Bearer ${key}`, ...init.headers } });

export const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());
