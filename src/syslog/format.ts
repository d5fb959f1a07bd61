// An event as one line of RFC 5424:
//
//   <PRI>1 TIME HOST sallyport PID MSGID - CEF:0|Sallyport|Sallyport|VERSION|EVENT|NAME|SEVERITY|key=value ...
//
// It has no byte order mark, since receivers look for `CEF:` or `{` at the start of the message.
import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { VERSION } from '../base/package.js';
import { clip } from '../engines/excerpt.js';
import type { SyslogEvent } from './events.js';

const LOCAL0 = 16;
const SEVERITIES = {
  info: { syslog: 6, cef: 2 },
  warning: { syslog: 4, cef: 5 },
  error: { syslog: 3, cef: 7 },
  critical: { syslog: 2, cef: 10 },
};
/** A plain word of up to this length is never cut, so that ids and hashes stay whole. */
const WHOLE_WORD_CHARS = 64;
/** CEF's limit for its text fields. */
const MAX_VALUE_CHARS = 1023;

/** The keys of ArcSight's dictionary. No event has two fields with one key. */
const CEF_KEYS: Readonly<Record<string, string>> = {
  id: 'externalId',
  action: 'act',
  threatLevel: 'cat',
  resourceType: 'cat',
  threat: 'reason',
  filename: 'fname',
  sha256: 'fileHash',
  size: 'fsize',
  contentType: 'fileType',
  address: 'src',
  device: 'shost',
  user: 'suser',
  count: 'cnt',
  message: 'msg',
  score: 'cn1',
  accountId: 'cs1',
  scanId: 'cs2',
  resourceId: 'cs2',
  origin: 'cs3',
  resourceName: 'cs3',
  source: 'cs4',
  destination: 'cs5',
  actionIfEnforced: 'cs6',
  profileId: 'flexString1',
};
const CEF_NAMES: Readonly<Record<string, string>> = {
  'scan.block': 'Content blocked',
  'scan.review': 'Content needs review',
  'scan.monitor': 'Content let through by monitor mode',
};

/** What some reader takes for the end of a line, a terminal's command or a change of writing direction. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const CEF_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r' };

const cefValue = (value: string | number): string =>
  String(value)
    .replace(/[\\=]/g, '\\$&')
    .replace(UNPRINTABLE, (char) => CEF_ESCAPES[char] ?? '\ufffd');

const word = (text: string): string => text.replace(/[^\w.-]/g, '_');

function asCef(event: SyslogEvent): string {
  const pairs = Object.entries(event).flatMap(([field, value]) => {
    // `src` is for IPv4.
    const key = field === 'address' && isIPv6(String(value)) ? 'c6a2' : CEF_KEYS[field];
    if (!key || value === undefined) return [];
    const isCustom = /\d$/.test(key);
    return [...(isCustom ? [`${key}Label=${field}`] : []), `${key}=${cefValue(value)}`];
  });
  const id = word(event.event);
  const name = CEF_NAMES[id] ?? id.replace('.', ': ').replaceAll('_', ' ');
  const header = ['CEF:0', 'Sallyport', 'Sallyport', VERSION, id, name, SEVERITIES[event.severity].cef];
  return `${header.join('|')}|rt=${Date.parse(event.time)} ${pairs.join(' ')}`;
}

const asJson = (event: SyslogEvent): string =>
  JSON.stringify(event).replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);

const FORMATS = { cef: asCef, json: asJson };
export type SyslogFormat = keyof typeof FORMATS;

const HOST = word(hostname()).slice(0, 255) || '-';

/** Long values are cut until the line fits. A receiver would cut it anywhere, or take the rest for a further line. */
export function lineOf(event: SyslogEvent, format: SyslogFormat, maxBytes: number): string {
  const priority = LOCAL0 * 8 + SEVERITIES[event.severity].syslog;
  const header = `<${priority}>1 ${event.time} ${HOST} sallyport ${process.pid} ${event.event.split('.')[0]} - `;
  for (let room = MAX_VALUE_CHARS; ; room *= 0.8) {
    const cut = (value: string): string => {
      const isPlain = value.length <= WHOLE_WORD_CHARS && /^[\w.:/+-]*$/.test(value);
      return isPlain ? value : clip(value, Math.ceil(room));
    };
    const fields = Object.entries(event).map(([field, value]) => [
      field,
      typeof value === 'string' ? cut(value) : value,
    ]);
    const line = header + FORMATS[format](Object.fromEntries(fields));
    if (Buffer.byteLength(line) <= maxBytes || room < 1) return line;
  }
}
