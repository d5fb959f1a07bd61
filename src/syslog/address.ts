const DEFAULT_PORTS = { udp: 514, tcp: 514, tls: 6514 };

export interface SyslogAddress {
  readonly protocol: keyof typeof DEFAULT_PORTS;
  readonly host: string;
  readonly port: number;
}

/** Undefined unless it is `udp://`, `tcp://` or `tls://`, a host and perhaps a port. */
export function parseSyslogAddress(text: string): SyslogAddress | undefined {
  if (!/^(udp|tcp|tls):\/\/[^/?#@]+\/?$/i.test(text) || !URL.canParse(text)) return undefined;
  const { protocol: scheme, hostname, port } = new URL(text);
  const protocol = scheme.slice(0, -1) as SyslogAddress['protocol'];
  if (port === '0') return undefined;
  return { protocol, host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || DEFAULT_PORTS[protocol] };
}
