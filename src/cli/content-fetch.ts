import type { Command } from 'commander';
import { HOUR_MS, MINUTE_MS } from '../base/units.js';
import type { FetchOutcome, Get } from '../content/fetch/download.js';
import { EXIT_ERROR, megabytes, newCommand, printable, settingsOf } from './command.js';
import { interruption } from './interruption.js';

const DOWNLOAD_TIMEOUT_MS = 2 * HOUR_MS;
const SILENCE_TIMEOUT_MS = MINUTE_MS;

interface FetchFlags {
  readonly only?: string;
  readonly sources?: string;
  readonly list?: boolean;
}

function describe(outcome: FetchOutcome): string {
  if (outcome.status === 'failed') return `failed (${outcome.reason})`;
  return `${outcome.status} (${megabytes(outcome.bytes)})`;
}

async function fetchContent(folder: string, flags: FetchFlags, command: Command): Promise<void> {
  const { pathOf, readSources, recommendedSources, selectSources } = await import('../content/fetch/sources.js');
  const known = flags.sources ? readSources(flags.sources) : recommendedSources(process.env.HF_ENDPOINT || undefined);
  const sources = selectSources(known, flags.only?.split(',').map((word) => word.trim()) ?? []);
  if (flags.list) return console.log(JSON.stringify(sources, null, 2));

  const { fetchSource } = await import('../content/fetch/download.js');
  const { AddressPolicy } = await import('../outbound/address-policy.js');
  const { OutboundClient } = await import('../outbound/client.js');
  const settings = settingsOf(command);
  const client = new OutboundClient(new AddressPolicy(settings.outboundAllow), settings.outboundCa, {
    usesProxy: true,
  });
  const interrupt = interruption();
  const get: Get = (url) => {
    const signal = AbortSignal.any([interrupt, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]);
    return client.send({ url, signal, readTimeoutMs: SILENCE_TIMEOUT_MS });
  };

  let fetched = 0;
  for (const source of sources) {
    if (interrupt.aborted) break;
    const outcome = await fetchSource(source, folder, get);
    if (outcome.status !== 'failed') fetched++;
    console.log(printable(`${pathOf(source)}: ${describe(outcome)}`));
  }
  await client.close();
  if (fetched > 0) console.log(printable(`Load it with: sallyport import ${folder}`));
  if (fetched === sources.length) return;
  console.error(`sallyport: ${sources.length - fetched} of ${sources.length} downloads failed.`);
  process.exitCode = EXIT_ERROR;
}

export function contentFetchCommand(): Command {
  return newCommand('fetch', 'Download the recommended models, rules and advisories into a folder that `import` takes')
    .argument('[folder]', 'where to save them', 'sallyport-content')
    .option('--only <names>', 'groups or files, such as models,rules,npm')
    .option('--sources <file>', 'a JSON list to download in place of the recommended one')
    .option('--list', 'print the list as JSON, and download nothing')
    .action(fetchContent);
}
