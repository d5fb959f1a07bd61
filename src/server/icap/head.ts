// The head of an ICAP or HTTP message. Its text has one character a byte.

export interface Head {
  readonly startLine: string;
  /** Every value of a field, whose name is in lower case. */
  all(name: string): readonly string[];
  /** The entries of a field that is a list, in lower case. */
  list(name: string): string[];
}

export function parseHead(bytes: Buffer = Buffer.alloc(0)): Head {
  const [startLine = '', ...lines] = bytes
    .toString('latin1')
    .replace(/\r?\n[ \t]/g, ' ')
    .split('\n');
  const fields = new Map<string, string[]>();
  for (const line of lines) {
    const colon = line.indexOf(':');
    if (colon < 0) continue;
    const name = line.slice(0, colon).trim().toLowerCase();
    if (!fields.has(name)) fields.set(name, []);
    fields.get(name)?.push(line.slice(colon + 1).trim());
  }
  const all = (name: string): string[] => fields.get(name) ?? [];
  const list = (name: string): string[] =>
    all(name).flatMap((value) => value.split(',').flatMap((entry) => entry.trim().toLowerCase() || []));
  return { startLine: startLine.trim(), all, list };
}
