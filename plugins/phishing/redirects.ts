// Links that pass through another site for an honest reason: a newsletter counts clicks, or a gateway checks them.
import { addressOf, domains, hostOf } from './sites.js';

const MAX_HOPS = 4;

/** Mail gateways, and sites that put a page of their own before every outside link. */
const isRewriter =
  domains(`safelinks.protection.outlook.com safelinks.protection.office365.us urldefense.com urldefense.us
  urldefense.proofpoint.com mimecast.com mimecastprotect.com linkprotect.cudasvc.com secure-web.cisco.com
  protection.sophos.com trendmicro.com clicktime.symantec.com clicktime.cloud.postoffice.net fireeye.com
  url.emailprotection.link scanmail.trustwave.com checkpoint.com avanan.click inky.com linklock.titanhq.com
  mailcontrol.com atpscan.global.hornetsecurity.com vadesecure.com esvalabs.com mailanyone.net edgepilot.com
  l.facebook.com lm.facebook.com l.instagram.com slack-redir.net deref-gmx.net deref-gmx.com deref-web.de deref-mail.com`);

/** Services that send newsletters or count clicks. */
const isTracker = domains(`list-manage.com mandrillapp.com sendgrid.net rs6.net awstrack.me mjt.lu pstmrk.it
  sparkpostmail.com spgo.io mailgun.org mailgun.net hubspotlinks.com hubspotemail.net hs-sales-engage.com
  sidekickopen.com exacttarget.com exct.net pardot.com en25.com eloqua.com createsend.com createsend1.com
  cmail1.com cmail2.com cmail19.com cmail20.com klclick.com klclick1.com klclick3.com sendibt2.com sendibt3.com
  sendibm1.com sendibm3.com brevolinks.com mlsend.com aweber.com icptrack.com convertkit-mail.com convertkit-mail2.com
  acemlna.com acemlnb.com lt.emlnk.com customeriomail.com intercom-mail.com intercom-clicks.com resend-links.com
  mailtrack.io t.yesware.com links.mixmax.com streaklinks.com streak-link.com lnks.gd govdelivery.com e2ma.net dotdigital.com
  cleverreach.com crsend.com getresponse.com mail.beehiiv.com maillist-manage.com`);

const TRACKER_HOST = /^(?:[a-z]{1,2})?(?:cli?c?k|li?nk|tra?c?k|redir)[a-z]{0,8}[\d-]{0,8}\./;
const TRACKER_PATH = /[/._-](?:cli?c?k|track|redir)\w{0,8}(?:[/._-]|$)/i;
/** These are used for other things too. */
const REDIRECT_HOST = /^(?:url|e?mail(?:er|ing|s)?|news(?:letters?)?|info|view|[a-z]{1,2})[\d-]{0,8}\./;
const REDIRECT_PATH = /[/._-](?:links?|go|goto|out|url|ct?|cl0|[lrt]|rd|tr)(?:[/._-]|$)/i;
const LOGIN_HOST = /^(?:log[io]n|sign-?in|accounts|sso|auth|appleid)\./;
const LOGIN_PATH = /log[io]n|sign-?in|verif|passw|webscr/i;
/** What tells one recipient or link from another. */
const ID_RUN = /[\w%.=~+-]{8,}/g;

export const isKnownRedirect = (address: URL): boolean => isRewriter(hostOf(address)) || isTracker(hostOf(address));

export function carriesId({ pathname, search }: URL): boolean {
  return (`${pathname}${search}`.match(ID_RUN) ?? []).some((run) => /\d\D{0,8}\d|[a-z][A-Z].{0,8}[a-z][A-Z]/.test(run));
}

function isNamed({ hostname, pathname, search }: URL, host: RegExp, path: RegExp): boolean {
  if (pathname === '/' && search === '') return false;
  return (hostname.split('.').length > 2 && host.test(hostname)) || path.test(pathname);
}

/** Senders put the service behind a name of their own, such as `click.shop.example`. */
export const looksLikeTracker = (address: URL): boolean => isNamed(address, TRACKER_HOST, TRACKER_PATH);

export const looksLikeRedirect = (address: URL): boolean =>
  looksLikeTracker(address) || isNamed(address, REDIRECT_HOST, REDIRECT_PATH);

export const looksLikeLogin = ({ hostname, pathname }: URL): boolean =>
  LOGIN_HOST.test(hostname) || LOGIN_PATH.test(pathname.split(/https?[:%]/i, 1)[0] as string);

const decoded = (text: string, mark: RegExp): string =>
  text.replace(mark, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

/** The address that another one spells out in its query or its path. */
function carriedAddress(address: URL): URL | undefined {
  const { hostname, pathname, search, searchParams } = address;
  if (hostname.includes('urldefense.') && pathname.startsWith('/v2/'))
    return addressOf(decoded((searchParams.get('u') ?? '').replaceAll('_', '/'), /-([\da-f]{2})/gi));
  const inPath = /https?:\/\/?([^/].*)/is.exec(decoded(pathname, /%([\da-f]{2})/gi))?.[1];
  if (inPath) return addressOf(`https://${`${inPath}${search}`.split('__;', 1)[0]}`);
  return [...searchParams.values(), search.slice(1)].map(addressOf).find(Boolean);
}

/** Where a link ends, as far as it says so itself. */
export function destinationOf(link: URL, mayRedirect: (address: URL) => boolean): URL {
  let address = link;
  for (let hop = 0; hop < MAX_HOPS; hop++) {
    const next = isKnownRedirect(address) || mayRedirect(address) ? carriedAddress(address) : undefined;
    if (!next) break;
    address = next;
  }
  return address;
}
