import { decodeXML } from 'entities/decode';

export interface XmlVisitor {
  /** `name` has no prefix. `attributes` is the rest of the tag as written. */
  open?(name: string, attributes: string): void;
  close?(name: string): void;
  text?(text: string): void;
  /** Asked after each end tag, with where it ends. */
  hasSeenEnough?(offset: number): boolean;
}

const TAG_NAME = /[^\s/>]*/y;
const ATTRIBUTE = /([^\s=/]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?/g;

/** Where the tag that has its attributes at `start` ends. A quoted value may hold `>`. */
function endOfTag(markup: string, start: number): number {
  let afterEquals = false;
  for (let at = start; at < markup.length; at++) {
    const code = markup.charCodeAt(at);
    if (code === 0x3e) return at;
    if (afterEquals && (code === 0x22 || code === 0x27)) at = markup.indexOf(markup[at] as string, at + 1);
    if (at < 0) break;
    if (code > 0x20) afterEquals = code === 0x3d;
  }
  return markup.length;
}

/** The attributes of a tag, with their names as they are written. */
export function listAttributes(written: string): { name: string; value: string }[] {
  return Array.from(written.matchAll(ATTRIBUTE), ([, name = '', double, single, bare]) => ({
    name,
    value: decodeXML(double ?? single ?? bare ?? ''),
  }));
}

/** The attributes of a tag by their names, in lower case and without prefixes. The first of a name counts. */
export function readAttributes(written: string): Map<string, string> {
  const attributes = new Map<string, string>();
  for (const { name, value } of listAttributes(written)) {
    const local = name.slice(name.indexOf(':') + 1).toLowerCase();
    if (!attributes.has(local) && !name.startsWith('xmlns:')) attributes.set(local, value);
  }
  return attributes;
}

/** One forgiving pass over XML. No tree is built, and no declared entity is expanded. */
export function walkXml(xml: string, visitor: XmlVisitor): void {
  const find = (mark: string, from: number): number => {
    const found = xml.indexOf(mark, from);
    return found < 0 ? xml.length : found;
  };
  for (let at = 0; at < xml.length; ) {
    const start = find('<', at);
    if (start > at) visitor.text?.(decodeXML(xml.slice(at, start)));
    const second = xml[start + 1];
    if (second === undefined) return;
    if (second === '!' && xml.startsWith('<![CDATA[', start)) {
      at = find(']]>', start) + 3;
      visitor.text?.(xml.slice(start + '<![CDATA['.length, at - 3));
    } else if (second === '!' || second === '?') {
      const close = second === '?' ? '?>' : xml.startsWith('<!--', start) ? '-->' : '>';
      at = find(close, start + 2) + close.length;
    } else {
      TAG_NAME.lastIndex = start + (second === '/' ? 2 : 1);
      const qualified = TAG_NAME.exec(xml)?.[0] ?? '';
      const name = qualified.slice(qualified.indexOf(':') + 1);
      const nameEnd = TAG_NAME.lastIndex;
      const end = endOfTag(xml, nameEnd);
      if (second !== '/') visitor.open?.(name, xml.slice(nameEnd, end));
      if (second === '/' || xml[end - 1] === '/') visitor.close?.(name);
      if (second === '/' && visitor.hasSeenEnough?.(end)) return;
      at = end + 1;
    }
  }
}
