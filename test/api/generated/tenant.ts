// An account with a record of every kind, and what each path and field of the API refers to.
import { hash } from 'node:crypto';
import type { Client } from '../../support/client.js';
import { burst, frame } from '../../support/clips.js';
import { EICAR } from '../../support/eicar.js';
import { HEARTBEAT, newDevice, publish, transfer } from '../../support/fleet.js';
import type { Operation } from './operations.js';

export const PASSWORD = 'a long enough password';
export const CLIP = burst([frame(90)]);

/** `mark` is in every name, so that a leak shows. */
export async function newTenant(operator: Client, mark: string) {
  const admin = await operator.newAccount();
  const make = async (collection: string, fields: object = {}) =>
    (await admin.create(`/api/${collection}`, { name: mark, ...fields })).id as string;
  const idOf = async (collection: string, body: object) =>
    (await admin.create(`/api/${collection}`, body)).id as string;
  const device = await newDevice(admin, `${mark}-device`, { role: 'entity-history' });
  const entity = await newDevice(admin, mark);
  const dest = device.entity.name;
  const alarmRule = await make('alarm-rules', { entity: mark, field: 'level', threshold: 0 });
  await entity.batch([HEARTBEAT, { msg_type: 'state_new', data: { mark } }, publish({ mark, level: 1 }, { dest })]);
  const sent = async (content: string | Buffer, fields: Record<string, string> = { dest }) =>
    (await transfer(device, content, fields, `${mark}.txt`)).id as string;
  const nodes = [{ id: 'a', type: 'transform', config: { expression: 'input' } }];
  const workflow = await make('workflows', { nodes, exposed: true });
  const connector = await make('connectors', { type: 'http', config: { baseUrl: 'https://desk.invalid' } });
  const allowedHash = hash('sha256', mark);
  await admin.create('/api/allowed-hashes', { hash: allowedHash, reason: mark });
  const email = `${mark}@example.test`;
  const ids = {
    entity: entity.entity.id as string,
    resourcePath: entity.entity.resourcePath as string,
    message: (await device.check('ack=true'))[0].id as string,
    scan: (await admin.scan(mark, { name: mark })).body.scanId as string,
    transfer: await sent(mark),
    download: await sent(mark),
    heldFile: await sent(EICAR),
    clip: await sent(CLIP, { kind: 'clip' }),
    alert: (await admin.get('/api/alerts')).body.alerts[0].id as string,
    alarmRule,
    alarm: (await admin.get('/api/alarms')).body.alarms[0].id as string,
    directory: await make('directories'),
    service: await make('services', { actions: [] }),
    fanout: await make('fanouts', { tags: [mark], entities: [mark] }),
    workflow,
    run: (await admin.post(`/api/workflows/${workflow}/run?wait=true`, { mark })).body.runId as string,
    secret: await make('vault', { value: `${mark} value` }),
    connector,
    connection: await make('connections', { connectorId: connector }),
    subscription: await make('subscriptions', { workflowId: workflow, event: { type: 'message', tags: [mark] } }),
    configuration: await make('configurations', { values: { mark } }),
    function: await make('functions', { code: '1' }),
    profile: await make('profiles'),
    allowedHash,
    key: await make('keys'),
    role: await make('roles', { permissions: ['scan:Read'] }),
    user: await idOf('users', { email, password: PASSWORD }),
    identityProvider: await make('identity-providers', {
      type: 'ldap',
      url: 'ldaps://directory.invalid',
      baseDn: 'dc=example',
      mappings: [{ group: 'cn=staff,dc=example', role: 'viewer' }],
    }),
    blockedIp: await idOf('blocked-ips', { ip: '192.0.2.0/24', reason: mark }),
  };
  return { admin, device, mark, email, ids };
}

export type Tenant = Awaited<ReturnType<typeof newTenant>>;
export type Kind = keyof Tenant['ids'];

const KIND_BY_PATH: Record<string, Kind> = {
  scan: 'scan',
  'account/history': 'scan',
  entities: 'entity',
  messages: 'message',
  'entities/messages': 'message',
  'entities/files': 'transfer',
  'entities/files/download': 'download',
  files: 'heldFile',
  directories: 'directory',
  services: 'service',
  fanouts: 'fanout',
  alerts: 'alert',
  alarms: 'alarm',
  'alarm-rules': 'alarmRule',
  runs: 'run',
  workflows: 'workflow',
  vault: 'secret',
  connectors: 'connector',
  connections: 'connection',
  subscriptions: 'subscription',
  configurations: 'configuration',
  functions: 'function',
  profiles: 'profile',
  'allowed-hashes': 'allowedHash',
  keys: 'key',
  roles: 'role',
  users: 'user',
  'identity-providers': 'identityProvider',
  'session/ldap': 'identityProvider',
  'session/oidc': 'identityProvider',
  'blocked-ips': 'blockedIp',
};

/** What the id in an account's route is the id of. */
export function kindInPath({ template }: Operation): Kind {
  if (/^\/api\/files\/.*(video|poster|raw)$/.test(template)) return 'clip';
  const kind = KIND_BY_PATH[/^\/api\/(.*?)\/\{/.exec(template)![1]!];
  if (!kind) throw new Error(`Give the tenant a record for ${template}, and list it in KIND_BY_PATH.`);
  return kind;
}

/** The fields of queries and bodies that name another record. */
export const KINDS_BY_FIELD: Record<string, Kind[]> = {
  connection: ['connection'],
  connectorId: ['connector'],
  dest: ['entity', 'resourcePath'],
  directoryId: ['directory'],
  entities: ['entity', 'resourcePath'],
  entity: ['entity', 'resourcePath'],
  entity_name: ['entity', 'resourcePath'],
  entityId: ['entity'],
  fanout: ['fanout'],
  function: ['function'],
  ids: ['message'],
  messageId: ['message'],
  parentId: ['directory'],
  profile_id: ['profile'],
  profileId: ['profile'],
  role: ['role'],
  ruleId: ['alarmRule'],
  service: ['service'],
  serviceId: ['service'],
  vault: ['secret'],
  workflowId: ['workflow'],
};

/** Values that a field's schema alone would not lead to. */
export const SAMPLES_BY_FIELD: Record<string, unknown[]> = {
  from: ['a'],
  to: ['a'],
  id: ['a', 'b'],
  email: ['ada@example.test', '@@email@@'],
  password: [PASSWORD],
  expression: ['input', '$number(input)', '[1..1e7]', '$string(', 'function(){1}'],
  code: ['1', 'input["x"]', 'def'],
  hash: ['ab'.repeat(32)],
  ip: ['198.51.100.7', '2001:db8::/32'],
  url: ['https://receiver.invalid/hook'],
  issuer: ['https://provider.invalid'],
  dashboardUrl: ['https://sallyport.invalid'],
  baseDn: ['dc=example'],
  group: ['cn=staff,dc=example'],
  baseUrl: ['https://receiver.invalid'],
  cron: ['0 0 1 1 *', '0 0 31 2 *'],
  timezone: ['UTC', 'Mars/Olympus'],
  plan: ['free'],
  data: [HEARTBEAT.data],
  timestamp: ['2026-01-01T00:00:00Z', '0000-01-01T00:00:00+23:59', '9999-12-31T23:59:60-23:59'],
  allowedTypes: ['pdf'],
  hiddenEngines: ['signatures'],
  disabledEngines: ['signatures'],
};
