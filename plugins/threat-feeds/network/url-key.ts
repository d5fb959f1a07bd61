export const MAX_URL_LENGTH = 4096;
const MAX_FOLDER_KEYS = 6;

/**
 * The form in which URLs are compared: no scheme, default port or percent-encoding, and no fragment that is only `#`,
 * `#!` or `#/`. `rest` is what follows the host. Each character of the result stands for one byte.
 */
export function urlKey(host: string, rest: string): string {
  const [, port = '', target = '', fragment = ''] = /^(:\d+)?([^#]*)(?:#!?\/?$|(.*))/.exec(rest) ?? [];
  const decoded = decodeEscapes(target + fragment);
  return `${host}${port === ':80' || port === ':443' ? '' : port}${decoded.startsWith('/') ? '' : '/'}${decoded}`;
}

function decodeEscapes(text: string): string {
  return text
    .replaceAll('&amp;', '&')
    .replace(/%([\da-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function withoutClosingPunctuation(key: string): string {
  let end = key.length;
  while (end > 0 && '.,;:!?)]}*'.includes(key[end - 1] as string)) end--;
  return key.slice(0, end);
}

/** In prose, code or a table, a URL may end at a bracket or a separator that could also have been part of it. */
function endingsOf(text: string): Set<string> {
  const endings = new Set([text, withoutClosingPunctuation(text), text.split(/[)\],;]/, 1)[0] as string]);
  for (const ending of [...endings]) endings.add(ending.split('?', 1)[0] as string);
  return endings;
}

/**
 * The keys under which a URL found in content may be listed: itself, without its query or its fragment, or a folder
 * above it.
 */
export function keysCovering(host: string, rest: string): Set<string> {
  const [target = ''] = rest.split('#', 1);
  const whole = urlKey(host, target);
  const pages = endingsOf(whole);
  for (const page of [...pages]) pages.add(page.endsWith('/') ? page.slice(0, -1) : `${page}/`);
  const fragments = [...endingsOf(decodeEscapes(rest.slice(target.length))), ''];
  const keys = new Set(fragments.flatMap((fragment) => [...pages].map((page) => page + fragment)));
  let slash = whole.indexOf('/');
  for (let count = 0; slash >= 0 && count < MAX_FOLDER_KEYS; count++) {
    keys.add(whole.slice(0, slash + 1));
    slash = whole.indexOf('/', slash + 1);
  }
  return keys;
}
