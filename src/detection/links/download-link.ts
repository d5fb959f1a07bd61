import type { Content } from '../../formats/content.js';
import { countPdfPages } from '../../formats/pdf/document.js';
import { parsePdfText } from '../../formats/pdf/text.js';
import { remoteHostOf } from '../../formats/remote-host.js';
import { isProgramName } from '../../formats/script/program-name.js';
import type { ScanRequest } from '../../plugin/request.js';
import { isTrustedHost } from '../../plugin/trusted-hosts.js';

const PACKAGE_NAME =
  /\.(?:zip|rar|7z|tar|t?gz|xz|bz2|cab|ace|arj|lzh|img|dmg|pkg|apk|msix|appx|appinstaller|application|url|one)[. ]{0,16}$/i;
/** In a web address these mostly end a site's or a project's name, as in `/web/example.com` and `/mrdoob/three.js`. */
const SITE_NAME =
  /\.(?:com|one)$|^https:\/\/(?:www\.)?(?:github\.com|gitlab\.com|npmjs\.com|\w+\.wikipedia\.org)\/[^/]+\/[^/]+$/i;
const MAX_ADDRESS_CHARACTERS = 8192;
/** A lure is a picture, a button and a few lines. A page of a manual has some 2,000 characters. */
const MAX_LURE_PAGES = 2;
const MAX_LURE_CHARACTERS = 800;

const unescaped = (text: string): string =>
  text.replace(/%([2-7][\da-f])/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

/** Whether an address names a program or an archive on an outside host, in its path or in a parameter. */
export function isDownloadLink(address: string, request: Pick<ScanRequest, 'trustedHosts'>): boolean {
  const written = address
    .trim()
    .slice(0, MAX_ADDRESS_CHARACTERS)
    .replace(/^(?=www\.)/i, 'http://');
  const host = remoteHostOf(written);
  if (host === undefined || isTrustedHost(host, request)) return false;
  return (written.split('#', 1)[0] as string)
    .split(/[?&;]/)
    .map((part) => (unescaped(part).split('?', 1)[0] as string).replace(/"$|\/file$/, ''))
    .filter((part) => !SITE_NAME.test(part) && !/:\/\/[^/\\]*$|@[^/]*$/.test(part.slice(-300)))
    .some((part) => isProgramName(part) || PACKAGE_NAME.test(part));
}

/** Whether a PDF has so little to say that a link in it is all that it is for. */
export function isBarePdf(content: Content): boolean {
  if (content.parse(countPdfPages) > MAX_LURE_PAGES) return false;
  const { text, unreadableCharacters } = content.parse(parsePdfText);
  return text.replace(/\s+/g, ' ').length + unreadableCharacters <= MAX_LURE_CHARACTERS;
}
