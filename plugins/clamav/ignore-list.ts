// Signatures that are switched off by name. An .ign2 line is `name`, or `name:md5` for one wording of the signature.
// An .ign line is `file:line:name`, of which ClamAV uses only the name.
import { hash } from 'node:crypto';

const IGNORE_LINE = /^(?:[^:]+:\d+:([^:]+)|([^:]+)(:[\da-f]{32})?)$/i;

/** Undefined when the line is neither. */
export function parseIgnored(line: string): string | undefined {
  const [, older, name = older, digest = ''] = IGNORE_LINE.exec(line) ?? [];
  return name && name + digest.toLowerCase();
}

export const digestOfLine = (line: string): string => hash('md5', Buffer.from(line, 'latin1'));

/** An ignore list need not repeat a name's suffix in braces: `Name` covers `Name.{suffix}`. */
function withoutSuffix(name: string): string {
  const at = name.endsWith('}') ? name.indexOf('.{') : -1;
  return at < 0 ? name : name.slice(0, at);
}

/** `digests` are those of the lines that have this name. */
export function isIgnored(ignored: ReadonlySet<string>, name: string, digests: readonly string[]): boolean {
  return [name, withoutSuffix(name)].some(
    (it) => ignored.has(it) || (digests.length > 0 && digests.every((digest) => ignored.has(`${it}:${digest}`))),
  );
}
