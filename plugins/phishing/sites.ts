import { getDomain } from 'tldts';
import { webAddress } from '#formats';

/** Undefined unless it leads to a host. A mistyped link, such as `http://shop.example*http://…`, leads nowhere. */
export function addressOf(written: string): URL | undefined {
  const url = webAddress(written.trim().replace(/^file:(?:[\\/]{2}|[\\/]{4,8})(?![\\/])/i, '//'));
  return url && /[*,;][^.]{0,63}$/.test(url.hostname) ? undefined : url;
}

/** The name that its owner registered, by the Public Suffix List: `shop.example` for `www.shop.example`. */
export const siteOf = (host: string): string => getDomain(host, { allowPrivateDomains: true }) ?? host;

export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$|\.$/g, '');

/** A test for hosts at or below any of these names. */
export function domains(names: string): (host: string) => boolean {
  const suffixes = names.split(/\s+/).map((name) => `.${name}`);
  return (host) => suffixes.some((suffix) => `.${host}`.endsWith(suffix));
}
