import { type Content, createContent, parseElf, parsePe } from 'sallyport/formats';
import { extractStrings, extractWideStrings, unpackUpx } from '#formats';

/** What rules see of a program. */
export interface Program {
  /** Functions under the names that rules use. */
  readonly imports: ReadonlySet<string>;
  /** Tables of strings, one a line. */
  readonly strings: readonly Buffer[];
  /** Whether the program implements a function. A system library names all that it offers. */
  provides(name: string): boolean;
}

const plainWindowsName = (name: string): string => name.replace(/(?<=[a-z\d])[AW]$/, '').replace(/^Zw/, 'Nt');
const plainUnixName = (name: string): string =>
  name.slice(name.startsWith('__') ? 2 : 0, name.endsWith('64') ? -2 : undefined);

function withoutNamespace(member: string): string {
  return member.slice(member.lastIndexOf('.', member.indexOf('::')) + 1);
}

/** Damaged headers leave no imports, but the strings still speak. */
export function readWindowsProgram(content: Content): Program {
  const pe = content.parse(parsePe);
  const native = [
    ...(pe?.imports.flatMap(({ functions }) => functions) ?? []),
    ...(pe?.dotNet?.nativeCalls.map(({ name }) => name) ?? []),
  ].filter((name) => typeof name === 'string');
  const exported = pe?.exports ?? [];
  const unpacked = content.parse(unpackUpx);
  const layers = unpacked ? [content, createContent(unpacked)] : [content];
  return {
    imports: new Set([...native.map(plainWindowsName), ...(pe?.dotNet?.members.map(withoutNamespace) ?? [])]),
    strings: layers.flatMap((layer) => [layer.parse(extractStrings), layer.parse(extractWideStrings)]),
    provides: (name) => exported.includes(name) || exported.includes(`${name}W`) || exported.includes(`${name}A`),
  };
}

export function readUnixProgram(content: Content): Program {
  return {
    imports: new Set(content.parse(parseElf)?.imports.map(plainUnixName)),
    strings: [content.parse(extractStrings)],
    provides: () => false,
  };
}
