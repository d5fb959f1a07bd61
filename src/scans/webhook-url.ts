// Slack, Teams and many others put the token in a webhook's URL, so a URL is shown only as far as it is plainly none.
import { invalid } from '../base/errors.js';

const MASK = '***';
/** A token may look like any word, so only these are shown. */
const PLAIN_SEGMENT =
  /^(?:|v\d{1,2}|api|sallyport|(?:(?:web)?hook|service|event|callback|scan|result|verdict|notification)s?)$/i;

export function maskedUrl(url: string): string {
  const { origin, pathname, search, hash } = new URL(url);
  const path = pathname.split('/').map((segment) => (PLAIN_SEGMENT.test(segment) ? segment : MASK));
  const masked = origin + path.join('/') + (search && `?${MASK}`) + (hash && `#${MASK}`);
  return masked === `${url}/` ? url : masked;
}

/** The URL that an edit means. One that was read and sent back stands for the saved one. */
export function unmaskedUrl(given: string, saved: string | undefined): string {
  if (saved !== undefined && given === maskedUrl(saved)) return saved;
  if (given !== saved && given.includes(MASK)) throw invalid(`webhook.url: ${MASK} hides a part; give the whole URL`);
  return given;
}
