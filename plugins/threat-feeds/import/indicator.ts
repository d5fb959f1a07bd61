// Reads one value of a list.
import { domainToASCII } from 'node:url';
import type { HashAlgorithm } from 'sallyport/formats';
import { type Network, parseNetwork } from '../network/address.js';
import { MAX_URL_LENGTH, urlKey } from '../network/url-key.js';

export type Indicator =
  | { readonly kind: 'hash'; readonly algorithm: HashAlgorithm; readonly hex: string; readonly size?: number }
  | { readonly kind: 'url'; readonly host: string; readonly key: string }
  | { readonly kind: 'domain'; readonly name: string }
  | { readonly kind: 'network'; readonly network: Network }
  /** Well-formed, but of a sort that is not matched. */
  | { readonly kind: 'unused'; readonly sort: string };

const ALGORITHMS: Record<number, HashAlgorithm> = { 32: 'md5', 40: 'sha1', 64: 'sha256' };
const OTHER_DIGESTS: Record<number, string> = { 56: 'sha224', 96: 'sha384', 128: 'sha512' };
const DOMAIN = /^(?=.{4,253}$)(?:[\w-]{1,63}\.)+(?:[a-z]{2,63}|xn--[a-z\d-]+)$/;
/** Endings that are no top-level domain, and tell a list of files from a list of domains. */
const FILE_NAME =
  /\.(exe|dll|sys|bin|bat|txt|log|csv|json|js|ts|xml|html?|ya?ml|yara?|pdf|docx?|xlsx?|png|jpg|gz|onnx)$/;
/** A page can choose what it shows by its fragment. A download is the same file with or without one. */
const DOWNLOAD =
  /\.(exe|dll|msi|scr|bin|elf|apk|jar|bat|cmd|ps1|vbs|hta|lnk|sh|js|zip|rar|7z|gz|iso|img|pdf|docx?|xlsx?)$/i;

export function parseHash(text: string, size?: number): Indicator | undefined {
  const algorithm = ALGORITHMS[text.length];
  const sort = OTHER_DIGESTS[text.length];
  if (!(algorithm ?? sort) || !/^[\da-fA-F]+$/.test(text)) return undefined;
  return algorithm ? { kind: 'hash', algorithm, hex: text, size } : { kind: 'unused', sort: sort as string };
}

/** Undoes the spellings by which reports keep an address from being clicked. */
function refang(text: string): string {
  return text
    .replace(/[[({](?:\.|dot)[\])}]/gi, '.')
    .replace(/\[(:|:\/\/|\/)\]/g, '$1')
    .replace(/^h(?:xx|\*\*|\[tt\])p(s?):/i, 'http$1:')
    .replace(/^fxp:/i, 'ftp:');
}

function parseDomain(text: string): Indicator | undefined {
  // As written by ad blockers, resolvers and zone files.
  const bare = text.replace(/^(\|\||\*?\.)/, '').replace(/(\^(\$[^^]*)?|\.|:\d+)$/, '');
  const name = /^[\w.-]+$/.test(bare) ? bare.toLowerCase() : domainToASCII(bare);
  return DOMAIN.test(name) && !FILE_NAME.test(name) ? { kind: 'domain', name } : undefined;
}

function parseUrl(text: string): Indicator | undefined {
  const address = `http://${text.replace(/^[a-z][a-z\d+]*:\/\//i, '')}`;
  if (!URL.canParse(address)) return undefined;
  const { hostname: host, port, pathname, search, hash } = new URL(address);
  if (!DOMAIN.test(host) && !parseNetwork(host)) return undefined;
  const key = urlKey(host, `${port ? `:${port}` : ''}${pathname}${search}${DOWNLOAD.test(pathname) ? '' : hash}`);
  return key.length <= MAX_URL_LENGTH ? { kind: 'url', host, key } : { kind: 'unused', sort: 'very long URL' };
}

export function parseIndicator(value: string): Indicator | undefined {
  const hash = parseHash(value) ?? parseHash(value.replace(/^(md5|sha-?\d+)[:=]|^0x/i, ''));
  if (hash || !/[.:]|dot/i.test(value)) return hash;
  const text = refang(value);
  const network = parseNetwork(text);
  if (network) return { kind: 'network', network };
  // A range with a wrong prefix length is a mistake, and no URL.
  if (/^[\d.]+\/\d+$/.test(text)) return undefined;
  if (/^[a-z][a-z\d+]*:\/\/|^[\w-]+\.[\w.:-]+[/?]/i.test(text)) return parseUrl(text);
  return /[\s/?#@]/.test(text) ? undefined : parseDomain(text);
}
