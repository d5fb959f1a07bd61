import { isAscii } from 'node:buffer';
import type { HashAlgorithm } from 'sallyport/formats';
import {
  defineEngine,
  type Finding,
  type HashedFile,
  type Item,
  type ScanContext,
  SEVERITIES,
  type Severity,
} from 'sallyport/plugin';
import { allowListImporter, threatFeedImporter } from './import/importers.js';
import { findIndicators, type Sighting } from './network/indicator-search.js';
import { Feeds, type HashTable, type Listing, type SharedFeed, shareFeed } from './store/feed.js';
import { Lookup } from './store/lookup.js';

type Options = { readonly urlSeverity: string; readonly hostSeverity: string };

const SIGNATURE_NAME = /^[A-Za-z{][\w.{}/:+-]*$/;
const NOUNS: Record<Sighting['kind'], string> = { url: 'a URL', domain: 'a domain', address: 'an IP address' };

/** A digest is computed only when a list of its kind is loaded. */
function findByHash(
  tables: readonly HashTable[],
  lookup: Lookup,
  item: HashedFile,
): [HashAlgorithm, Listing] | undefined {
  let suspect: [HashAlgorithm, Listing] | undefined;
  for (const { name, algorithm } of tables) {
    const listing = lookup.find(name, Buffer.from(item.hash(algorithm), 'hex'), item);
    if (listing?.conditions.isSuspect) suspect ??= [algorithm, listing];
    else if (listing) return [algorithm, listing];
  }
  return suspect;
}

const describe = ({ feed, label }: Listing): string => (label ? `${feed} (${label})` : feed);

function hashFinding(algorithm: HashAlgorithm, listing: Listing): Finding {
  const { isSuspect } = listing.conditions;
  const name = SIGNATURE_NAME.test(listing.label) ? listing.label : 'known-bad-hash';
  return {
    rule: isSuspect ? 'listed-hash' : name,
    category: 'malware',
    severity: isSuspect ? 'high' : 'critical',
    basis: isSuspect ? 'heuristic' : 'definite',
    description: `A ${isSuspect ? 'suspect' : 'known-bad'} file, listed in ${describe(listing)}`,
    details: { feed: listing.feed, algorithm },
  };
}

/** Returns whether an allow-list vouches for the file. */
function checkHashes(file: HashedFile, context: ScanContext<Options, Feeds>): boolean {
  const feeds = context.state;
  if (!feeds.mayList(file)) return false;
  const lookup = new Lookup(feeds, Date.now(), context.doNotCache);
  const allowed = findByHash(feeds.allowedHashes, lookup, file);
  const blocked = allowed ? undefined : findByHash(feeds.blockedHashes, lookup, file);
  if (allowed) context.trust(`listed in the allow-list ${allowed[1].feed}`);
  if (blocked) context.report(hashFinding(...blocked));
  return allowed !== undefined;
}

/** Mentioning a bad address does not make content malware, so these findings are heuristic. */
function sightingFinding({ kind, listing, text, span }: Sighting, item: Item, options: Options): Finding {
  return {
    rule: `listed-${kind}`,
    category: 'malware',
    severity: (kind === 'url' ? options.urlSeverity : options.hostSeverity) as Severity,
    basis: 'heuristic',
    description: `Mentions ${NOUNS[kind]} listed in ${describe(listing)}`,
    evidence: 'listed-address',
    quote: item.type.isText ? { text: item.text, ...span } : text,
    span,
    details: { feed: listing.feed },
  };
}

/** For text, one byte a character, so that an offset in the result is one in `item.text`. */
function searchableBytes(item: Item): Buffer {
  if (!item.type.isText || (item.charset === 'utf-8' && isAscii(item.bytes) && !item.bytes.includes(0)))
    return item.bytes;
  return Buffer.from(item.text.replace(/[\u0100-\uffff]/g, ' '), 'latin1');
}

export default defineEngine<Options, Feeds, SharedFeed[]>({
  contract: 1,
  name: 'threat-feeds',
  version: '1.0.0',
  description: 'Looks up hashes, URLs, domains and IP addresses in the lists that the operator imports.',
  technique: 'feeds',
  runsPer: 'text',
  options: {
    urlSeverity: {
      default: 'high',
      choices: SEVERITIES,
      description: 'The severity of mentioning a listed URL.',
      perProfile: true,
    },
    hostSeverity: {
      default: 'medium',
      choices: SEVERITIES,
      description: 'The severity of mentioning a listed domain or IP address.',
      perProfile: true,
    },
  },
  importers: [threatFeedImporter, allowListImporter],
  prepare: ({ content }) => content.map(shareFeed),
  setup: ({ shared }) => new Feeds(shared),

  scanHashes: (file, context) => void checkHashes(file, context),

  scan(item, context) {
    if (item === item.readings[0] && checkHashes(item, context)) return;

    const feeds = context.state;
    // An archive's members are searched once they are unpacked.
    if (!feeds.hasAddresses || item.type.family === 'archive') return;
    const lookup = new Lookup(feeds, Date.now(), context.doNotCache);
    for (const sighting of findIndicators(lookup, searchableBytes(item), () => context.timeIsUp)) {
      context.report(sightingFinding(sighting, item, context.options));
    }
    if (context.timeIsUp) context.incomplete('time ran out while searching for listed addresses');
  },
});
