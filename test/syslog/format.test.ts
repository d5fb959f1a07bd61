import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseSyslogAddress } from '../../src/syslog/address.js';
import { alertEvent, type SyslogEvent } from '../../src/syslog/events.js';
import { lineOf } from '../../src/syslog/format.js';

const EVENT: SyslogEvent = {
  event: 'scan.block',
  id: '5407b235-9da1-4e34-b2d2-df5bef0fd06e',
  time: '2026-03-02T09:14:07.120Z',
  severity: 'critical',
  action: 'Block',
  sha256: 'ab'.repeat(32),
};
const PIECES = [
  '\\',
  '=',
  '|',
  '\n',
  '\r',
  '\0',
  '\x85',
  '\u2028',
  '\u202e',
  '"',
  ' act=Allow',
  '😀',
  'é',
  '12 <13>1 ',
];
const hostile = fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string())).map((parts) => parts.join(''));
const keysOf = (line: string) => [...line.replace(/\\./g, '_').matchAll(/[ |](\w+)=/g)].map(([, key]) => key);

it('writes RFC 5424 with CEF', () => {
  const line = lineOf({ ...EVENT, filename: 'a=b\\c|d\n', address: '::1', score: 5 }, 'cef', 2048);
  expect(line.replace(/ \S+ sallyport \d+ /, ' HOST sallyport PID ').replace(/\|\d+\.\d+\.\d+\|/, '|V|')).toBe(
    '<130>1 2026-03-02T09:14:07.120Z HOST sallyport PID scan - CEF:0|Sallyport|Sallyport|V|scan.block|Content blocked|10|' +
      `rt=1772442847120 externalId=${EVENT.id} act=Block fileHash=${EVENT.sha256} fname=a\\=b\\\\c|d\\n ` +
      'c6a2Label=address c6a2=::1 cn1Label=score cn1=5',
  );
});

it('lets no value add a field or a line, or make a message too long', () => {
  fc.assert(
    fc.property(hostile, fc.constantFrom(1, 500), (text, times) => {
      const event = { ...EVENT, filename: text.repeat(times), message: text.repeat(times) };
      const [cef, json] = [lineOf(event, 'cef', 2048), lineOf(event, 'json', 2048)];
      for (const line of [cef, json]) {
        expect(line).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
        expect(line).toContain(EVENT.sha256);
        expect(Buffer.byteLength(line)).toBeLessThanOrEqual(2048);
      }
      expect(keysOf(cef)).toEqual(['rt', 'externalId', 'act', 'fileHash', 'fname', 'msg']);
      expect(JSON.parse(json.slice(json.indexOf('{')))).toMatchObject(text.length * times < 100 ? event : EVENT);
    }),
  );
});

it("leaves out a URL's password and query, and a workflow's data", () => {
  const details = { source: 'https://ann:pw@files.example/a.exe?sig=xyz#f', destination: '/out/a?.exe' };
  const eventOf = (type: string) => alertEvent('account', { type, details, message: 'm' } as any);
  expect(eventOf('allowed_file_listed')).toMatchObject({ ...details, source: 'https://files.example/a.exe' });
  expect(eventOf('workflow').source).toBeUndefined();
});

it('reads an address', () => {
  expect(['TLS://siem.example', 'udp://[::1]:5514/', 'tcp://10.0.0.1'].map(parseSyslogAddress)).toEqual([
    { protocol: 'tls', host: 'siem.example', port: 6514 },
    { protocol: 'udp', host: '::1', port: 5514 },
    { protocol: 'tcp', host: '10.0.0.1', port: 514 },
  ]);
  const bad = ['siem:514', 'http://siem', 'tcp://', 'tcp://a:99999', 'tcp://a:0', 'tcp://u:p@a', 'tcp://a/path'];
  expect(bad.filter(parseSyslogAddress)).toEqual([]);
});
