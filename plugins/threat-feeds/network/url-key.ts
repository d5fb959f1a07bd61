export const MAX_URL_LENGTH = 4096;
const MAX_FOLDER_KEYS = 6;

/**
 * The form in which URLs are compared: no scheme, default port, fragment or percent-encoding. `rest` is what follows
 * the host. Each character of the result stands for one byte.
 */
export function urlKey(host: string, rest: string): string {
  const [, port = '', target = ''] = /^(:\d+)?([^#]*)/.exec(rest) ?? [];
  const decoded = target
    .replaceAll('&amp;', '&')
    .replace(/%([\da-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return `${host}${port === ':80' || port === ':443' ? '' : port}${decoded.startsWith('/') ? '' : '/'}${decoded}`;
}

function withoutClosingPunctuation(key: string): string {
  let end = key.length;
  while (end > 0 && '.,;:!?)]}*'.includes(key[end - 1] as string)) end--;
  return key.slice(0, end);
}

/** The keys under which a URL found in content may be listed: itself, without its query, or a folder above it. */
export function keysCovering(host: string, rest: string): Set<string> {
  const whole = urlKey(host, rest);
  // In prose, code or a table, the URL may end at a bracket or a separator that could also have been part of it.
  const trimmed = [withoutClosingPunctuation(whole), whole.split(/[)\],;]/, 1)[0] as string];
  const keys = new Set([whole, ...trimmed]);
  for (const key of [...keys]) keys.add(key.split('?', 1)[0] as string);
  for (const key of [...keys]) keys.add(key.endsWith('/') ? key.slice(0, -1) : `${key}/`);
  let slash = whole.indexOf('/');
  for (let count = 0; slash >= 0 && count < MAX_FOLDER_KEYS; count++) {
    keys.add(whole.slice(0, slash + 1));
    slash = whole.indexOf('/', slash + 1);
  }
  return keys;
}
