import type { NetConnectOpts } from 'node:net';
import { defineEngine, type Item, type ScanContext } from 'sallyport/plugin';
import { askAbout, askVersion, parseAddress } from './client.js';
import { meaningOf } from './names.js';

const MB = 1024 * 1024;
const BYTES_PER_TIMEOUT = 10 * MB;
const MAX_QUOTED_CHARS = 120;

type Options = {
  readonly address: string;
  readonly maxFileMb: number;
  readonly timeoutMs: number;
  readonly members: boolean;
  readonly payloads: boolean;
};

interface State {
  readonly target: NetConnectOpts | undefined;
  /** The version of clamd, by the submitted item of each scan in which it has not failed. */
  readonly versions: WeakMap<Item, string>;
}

type Context = ScanContext<Options, State>;

const rootOf = (item: Item): Item => (item.parent ? rootOf(item.parent) : item);
const quoted = (reply: string): string => JSON.stringify(reply.slice(0, MAX_QUOTED_CHARS));

/** Each question has its own time, and none outlasts the scan's. */
async function inTime(context: Context, size: number, ask: (signal: AbortSignal) => Promise<string>): Promise<string> {
  const timeoutMs = context.options.timeoutMs * Math.max(1, Math.ceil(size / BYTES_PER_TIMEOUT));
  const aborter = new AbortController();
  const abort = (): void => aborter.abort();
  const timer = setTimeout(abort, timeoutMs);
  context.signal.addEventListener('abort', abort);
  try {
    return await ask(aborter.signal);
  } catch (error) {
    throw aborter.signal.aborted ? new Error('clamd did not answer in time') : error;
  } finally {
    clearTimeout(timer);
    context.signal.removeEventListener('abort', abort);
  }
}

async function checkedVersion(target: NetConnectOpts, context: Context): Promise<string> {
  const version = await inTime(context, 0, (signal) => askVersion(target, signal));
  // Our own listener would queue the content behind this very scan, and then hand it to this engine again.
  if (/sallyport/i.test(version)) throw new Error('the option "address" names a Sallyport listener, not a clamd');
  return version.slice(0, MAX_QUOTED_CHARS);
}

function actOn(reply: string, version: string, context: Context): void {
  if (reply === 'stream: OK') return;
  // With ExtendedDetectionInfo, some releases add "(hash:size)" to the name.
  const name = /^stream: (\S.*?)(?:\([\da-f]+:\d+\))? FOUND$/.exec(reply)?.[1];
  if (!name) throw new Error(`clamd answered ${quoted(reply)}`);
  const meaning = meaningOf(name);
  if ('gap' in meaning) context.incomplete(`${meaning.gap} (${name})`);
  else context.report({ ...meaning, rule: name, details: { version } });
}

export default defineEngine<Options, State>({
  contract: 1,
  name: 'clamd',
  version: '1.0.0',
  description: "Asks the site's own clamd about each file.",
  technique: 'signatures',
  runsPer: 'item',
  enabledByDefault: false,
  // Its signatures change without our knowing.
  cacheable: false,
  options: {
    address: { default: '', description: "Where clamd listens: host:port, or its socket's absolute path." },
    maxFileMb: {
      default: 25,
      min: 1,
      max: 2047,
      description: "The smaller of clamd's StreamMaxLength and MaxFileSize. Larger content makes the scan incomplete.",
    },
    timeoutMs: { default: 15_000, min: 10, max: 3_600_000, description: 'Time that clamd gets for each 10 MB.' },
    members: {
      default: false,
      description: 'Also send each file that other engines unpack, for containers that clamd cannot open.',
      perProfile: true,
    },
    payloads: { default: false, description: 'Also send payloads, which clamd writes to its temporary folder.' },
  },
  setup: ({ options }) => ({ target: parseAddress(options.address), versions: new WeakMap() }),
  accepts: ({ role }) => role === 'submitted' || role === 'member',

  async scan(item, context) {
    const { options, state, request } = context;
    if (request.scanType === 'payload' && !options.payloads) return 'not-applicable';
    const root = rootOf(item);
    // After one failure the scan is incomplete already, and each further member would only wait for the same fault.
    if (item !== root && !(options.members && state.versions.has(root))) return 'not-applicable';
    const { target } = state;
    if (!target) throw new Error('the option "address" is not set');
    const version = state.versions.get(root) ?? (await checkedVersion(target, context));
    state.versions.delete(root);
    const size = item.bytes.length;
    // Past its MaxFileSize clamd reads nothing, and answers OK.
    if (size > options.maxFileMb * MB)
      context.incomplete(`it is larger than the ${options.maxFileMb} MB that clamd takes`);
    else actOn(await inTime(context, size, (signal) => askAbout(target, item.bytes, signal)), version, context);
    state.versions.set(root, version);
    return undefined;
  },
});
