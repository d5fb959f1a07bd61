export interface BrokerAddress {
  readonly host: string;
  readonly port: number;
  readonly requiresTls: boolean;
  /** The URL without its credentials. Only this may be shown. */
  readonly shown: string;
  readonly user?: string;
  readonly password?: string;
  readonly token?: string;
}

const DEFAULT_PORT = 4222;

/**
 * Takes `nats://[user:password@|token@]host[:port]`, or the same with `tls://`. The scheme is required: without it,
 * a password with a comma would pass for two brokers of a list.
 */
export function parseBrokerAddress(text: string): BrokerAddress | undefined {
  try {
    const url = new URL(text);
    // An unescaped `/`, `?` or `#` in a password would turn its first part into the host or port, which are shown.
    const hasMore = url.pathname.length > 1 || /[?#]/.test(text);
    if (!['nats:', 'tls:'].includes(url.protocol) || url.hostname === '' || hasMore) return undefined;
    const port = url.port === '' ? DEFAULT_PORT : Number(url.port);
    const name = decodeURIComponent(url.username) || undefined;
    return {
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port,
      requiresTls: url.protocol === 'tls:',
      shown: `${url.protocol}//${url.hostname}:${port}`,
      ...(url.password === '' ? { token: name } : { user: name, password: decodeURIComponent(url.password) }),
    };
  } catch {
    return undefined;
  }
}
