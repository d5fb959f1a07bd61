// The desktop files that are XML, known by their root: libraries, searches, settings, installers and Mac locations.
import { decodeText } from '../encoding.js';
import { readAttributes, walkXml } from '../markup/xml-tokens.js';
import { actionsOf, type DesktopAction, type DesktopFile, type DesktopReader } from './desktop-file.js';

interface Element {
  /** In lower case. */
  readonly name: string;
  readonly written: string;
  text: string;
}

export const XML_WORDS =
  'libraryDescription|searchConnectorDescription|persistedQuery|PCSettings|SearchableContent|AppInstaller|deploymentProvider|plist'.split(
    '|',
  );
const ROOT = new RegExp(String.raw`<(?:\w{1,32}:)?(?:${XML_WORDS.join('|')})[\s>]`, 'i');
/** Any other property list has more keys, or other ones. */
const MAX_LOCATION_KEYS = 2;
/** What the pages of Settings and the Control Panel are opened with. */
const SETTINGS_PAGE =
  /^(?:ms-settings:|microsoft\.\w{1,64}$|(?:%windir%|%systemroot%|c:\\windows)\\(?:explorer\.exe shell:::\{[\w-]{36}\}$|system32\\(?:control\.exe|rundll32\.exe shell32\.dll,\w{1,32})(?: [\w ,.@{}/-]{0,200})?$))/i;

function elementsOf(xml: string): Element[] {
  const elements: Element[] = [];
  let current: Element | undefined;
  walkXml(xml, {
    open(name, written): void {
      current = { name: name.toLowerCase(), written, text: '' };
      elements.push(current);
    },
    close(): void {
      current = undefined;
    },
    text(text): void {
      if (current) current.text += text;
    },
  });
  return elements;
}

function readElements(elements: readonly Element[]): DesktopFile | undefined {
  const named = (name: string): Element[] => elements.filter((element) => element.name === name);
  const texts = (name: string): string[] => named(name).map(({ text }) => text.trim());
  const attributes = (name: string, attribute: string): (string | undefined)[] =>
    named(name).map(({ written }) => readAttributes(written).get(attribute));
  const icons = (name: string): DesktopAction[] =>
    actionsOf(
      'load',
      texts(name).filter((it) => !/^https?:/i.test(it)),
    );
  switch (elements[0]?.name) {
    case 'librarydescription':
    case 'searchconnectordescription':
      return { format: 'library-ms', actions: [...actionsOf('load', texts('url')), ...icons('iconreference')] };
    case 'persistedquery':
      return { format: 'search-ms', actions: actionsOf('load', attributes('include', 'path')) };
    case 'pcsettings':
    case 'searchablecontent': {
      const commands = texts('deeplink').filter((command) => !SETTINGS_PAGE.test(command));
      return { format: 'settingcontent-ms', actions: [...actionsOf('run', commands), ...icons('icon')] };
    }
    case 'assembly':
      return { format: 'application', actions: actionsOf('install', attributes('deploymentprovider', 'codebase')) };
    case 'appinstaller': {
      const packages = ['mainpackage', 'mainbundle'].flatMap((name) => attributes(name, 'uri'));
      return { format: 'appinstaller', actions: actionsOf('install', packages) };
    }
    case 'plist': {
      const key = elements.findIndex(({ name, text }) => name === 'key' && text.trim() === 'URL');
      if (key < 0 || named('key').length > MAX_LOCATION_KEYS) return undefined;
      return { format: 'inetloc', actions: actionsOf('open', [elements[key + 1]?.text]) };
    }
    default:
      return undefined;
  }
}

export const readXmlFile: DesktopReader = (text) =>
  /^\s*</.test(text) && ROOT.test(text) ? readElements(elementsOf(text)) : undefined;

/** A binary property list whose root is a dictionary of one key, `URL`. A string is 0x5n in ASCII or 0x6n in UTF-16. */
const BINARY_LOCATION = Buffer.from('bplist00\xd1\x01\x02SURL', 'latin1');

export const isBinaryLocation = (bytes: Buffer): boolean =>
  bytes[0] === BINARY_LOCATION[0] && BINARY_LOCATION.equals(bytes.subarray(0, BINARY_LOCATION.length));

export function readBinaryLocation(bytes: Buffer): DesktopFile {
  const [marker = 0, lengthMarker = 0] = bytes.subarray(BINARY_LOCATION.length);
  let start = BINARY_LOCATION.length + 1;
  let length = marker & 15;
  if (length === 15) {
    const width = 1 << (lengthMarker & 3);
    length = bytes.subarray(start + 1, start + 1 + width).reduce((sum, byte) => sum * 256 + byte, 0);
    start += 1 + width;
  }
  const isWide = marker >> 4 === 6;
  const address = decodeText(bytes.subarray(start, start + (isWide ? 2 : 1) * length), isWide ? 'utf-16be' : 'utf-8');
  return { format: 'inetloc', actions: actionsOf('open', [address]) };
}
