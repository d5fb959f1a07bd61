// A `.reg` file: a header line, then `[keys]` with `"name"="text"`, `dword:` or `hex(type):` values.
import { decodeText } from '../encoding.js';
import { actionsOf, type DesktopAction, type DesktopReader, linesOf } from './desktop-file.js';

const HEADER = /^\s*(?:windows\sregistry\seditor\sversion|regedit(4))/i;
const VALUE = /^(?:@|"((?:[^"\\]|\\.){0,512})")\s*=\s*(.*)$/s;
/** Above any real key. It bounds the work for each value. */
const MAX_KEY_CHARS = 1024;

/** These are matched against `key\name` in lower case. A default value has no name. */
const AUTOSTART = [
  /\\currentversion\\(?:policies\\explorer\\)?run(?:once|onceex|services|servicesonce)?\\/,
  /\\winlogon\\(?:shell|userinit|taskman)$|\\policies\\system\\shell$/,
  /\\currentversion\\windows\\(?:load|run|appinit_dlls)$/,
  /\\image file execution options\\[^\\]{1,255}\\debugger$|\\silentprocessexit\\[^\\]{1,255}\\monitorprocess$/,
  /\\environment\\(?:userinitmprlogonscript|cor_profiler_path)$|\\command processor\\autorun$/,
  /\\installed components\\[^\\]{1,255}\\stubpath$/,
  /\\services\\[^\\]{1,255}\\(?:imagepath|parameters\\servicedll)$/,
  /\\(?:exefile|ms-settings|mscfile)\\shell\\(?:open|runas)\\command\\$/,
];
/** What Windows itself has there, which files that repair a setting put back. */
const WINDOWS_DEFAULT =
  /^(?:explorer\.exe|"%1" %\*|"?(?:%systemroot%\\|%windir%\\|\\systemroot\\|c:\\windows\\)?system32\\(?:userinit\.exe,?|svchost\.exe -k [\w -]{1,64}|mmc\.exe "%1" %\*|(?:drivers\\)?[\w-]{1,64}\.(?:sys|dll)))$/i;
/** Only an administrator can put a program there, so the file does not bring its own, unless as an argument. */
const INSTALLED_PROGRAM =
  /^(?!.*\.\.)"?(?:[a-z]:\\program files(?: \(x86\))?|%programfiles(?:\(x86\))?%)\\[^":,%/]{1,260}\.(?:exe|dll|sys)"?(?: {1,4}[-/][\w=:-]{1,64}){0,8}$/i;
const COMMAND = /\\command\\$/;

/** Each setting, and the data that turns the protection off. */
const PROTECTIONS: readonly (readonly [setting: RegExp, off: RegExp])[] = [
  [/\\windows defender\\(?:real-time protection\\)?disable(?:anti|realtime|behavior|onaccess|ioav)\w{0,32}$/, /^1$/],
  [/\\windows defender\\exclusions\\\w{1,32}\\./, /^/],
  [/\\policies\\system\\(?:enablelua|consentpromptbehavioradmin)$|\\(?:enablefirewall|amsienable)$/, /^0$/],
  [/\\security\\(?:vbawarnings|accessvbom)$|\\wdigest\\uselogoncredential$/, /^1$/],
];

const unescaped = (text: string): string => text.replace(/\\(["\\])/g, '$1');

function dataOf(written: string, charset: string): string {
  if (written.startsWith('"')) return unescaped(written.slice(1, written.lastIndexOf('"') || undefined));
  if (/^dword:/i.test(written)) return String(Number.parseInt(written.slice('dword:'.length), 16));
  const [label, type] = /^hex(?:\(([\da-f]{1,8})\))?:/i.exec(written) ?? [''];
  const bytes = Buffer.from(
    written
      .slice(label.length)
      .split(',')
      .map((pair) => Number.parseInt(pair, 16)),
  );
  if (Number(type) === 4 && bytes.length === 4) return String(bytes.readUInt32LE());
  return [1, 2, 7].includes(Number(type)) ? decodeText(bytes, charset).replaceAll('\0', ' ').trim() : '';
}

function actionsOfValue(setting: string, data: string): DesktopAction[] {
  if (PROTECTIONS.some(([name, off]) => name.test(setting) && off.test(data))) return actionsOf('weaken', [setting]);
  const startsByItself = AUTOSTART.some((pattern) => pattern.test(setting));
  if (!startsByItself) return COMMAND.test(setting) ? actionsOf('register', [data]) : [];
  return actionsOf(WINDOWS_DEFAULT.test(data) || INSTALLED_PROGRAM.test(data) ? 'register' : 'autostart', [data]);
}

export const readRegistryFile: DesktopReader = (text) => {
  const header = HEADER.exec(text);
  if (!header) return undefined;
  const charset = header[1] ? 'windows-1252' : 'utf-16le';
  const actions: DesktopAction[] = [];
  let key: string | undefined;
  for (const line of linesOf(text.replace(/,[ \t]{0,8}\\[ \t]{0,8}[\r\n]+/g, ','))) {
    // A minus deletes the key or the value.
    if (line.startsWith('[')) {
      const path = line.slice(1, Math.min(line.lastIndexOf(']'), MAX_KEY_CHARS)).toLowerCase();
      key = path.startsWith('-') ? undefined : path.split('\\').filter(Boolean).join('\\');
    }
    const [, name = '', written] = VALUE.exec(line) ?? [];
    if (key === undefined || written === undefined || written === '-') continue;
    actions.push(...actionsOfValue(`${key}\\${unescaped(name).toLowerCase()}`, dataOf(written, charset)));
  }
  return { format: 'reg', actions };
};
