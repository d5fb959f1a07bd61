// The desktop files that are a few lines: Excel's queries and SYLK sheets, Remote Desktop and ClickOnce references.
import { actionsOf, type DesktopReader, linesOf, unquoted } from './desktop-file.js';

/** `WEB`, a version, the address. Excel does without the first two. */
export const readWebQuery: DesktopReader = (text, extension) => {
  if (extension !== 'iqy' && !/^\s*WEB[ \t]*[\r\n]\s*(?:\d{1,2}[ \t]*[\r\n]|https?:)/i.test(text)) return undefined;
  return { format: 'iqy', actions: actionsOf('query', [linesOf(text).find((line) => !/^(?:WEB|\d+)$/i.test(line))]) };
};

const SERVER = /(?:^|[;=])[ \t]{0,8}(?:server|data source|dbq|host|address|location)[ \t]{0,8}=([^;\r\n]*)/gim;

/** A server may be written `tcp:host\instance,port`; a local file or instance names none. */
function addressOfServer(written: string): string | undefined {
  const server = unquoted(written.trim());
  if (/^(?:https?:|\\\\)/i.test(server)) return server;
  const isFile = /^[a-z]:[\\/]|^[.($]|\.(?:xls[xmb]?|mdb|accdb|csv|txt|cub|dbf|db)$/i.test(server);
  return isFile || server === '' ? undefined : `\\\\${server.replace(/^tcp:/i, '').split(/[,\\/]/, 1)[0]}`;
}

/** ODBC (`.dqy`), OLAP (`.oqy`) and OLE DB (`.rqy`) queries, which hold a connection string. */
export const readDatabaseQuery: DesktopReader = (text) => {
  if (!/^\s*(?:XLODBC[ \t]*[\r\n]|QueryType[ \t]*=[ \t]*OLEDB)/i.test(text)) return undefined;
  const servers = Array.from(text.matchAll(SERVER), ([, server]) => addressOfServer(server as string));
  return { format: 'dqy', actions: actionsOf('query', servers) };
};

const DDE_LINK = /[\w.]\|[ \t]{0,8}'/;
const RUNNING_FORMULA = /\b(?:EXEC|EXECUTE|CALL|REGISTER|INITIATE|FOPEN|FORMULA(?:\.FILL)?)\s{0,8}\(/i;

/** Records of fields, such as `C;X1;Y1;K"value";Eformula`. A semicolon in a field is doubled. */
export const readSylk: DesktopReader = (text, extension) => {
  if (extension !== 'slk' && !/^\s*ID;P/i.test(text)) return undefined;
  const formulas = linesOf(text).flatMap((record) =>
    record
      .replaceAll(';;', '\0')
      .split(';')
      .slice(1)
      .filter((field) => /^e/i.test(field))
      .map((field) => field.slice(1).replaceAll('\0', ';')),
  );
  const commands = formulas.filter((formula) => RUNNING_FORMULA.test(formula) || DDE_LINK.test(formula));
  const addresses = formulas.map((formula) => /\bWEBSERVICE\("([^"]*)/i.exec(formula)?.[1]);
  return { format: 'slk', actions: [...actionsOf('run', commands), ...actionsOf('query', addresses)] };
};

export const RDP_ADDRESS = /full address[ \t]{0,8}:s:/i;
const RDP_SETTING = /^([^:]{1,64}):[sib]:(.*)$/is;

/** Lines of `name:type:value`. */
export const readRemoteDesktop: DesktopReader = (text, extension) => {
  if (!RDP_ADDRESS.test(text)) return undefined;
  const lines = linesOf(text);
  const settings = lines.map((line) => RDP_SETTING.exec(line)).filter((setting) => setting !== null);
  if (extension !== 'rdp' && settings.length * 2 < lines.length) return undefined;
  const values = (name: RegExp): string[] =>
    settings.flatMap(([, key = '', value = '']) => (name.test(key.trim()) && value.trim() ? [value.trim()] : []));
  const shares =
    values(/^(?:drivestoredirect|remoteapplicationprogram|alternate shell)$/i).length > 0 ||
    values(/^(?:redirectdrives|remoteapplicationmode)$/i).some((value) => Number(value) !== 0);
  const hosts = values(/^(?:(?:alternate )?full address|gatewayhostname)$/i).map((host) => `\\\\${host}`);
  return { format: 'rdp', actions: actionsOf(shares ? 'share' : 'connect', hosts) };
};

/** One line: `address#name, Culture=…, PublicKeyToken=…`. */
export const readApplicationReference: DesktopReader = (text, extension) => {
  const isOne = /^\s*(?:https?:|file:|\\\\)[^\r\n#]{1,2048}#[^\r\n]{1,512}PublicKeyToken=/i.test(text);
  if (!isOne && extension !== 'appref-ms') return undefined;
  return { format: 'appref-ms', actions: actionsOf('install', text.split('#', 1)) };
};
