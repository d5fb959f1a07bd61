// A page that asks for a password and sends it to a site.
import { parsePage } from 'sallyport/formats';
import { type Item, isTrustedHost, type ScanRequest } from 'sallyport/plugin';
import { foldStrings, parsePageLinks } from '#formats';
import { addressOf, domains, hostOf, siteOf } from './sites.js';

const SENDS = /\bfetch\s{0,8}\(|XMLHttpRequest|\.(?:ajax|post|sendBeacon)\s{0,8}\(|\.action\s{0,8}=|["']action["']/;
const STRING = /["'`]((?:https?:\/\/|aHR0c)[^\s"'`]{4,2048})/g;
/** The names of XML namespaces, which libraries hold and nothing is sent to. */
const NAMESPACE = /^https?:\/\/www\.w3\.org\//;
/** Where pages get common libraries. A script from any other host may send the password anywhere. */
const isLibraryHost = domains(`code.jquery.com cdnjs.cloudflare.com ajax.googleapis.com ajax.aspnetcdn.com
  bootstrapcdn.com cdn.jsdelivr.net unpkg.com fontawesome.com cdn.tailwindcss.com`);
const RELATIVE_FILE = /^(?![a-z][a-z\d+.-]{0,32}:|[\\/]{2}|#|$)/i;
const SAVED_FROM = /<!-- saved from url=\(\d{4}\)(\S{1,2048})/;
/** Manuals speak of passwords and have a search box. Only a page with both of these can submit a password. */
const FORM_CUE = /<form[\s/>]|formaction/i;
/** A character reference may spell any word. HTML has fewer blanks than `\s`, and the others begin an unquoted value. */
const FIELD_CUE =
  /(?:type|name|placeholder)\s*=[\w\s"'-]*(?:pass|pwd|&)|text-security|style\s*=\s*(?:"[^"&]*&|'[^'&]*&|[^"' \t\n\f\r])/i;

const hostsOf = (addresses: readonly string[]): string[] =>
  addresses.flatMap((written) => {
    const address = addressOf(written);
    return address ? [hostOf(address)] : [];
  });

function addressesInScripts(code: string): string[] {
  if (!SENDS.test(code)) return [];
  return Array.from(code.matchAll(STRING), ([, text = '']) =>
    text.startsWith('h') ? text : Buffer.from(text, 'base64').toString(),
  ).filter((address) => !NAMESPACE.test(address));
}

/** A page in a mail has no site of its own, so whatever host gets the password is another. */
export function recipientOfMailed(page: Item, request: ScanRequest): string | undefined {
  const { asksForPassword, passwordActions, scripts } = page.parse(parsePageLinks);
  const sources = page.parse(parsePage).scripts.map(({ source }) => source);
  const code = foldStrings(sources.join('\n'), 'javascript');
  // A script may write the form.
  const written = /<form\s/i.test(code) ? parsePageLinks({ text: code.replace(/\\(["'/])/g, '$1') }) : undefined;
  const actions = [...passwordActions, ...(written?.passwordActions ?? [])];
  const scriptHosts = asksForPassword
    ? [...hostsOf(addressesInScripts(code)), ...hostsOf(scripts).filter((host) => !isLibraryHost(host))]
    : [];
  return (
    actions.find((action) => /^\s*mailto:/i.test(action)) ??
    [...hostsOf(actions), ...scriptHosts].find((host) => !isTrustedHost(host, request))
  );
}

/** A site's own page, or a saved copy of it, loads files from beside itself or names the site in more than its form. */
export function recipientOfUploaded(page: Item, request: ScanRequest): string | undefined {
  if (!FORM_CUE.test(page.text) || !FIELD_CUE.test(page.text)) return undefined;
  const { links, resources, passwordActions } = page.parse(parsePageLinks);
  if (passwordActions.length === 0 || resources.some((address) => RELATIVE_FILE.test(address.trim()))) return undefined;
  const named = hostsOf([...links.map(({ address }) => address), ...resources, SAVED_FROM.exec(page.text)?.[1] ?? '']);
  const sites = new Set([...named, ...(request.servedBy ? [request.servedBy] : [])].map(siteOf));
  return hostsOf(passwordActions).find((host) => !sites.has(siteOf(host)) && !isTrustedHost(host, request));
}
