/** Whether the host is one of the domains or lies under one. People also write them as `https://…/`, `*.…` or `@…`. */
export function isUnderDomains(host: string, domains: readonly string[] = []): boolean {
  return domains.some((entry) => {
    const domain = entry
      .trim()
      .toLowerCase()
      .replace(/^(?:\w+:\/\/|\*?\.|@)|\.?\/?$/g, '');
    return host === domain || host.endsWith(`.${domain}`);
  });
}
