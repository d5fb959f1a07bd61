// Finds listed URLs, domains and addresses in bytes, as ASCII or UTF-16, in one pass. A name is only turned into a
// string once its fingerprint is known to a list.
import type { Span } from 'sallyport/plugin';
import { extendFingerprint, FINGERPRINT_SEED } from '#detection';
import type { Feeds, Listing, Table } from '../store/feed.js';
import type { Lookup } from '../store/lookup.js';
import { networkKey, parseAddress } from './address.js';
import { keysCovering, MAX_URL_LENGTH } from './url-key.js';

export interface Sighting {
  readonly kind: 'url' | 'domain' | 'address';
  readonly listing: Listing;
  readonly text: string;
  readonly span: Span;
}

const MAX_SIGHTINGS = 50;
const MAX_HOST_LENGTH = 253;
const MAX_IPV4_LENGTH = 15;
const MAX_IPV6_LENGTH = 39;
/** URLs inside a URL's query are read too, but not without end. */
const MAX_NESTED_URLS = 4;
const VERSION_CONTEXT_LENGTH = 12;
const RUNS_PER_TIME_CHECK = 4096;
const MAX_REMEMBERED = 10_000;
const DOT = 0x2e;
const COLON = 0x3a;

function byteClass(pattern: RegExp): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => Number(pattern.test(String.fromCharCode(byte))));
}

const ALPHANUMERIC = byteClass(/[a-z\d]/i);
const DIGIT = byteClass(/\d/);
const HOST = byteClass(/[\w.-]/);
const IPV6 = byteClass(/[\w:]/);
const URL_REST = byteClass(/[!#-&(-;=?-_a-z~]/);
const LOWER_CASE = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte));

function mayHold(tables: readonly Table[], fingerprint: number): boolean {
  for (const table of tables) if (table.records.mayHold(fingerprint)) return true;
  return false;
}

class Search {
  readonly sightings = new Map<string, Sighting>();
  readonly #feeds: Feeds;
  readonly #lookup: Lookup;
  readonly #bytes: Buffer;
  readonly #isTimeUp: () => boolean;
  /** Addresses and URLs already looked up: logs repeat them. */
  readonly #checked = new Set<string>();
  readonly #domains: readonly Table[];
  readonly #urlHosts: readonly Table[];
  /** Bytes a character: 1, or 2 within a UTF-16 string. */
  #step = 1;
  #lastUrlEnd = 0;
  #nestedUrls = 0;

  constructor(lookup: Lookup, bytes: Buffer, isTimeUp: () => boolean) {
    const { feeds } = lookup;
    this.#lookup = lookup;
    this.#isTimeUp = isTimeUp;
    this.#feeds = feeds;
    this.#bytes = bytes;
    this.#domains = feeds.tables('domain');
    this.#urlHosts = feeds.tables('url-host');
  }

  /** Calls `visit` with each run of `allowed` characters that holds `separator`. */
  eachRun(separator: number, allowed: Uint8Array, visit: (start: number, end: number) => void): void {
    const bytes = this.#bytes;
    let previousEnd = 0;
    let runs = 0;
    for (let at = bytes.indexOf(separator); at >= 0; at = bytes.indexOf(separator, at + 1)) {
      const step = bytes[at + 1] === 0 ? 2 : 1;
      this.#step = step;
      if (!this.#is(allowed, at + step)) continue;
      let start = at;
      while (start - step >= previousEnd && this.#is(allowed, start - step)) start -= step;
      previousEnd = this.#endOfRun(allowed, at, bytes.length);
      visit(start, previousEnd);
      if (this.sightings.size >= MAX_SIGHTINGS || (++runs % RUNS_PER_TIME_CHECK === 0 && this.#isTimeUp())) return;
      at = previousEnd - 1;
    }
  }

  checkHost(runStart: number, runEnd: number): void {
    const step = this.#step;
    let start = runStart + this.#escapeLength(runStart) * step;
    let end = runEnd;
    while (start < end && !this.#is(ALPHANUMERIC, start)) start += step;
    while (end > start && !this.#is(ALPHANUMERIC, end - step)) end -= step;
    const isNumeric = this.#is(DIGIT, start) && this.#is(DIGIT, end - step);
    if (isNumeric && end - start <= MAX_IPV4_LENGTH * step && this.#feeds.has('network'))
      this.#checkAddress(start, end);

    let fingerprint = FINGERPRINT_SEED;
    let hasDot = false;
    for (let at = end - step; at >= start && end - at <= MAX_HOST_LENGTH * step; at -= step) {
      const byte = this.#bytes[at] as number;
      fingerprint = extendFingerprint(fingerprint, LOWER_CASE[byte] as number);
      hasDot ||= byte === DOT;
      if (!hasDot || (at > start && this.#bytes[at - step] !== DOT)) continue;
      if (at === start && mayHold(this.#urlHosts, fingerprint)) this.#checkUrl(start, end);
      if (mayHold(this.#domains, fingerprint)) this.#checkDomain(at, end);
    }
  }

  checkIpv6(start: number, end: number): void {
    if (end - start <= MAX_IPV6_LENGTH * this.#step) this.#checkAddress(start, end);
  }

  #is(allowed: Uint8Array, at: number): boolean {
    if (at < 0 || at >= this.#bytes.length || allowed[this.#bytes[at] as number] === 0) return false;
    return this.#step === 1 || !this.#bytes[at + 1];
  }

  #endOfRun(allowed: Uint8Array, start: number, limit: number): number {
    let end = start;
    while (end < limit && this.#is(allowed, end)) end += this.#step;
    return end;
  }

  #text(start: number, end: number): string {
    const text = this.#bytes.toString('latin1', Math.max(0, start), end);
    return this.#step === 1 ? text : text.replaceAll('\0', '');
  }

  /** How many characters at `start` finish an escape before the host, as in `%2F` or `\n`. */
  #escapeLength(start: number): number {
    const before = this.#bytes[start - this.#step];
    if (before !== 0x25 && before !== 0x5c) return 0;
    const around = this.#text(start - 2 * this.#step, start + 2 * this.#step);
    if (/%[0-7][\da-f]$/i.test(around)) return 2;
    return /^[^\\]?\\[nrt]/.test(around) ? 1 : 0;
  }

  #record(kind: Sighting['kind'], key: string, listing: Listing, start: number, end: number): void {
    if (this.sightings.has(key)) return;
    const span = { start, end: Math.min(end, this.#bytes.length) };
    this.sightings.set(key, { kind, listing, text: this.#text(start, end), span });
  }

  #checkDomain(start: number, end: number): void {
    const domain = this.#text(start, end).toLowerCase();
    const listing = this.sightings.has(domain) ? undefined : this.#lookup.find('domain', Buffer.from(domain));
    if (listing) this.#record('domain', domain, listing, start, end);
  }

  #checkAddress(start: number, end: number): void {
    const text = this.#text(start, end);
    if (this.#checked.has(text) || this.sightings.has(text)) return;
    const listing = this.#findNetwork(parseAddress(text));
    const isVersion =
      listing && /version\W{0,4}$/i.test(this.#text(start - VERSION_CONTEXT_LENGTH * this.#step, start));
    if (!listing) this.#remember(text);
    else if (!isVersion) this.#record('address', text, listing, start, end);
  }

  #findNetwork(address: Buffer | undefined): Listing | undefined {
    if (!address) return undefined;
    const key = Buffer.allocUnsafe(address.length + 1);
    for (const prefix of this.#feeds.prefixes(address.length)) {
      const listing = this.#lookup.find('network', networkKey({ address, prefix }, key));
      if (listing) return listing;
    }
    return undefined;
  }

  #remember(text: string): void {
    if (this.#checked.size === MAX_REMEMBERED) this.#checked.clear();
    this.#checked.add(text);
  }

  #checkUrl(start: number, hostEnd: number): void {
    this.#nestedUrls = start < this.#lastUrlEnd ? this.#nestedUrls + 1 : 0;
    if (this.#nestedUrls > MAX_NESTED_URLS) return;
    const end = this.#endOfRun(URL_REST, hostEnd, hostEnd + MAX_URL_LENGTH * this.#step);
    if (this.#nestedUrls === 0) this.#lastUrlEnd = end;
    // JSON may escape a slash; any other backslash ends the URL.
    const written = /^(?:[:/?#]|\\\/)(?:[^\\]|\\\/)*/.exec(this.#text(hostEnd, end))?.[0] ?? '';
    const host = this.#text(start, hostEnd).toLowerCase();
    if (this.#checked.has(`//${host}${written}`)) return;
    this.#remember(`//${host}${written}`);
    for (const key of keysCovering(host, written.replaceAll('\\/', '/'))) {
      if (this.sightings.has(key)) return;
      const listing = this.#lookup.find('url', Buffer.from(key, 'latin1'));
      if (!listing) continue;
      this.#record('url', key, listing, start, hostEnd + written.length * this.#step);
      return;
    }
  }
}

/** The first sighting of each listed indicator. */
export function findIndicators(lookup: Lookup, bytes: Buffer, isTimeUp: () => boolean): Sighting[] {
  const search = new Search(lookup, bytes, isTimeUp);
  search.eachRun(DOT, HOST, (start, end) => search.checkHost(start, end));
  if (lookup.feeds.prefixes(16).length > 0) search.eachRun(COLON, IPV6, (start, end) => search.checkIpv6(start, end));
  return [...search.sightings.values()];
}
