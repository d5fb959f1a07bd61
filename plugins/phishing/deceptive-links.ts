// A link whose text shows one site while it leads to another.
import { isIP } from 'node:net';
import { isTrustedHost, type ScanRequest } from 'sallyport/plugin';
import { parse } from 'tldts';
import type { Link, Sender } from '#formats';
import {
  carriesId,
  destinationOf,
  isKnownRedirect,
  looksLikeLogin,
  looksLikeRedirect,
  looksLikeTracker,
} from './redirects.js';
import { addressOf, hostOf, siteOf } from './sites.js';

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
const WRITTEN_OUT = /(?:\bhttps?:\/\/|(?<![\w@.-])www\.)[^\s<>"'()[\],;|]+/i;
const BARE_NAME = /^(?:[\p{L}\d-]{1,63}\.){1,8}\p{L}{2,24}(\/\S*)?$/u;
/** Endings that a file or a product does not have, unlike `.zip`, `.md`, `.sh`, `.io` or `.NET`. */
const PLAINLY_A_SITE =
  /\.(?:com|org|net|gov|edu|example|test|uk|de|fr|nl|it|es|ch|at|be|se|no|dk|fi|eu|us|ca|au|nz|jp|br|ru|cn)$/;
/** As a firm writes its name, which a sender may link to a page of its own about that firm. */
const FIRM_NAME = /^[A-Z][a-z]{1,32}\.com$/;
const BRANDS = new Map([
  ['x.com', 'twitter'],
  ['youtu.be', 'youtube'],
  ['fb.com', 'facebook'],
  ['fb.me', 'facebook'],
  ['wa.me', 'whatsapp'],
  ['discord.gg', 'discord'],
]);
/** A longer text is a sentence that mentions a site, and promises nothing. */
const MAX_WORDS = 6;

function shownAddress(linkText: string): URL | undefined {
  const text = linkText.replace(INVISIBLE, '').trim();
  if (text.split(/\s+/).length > MAX_WORDS) return undefined;
  const written = WRITTEN_OUT.exec(text)?.[0].replace(/[.!?:…]{1,8}$/, '');
  const bare = BARE_NAME.exec(text);
  const address = addressOf((written ?? bare?.[0] ?? '').replace(/^(?!https?:)(?=.)/i, 'https://'));
  if (!address) return undefined;
  // An address that was cut short to fit may end anywhere.
  const isSite = PLAINLY_A_SITE.test(address.hostname);
  if (written || bare?.[1]) return isSite || parse(address.hostname).isIcann ? address : undefined;
  return isSite && !/\.NET$|^[A-Z]\w{0,32}\.Net$/.test(text) ? address : undefined;
}

/** No click tracker is a number, a page at a public hosting service, or a name that starts with the shown one. */
function isDisguised(address: URL, shownSite: string): boolean {
  const host = hostOf(address);
  const isHosted = parse(host, { allowPrivateDomains: true }).isPrivate === true;
  return isIP(host) !== 0 || isHosted || address.username !== '' || `.${host}`.includes(`.${shownSite}.`);
}

/** As `shop.com` and `shop.de`, or a site and its short name. */
function isSameBrand(one: string, other: string): boolean {
  const brandOf = (site: string): string =>
    BRANDS.get(site) ?? (PLAINLY_A_SITE.test(site) ? (site.split('.', 1)[0] as string) : site);
  return brandOf(one) === brandOf(other);
}

/** The host that the link really leads to, if its text shows another site. */
export function deceptiveHostOf(
  link: Link,
  sender: Sender,
  request: Pick<ScanRequest, 'trustedHosts'>,
): { shown: string; real: string } | undefined {
  const written = shownAddress(link.text);
  const target = written && addressOf(link.address);
  if (!written || !target) return undefined;
  const shown = hostOf(destinationOf(written, () => false));
  const shownSite = siteOf(shown);
  const isAsShown = (address: URL): boolean =>
    [shownSite, siteOf(hostOf(written))].includes(siteOf(hostOf(address))) && !isKnownRedirect(address);
  const isSenders = (address: URL): boolean => siteOf(hostOf(address)) === siteOf(sender.domain ?? '');
  // Anyone can imitate a tracker, so an unknown host is not believed where a password is at stake.
  const isPlausible = (address: URL): boolean =>
    !isDisguised(address, shownSite) && !looksLikeLogin(address) && !looksLikeLogin(written);
  const mayRedirect = (address: URL): boolean =>
    !isAsShown(address) && isPlausible(address) && (sender.isBulk || looksLikeRedirect(address));

  const end = destinationOf(target, mayRedirect);
  if (isAsShown(end) || isKnownRedirect(end) || isTrustedHost(hostOf(end), request)) return undefined;
  if (isPlausible(end) && isSameBrand(shownSite, siteOf(hostOf(end)))) return undefined;
  // A registrar or a code host links a bare name to its own page about that site.
  const text = link.text.trim();
  const isAboutSite = text.toLowerCase() === shown && `${end.pathname}${end.search}`.includes(shown);
  if (isPlausible(end) && isSenders(end) && (sender.isBulk || isAboutSite || FIRM_NAME.test(text))) return undefined;
  const isTracked = mayRedirect(end) && (carriesId(end) || (sender.isBulk ? looksLikeRedirect : looksLikeTracker)(end));
  return isTracked ? undefined : { shown, real: hostOf(end) };
}
