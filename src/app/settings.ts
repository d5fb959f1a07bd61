// Every setting, once: this table gives the flag, the variable, the config key and the help text.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism, homedir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { isAddressRange } from '../base/addresses.js';
import { codeOf, invalid, messageOf } from '../base/errors.js';
import { LOG_LEVELS } from '../base/log.js';
import { PACKAGE_ROOT } from '../base/package.js';
import { parseGrantedAddress } from '../base/processes/confinement.js';
import { HOUR_MS, MB, MINUTE_MS } from '../base/units.js';
import { describeIssues } from '../base/validation.js';
import { parseBrokerAddress } from '../cluster/broker/address.js';
import { DEFAULT_BUDGETS } from '../engines/job.js';
import { decodeText } from '../formats/encoding.js';
import { MAX_OFFLINE_AFTER_SECONDS } from '../messaging/entity-schema.js';
import type { OptionValues } from '../plugin/index.js';
import { parseSyslogAddress } from '../syslog/address.js';

/** Flags and variables are text; the config file may hold the real type. */
const fromText = <Schema extends z.ZodType>(
  convert: (text: string) => unknown,
  schema: Schema,
): z.ZodType<z.output<Schema>> => z.preprocess((value) => (typeof value === 'string' ? convert(value) : value), schema);

const whole = (min: number, max: number): z.ZodType<number> =>
  fromText(
    (text) => (/^\s*\d+\s*$/.test(text) ? Number(text) : text),
    z.int('must be a whole number').min(min).max(max),
  );

const list = (entry: z.ZodType<string>): z.ZodType<string[]> =>
  fromText((text) => text.split(/[\s,]+/).filter(Boolean), z.array(entry));

const ranges = list(z.string().refine(isAddressRange, 'must be an IP address or a CIDR range'));

/** Only commas part these, since a path may hold spaces. */
const commaList = (entry: z.ZodType<string>): z.ZodType<string[]> =>
  fromText((text) => text.split(',').flatMap((path) => path.trim() || []), z.array(entry));

const paths = commaList(z.string().min(1));

const retentionDays = whole(0, 36_600);

export const machineMemoryMb = Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / MB);

const trueOrFalse = z.union([z.boolean(), z.stringbool()], 'must be true or false');

/** What engines may reach beside their own code, the content and the file in hand. */
export const GRANT_SETTINGS = {
  grantRead: paths.default([]).describe('further files and folders that engines may read or run'),
  grantWrite: paths.default([]).describe('files and folders that engines may change'),
  grantConnect: commaList(z.string().refine(parseGrantedAddress, "must be HOST:PORT, or a socket's absolute path"))
    .default([])
    .describe('HOST:PORT addresses and Unix sockets that engines may connect to'),
  grantEnv: list(z.string().regex(/^(?!SALLYPORT_)[^=]+$/, "must be a variable's name, and none of Sallyport's own"))
    .default([])
    .describe('environment variables that engines get'),
  confine: trueOrFalse.default(true).describe('false gives child processes all the rights of the server'),
};

/** What the scanner needs, with or without a server. */
export const SCANNER_SETTINGS = {
  threads: whole(1, 256).default(Math.min(availableParallelism(), 16)).describe('scan threads'),
  plugins: list(z.string()).default([]).describe('packages or paths to load as engines'),
  disabledEngines: list(z.string()).default([]).describe('engines to switch off'),
  maxDepth: whole(0, 64).default(DEFAULT_BUDGETS.maxDepth).describe('levels of nested content'),
  maxMembers: whole(0, 10_000_000).default(DEFAULT_BUDGETS.maxMembers).describe('nested items in a scan'),
  maxUnpackedMb: whole(1, 1_000_000).default(DEFAULT_BUDGETS.maxUnpackedMb).describe('nested content in a scan'),
  maxMemberMb: whole(1, 2047).default(DEFAULT_BUDGETS.maxMemberMb).describe('size of one nested item'),
  scanTimeoutMs: whole(10, HOUR_MS).default(DEFAULT_BUDGETS.scanTimeoutMs).describe('time for each 10 MB of a scan'),
  loadTimeoutMs: whole(100, HOUR_MS)
    .default(3 * MINUTE_MS)
    .describe('time for one engine to load'),
  hostMemoryMb: whole(128, 10_000_000)
    .default(Math.floor(machineMemoryMb / 2))
    .describe('memory of the scan host, past which it is replaced'),
  threadHeapMb: whole(32, 1_000_000).default(2048).describe("each scan thread's JavaScript heap"),
  ...GRANT_SETTINGS,
};

const brokerUrl = z
  .string()
  .refine(parseBrokerAddress, 'must be nats://HOST:PORT or tls://HOST:PORT, with any credentials percent-encoded');
const optionalText = z.string().min(1).optional();

/** How a server and its workers reach the broker. */
export const BROKER_SETTINGS = {
  nats: list(brokerUrl).default([]).describe('URL of the NATS broker between a server and its workers'),
  natsNamespace: z
    .string()
    .regex(/^[a-z0-9][a-z0-9-]{0,31}$/, 'must be up to 32 lower-case letters, digits and hyphens')
    .default('default')
    .describe('keeps a server and its workers apart from others on the broker'),
  natsUser: optionalText.describe('user on the broker; SALLYPORT_NATS_PASSWORD has the password'),
  natsCreds: optionalText.describe('.creds file for the broker'),
  natsNkey: optionalText.describe('file with an NKey seed for the broker'),
  natsCa: optionalText.describe("PEM file of the authorities that the broker's certificate is checked against"),
  natsCert: optionalText.describe('PEM client certificate for the broker'),
  natsKey: optionalText.describe("that certificate's PEM key"),
};

const SYSLOG_SETTINGS = {
  syslog: z
    .string()
    .trim()
    .refine(parseSyslogAddress, 'must be udp://HOST:PORT, tcp://HOST:PORT or tls://HOST:PORT')
    .optional()
    .describe('udp://, tcp:// or tls:// address that gets stopped scans, alerts and audit entries'),
  syslogFormat: fromText((text) => text.toLowerCase(), z.enum(['cef', 'json']))
    .default('cef')
    .describe('cef or json'),
  syslogFraming: z
    .enum(['newline', 'octet-counting'])
    .optional()
    .describe('newline (default for tcp) or octet-counting (default for tls)'),
  syslogCa: optionalText.describe("PEM file of the authorities that the receiver's certificate is checked against"),
  syslogCert: optionalText.describe('PEM client certificate for the syslog receiver'),
  syslogKey: optionalText.describe("that certificate's PEM key"),
  syslogQueueLimit: whole(1, 10_000_000).default(100_000).describe('events that may wait for the syslog receiver'),
};

export const WORKER_SETTINGS = {
  workerName: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'must be up to 64 letters, digits, dots, hyphens and underscores')
    .optional()
    .describe("the worker's name in results and logs (default: the host's name)"),
};

export const SERVER_SETTINGS = {
  host: z.string().min(1).default('127.0.0.1').describe('address to listen on'),
  port: whole(0, 65_535).default(8080).describe('port to listen on; 0 picks a free one'),
  tlsCert: z.string().min(1).optional().describe('PEM certificate chain; with a key, the port speaks HTTPS'),
  tlsKey: z.string().min(1).optional().describe("the certificate's PEM key; SIGHUP reloads both"),
  trustedProxies: ranges.default([]).describe('ranges whose X-Forwarded-For, -Proto and -Host headers are believed'),
  maxConnections: whole(1, 10_000_000).default(16_000).describe('open HTTP connections'),
  maxConnectionsPerAddress: whole(0, 10_000_000).default(0).describe('the same from one address; 0 is no limit'),
  headersTimeoutMs: whole(100, HOUR_MS)
    .default(30_000)
    .describe("time for a TLS handshake, and for a request's headers"),
  bodyTimeoutMs: whole(100, HOUR_MS).default(MINUTE_MS).describe('time that a request body may stall or trickle'),
  minBodyBytesPerSecond: whole(0, 100 * MB)
    .default(100)
    .describe('the pace below which a request body trickles'),
  sendTimeoutMs: whole(100, 24 * HOUR_MS)
    .default(10 * MINUTE_MS)
    .describe('time that a client may stop reading'),
  clamdPort: whole(0, 65_535).optional().describe("port on which to serve clamd's protocol; 0 picks a free one"),
  clamdHost: z.string().min(1).default('127.0.0.1').describe('address of the clamd port, which asks for no key'),
  clamdSocket: z.string().min(1).optional().describe("Unix socket on which to serve clamd's protocol"),
  clamdSocketMode: z.coerce
    .string()
    .regex(/^0?[0-7]{3}$/, 'must be three octal digits, such as 660')
    .default('660')
    .describe("the clamd socket's permissions"),
  clamdFolders: paths.default([]).describe('folders in which clamd clients may name files to scan'),
  clamdProfile: z.string().min(1).optional().describe('id or name of the profile that clamd clients scan with'),
  clamdReview: z
    .enum(['found', 'error', 'ok'])
    .default('found')
    .describe('what a clamd client is told of a Review: found, error or ok'),
  clamdTimeoutMs: whole(10, HOUR_MS)
    .default(2 * MINUTE_MS)
    .describe('time for which a clamd client may keep the server waiting'),
  clamdMaxConnections: whole(1, 100_000).default(256).describe('clamd clients that are served at once'),
  icapPort: whole(0, 65_535).optional().describe('port on which to serve ICAP, usually 1344; 0 picks a free one'),
  icapHost: z.string().min(1).default('127.0.0.1').describe('address of the ICAP port, which asks for no key'),
  icapProfile: z.string().min(1).optional().describe('id or name of the profile that ICAP clients scan with'),
  icapReview: z.enum(['block', 'allow']).default('block').describe('what ICAP does on a Review: block or allow'),
  icapTimeoutMs: whole(10, HOUR_MS)
    .default(5 * MINUTE_MS)
    .describe('time for which an ICAP client may keep the server waiting'),
  icapMaxConnections: whole(1, 100_000).default(1024).describe('ICAP connections that are served at once'),
  mqttPort: whole(0, 65_535).optional().describe('port on which to serve MQTT; 0 picks a free one'),
  mqttHost: optionalText.describe('address of the MQTT port (default: that of the HTTP port)'),
  mqttMaxConnections: whole(1, 10_000_000).default(16_000).describe('open MQTT connections'),
  dropFolder: optionalText.describe('folder whose in/ is scanned, and moved to out/ or the quarantine'),
  dropProfile: optionalText.describe('id or name of the profile that dropped files are scanned with'),
  dropSettleMs: whole(10, 24 * HOUR_MS)
    .default(5000)
    .describe('time for which a dropped file must be unchanged'),
  reservedThreads: whole(0, 64).default(1).describe('further threads, for small scans while large ones hold the rest'),
  queueLimit: whole(0, 1_000_000).default(1000).describe('scans that one key may have waiting for a thread'),
  deferredLimit: whole(1, 10_000_000).default(10_000).describe('deferred scans that an account may have pending'),
  webhookQueueLimit: whole(1, 10_000_000).default(100_000).describe('webhook deliveries that may wait for a profile'),
  cacheMb: whole(0, 100_000).default(32).describe('memory for cached findings; 0 turns the cache off'),
  outboundAllow: ranges.default([]).describe('loopback or link-local ranges that outbound requests may reach'),
  outboundCa: z.string().optional().describe('PEM file of further authorities that outbound requests trust'),
  requireSignedContent: trueOrFalse.default(false).describe('import only bundles that a trusted key has signed'),
  contentMaxAgeDays: whole(0, 36_600)
    .optional()
    .describe('days without an update after which content is stale; 0 is never (default: 7 or 30, by kind)'),
  region: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'must be up to 64 letters, digits, dots, hyphens and underscores')
    .default('local')
    .describe("the region in entities' resource paths"),
  offlineAfterSeconds: whole(1, MAX_OFFLINE_AFTER_SECONDS)
    .default(300)
    .describe('silence after which an entity is offline'),
  messageRetentionDays: retentionDays.default(0).describe('days that messages are kept; 0 is for ever'),
  heartbeatRetentionDays: retentionDays.default(7).describe('days that heartbeats are kept; 0 is for ever'),
  scanRetentionDays: retentionDays.default(0).describe('days that scan results are kept; 0 is for ever'),
  auditRetentionDays: retentionDays.default(0).describe('days that audit entries are kept; 0 is for ever'),
  runRetentionDays: retentionDays.default(30).describe('days that workflow runs are kept; 0 is for ever'),
  workflowSlots: whole(1, 10_000).default(128).describe('workflow steps at work at once; an account gets a quarter'),
  ...SYSLOG_SETTINGS,
  ...BROKER_SETTINGS,
  workerTimeoutMs: whole(3000, HOUR_MS).default(10_000).describe('silence after which a worker loses its scans'),
  shutdownTimeoutMs: whole(0, HOUR_MS).default(30_000).describe('time for open requests to finish at shutdown'),
  logLevel: z.enum(LOG_LEVELS).default('info').describe(LOG_LEVELS.join(', ')),
};

export const engineSettingsSchema = z.strictObject({
  enabled: z.boolean().optional(),
  options: (z.record(z.string(), z.unknown()) as z.ZodType<OptionValues>).optional(),
});

const settingsSchema = z.strictObject({
  ...SCANNER_SETTINGS,
  ...SERVER_SETTINGS,
  ...WORKER_SETTINGS,
  // These have no flag: one is a structure, and the others would show in the process list.
  engines: fromText(parseJsonOrKeep, z.record(z.string(), engineSettingsSchema)).default({}),
  metricsToken: z
    .string()
    .regex(/^[\x21-\x7e]{16,512}$/, 'must be 16 to 512 printable characters with no spaces')
    .optional(),
  natsPassword: optionalText,
  natsToken: optionalText,
  adminKey: z
    .string()
    .regex(/^[\x21-\x7e]{8,512}$/, 'must be 8 to 512 printable characters with no spaces')
    .optional(),
});

export interface Places {
  readonly dataDir: string;
  readonly configPath: string;
}

export type Settings = z.infer<typeof settingsSchema> & Places;

/** Of HTTP and MQTT together. */
export const connectionLimitOf = ({ maxConnections, mqttPort, mqttMaxConnections }: Settings): number =>
  maxConnections + (mqttPort === undefined ? 0 : mqttMaxConnections);

/** Parsed command-line options. Those that are not settings are ignored. */
export type Flags = Readonly<Record<string, unknown>> & { readonly dataDir?: string; readonly config?: string };

const words = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
export const flagOf = (name: string): string => `--${words(name)}`;
export const variableOf = (name: string): string => `SALLYPORT_${words(name).replaceAll('-', '_').toUpperCase()}`;

function parseJsonOrKeep(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Never the working folder: scanning inside a download must not load plugins that came with it. */
function defaultDataDir(env: NodeJS.ProcessEnv): string {
  if (existsSync(join(PACKAGE_ROOT, 'tsconfig.json'))) return join(PACKAGE_ROOT, 'sallyport-data');
  return join(env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'sallyport');
}

export function readConfigFile(path: string): Record<string, unknown> {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(decodeText(readFileSync(path)).trim() || '{}'));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return {};
    // A syntax error's own message quotes the text round it, which may be the admin key.
    const position = /position \d+/.exec(messageOf(error))?.[0];
    const isSyntax = error instanceof SyntaxError || error instanceof z.ZodError;
    const problem = isSyntax ? `it is not a JSON object${position ? ` (see ${position})` : ''}` : messageOf(error);
    throw invalid(`Cannot read ${path}: ${problem}`);
  }
}

const namedConfig = (flags: Flags, env: NodeJS.ProcessEnv): string | undefined =>
  flags.config ?? (env.SALLYPORT_CONFIG || undefined);

/** Reads no file, so it also serves when the config is what has been lost or damaged. */
export function placesFrom(flags: Flags, env: NodeJS.ProcessEnv = process.env): Places {
  const dataDir = resolve(flags.dataDir ?? (env.SALLYPORT_DATA_DIR || defaultDataDir(env)));
  return { dataDir, configPath: resolve(namedConfig(flags, env) ?? join(dataDir, 'config.json')) };
}

/** A flag wins over a variable, and a variable over the config file. */
export function loadSettings(flags: Flags, env: NodeJS.ProcessEnv = process.env): Settings {
  const { dataDir, configPath } = placesFrom(flags, env);
  if (namedConfig(flags, env) && !existsSync(configPath))
    throw invalid(`The config file ${configPath} does not exist.`);

  const values = readConfigFile(configPath);
  const origins = new Map<PropertyKey | undefined, string>();
  for (const name of Object.keys(settingsSchema.shape)) {
    const given = flags[name] ?? (env[variableOf(name)] || undefined);
    if (given === undefined) continue;
    values[name] = given;
    origins.set(name, flags[name] === undefined ? variableOf(name) : flagOf(name));
  }
  const parsed = settingsSchema.safeParse(values);
  if (parsed.success) return { ...parsed.data, dataDir, configPath };
  const origin = origins.get(parsed.error.issues[0]?.path[0]) ?? configPath;
  throw invalid(`Bad setting in ${origin}: ${describeIssues(parsed.error)}`);
}
