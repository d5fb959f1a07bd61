import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RowJoiner, splitFields } from '../../plugins/threat-feeds/import/csv.js';
import { parseTimes } from '../../plugins/threat-feeds/import/time.js';
import { BAD, digest, load, loadBeside, md5, OTHER, sha1, sha256 } from '../support/feeds.js';

const otherHash = digest('sha256', OTHER);

describe("MISP's CSV", () => {
  const header = 'uuid,event_id,category,type,value,comment,to_ids,date,object_name\n';
  const row = (type: string, value: string, toIds: string | number, comment = '', object = '') =>
    `00000000-0000-4000-8000-000000000000,7,"Payload delivery",${type},"${value}","${comment}",${toIds},1700000000,${object}\n`;

  test.each([
    ['as exported', (text: string) => header + text],
    ['without its header', (text: string) => text],
    [
      'from a spreadsheet',
      (text: string) => `\ufeffExport\n\n${header}${text}`.replaceAll(',', ';').replace(';0;', ';FALSE;'),
    ],
  ])('honours to_ids, %s', async (_how, save) => {
    const { set, verdict } = await load({ 'misp.csv': save(row('sha256', otherHash, 0) + row('md5', md5, 1)) });
    expect(set).toMatchObject({ entries: 1, problems: [], skipped: { 'context (to_ids is off)': 1 } });
    expect([await verdict(BAD), await verdict(OTHER)]).toEqual(['Malicious', 'Clean']);
  });

  test('a comment of several lines is one field, and a damaged row costs only itself', async () => {
    const rows = [
      row('md5', md5, 1, `Not to be confused with\r\n,,,sha256,${otherHash},,1\r\n""a"" file`),
      row('url', 'nonsense', 1),
      row('domain', 'a.example', 1).replace('"",', '"open,'),
      row('domain', 'b.example', 1),
      row('sha256', otherHash, 'maybe'),
    ];
    const { set, verdict } = await load({ 'misp.csv': header + rows.join('') });
    expect(set).toMatchObject({ entries: 3, problems: [{ line: 5 }, { line: 8, message: /to_ids is "maybe"/ }] });
    expect([await verdict(BAD), await verdict('b.example'), await verdict(OTHER)]).toEqual([
      'Malicious',
      'Suspicious',
      'Clean',
    ]);
  });

  test('takes both halves of a composite, and no hash of something else', async () => {
    const rows = [
      row('domain|ip', 'a.example|203.0.113.7', 1),
      row('x509-fingerprint-sha1', sha1, 1),
      row('filename|imphash', `a.exe|${md5}`, 1),
      row('sha256', sha256, 1, '', 'pe-section'),
    ];
    const { set, verdict } = await load({ 'misp.csv': header + rows.join('') });
    expect([set.entries, await verdict('203.0.113.7'), await verdict(BAD)]).toEqual([2, 'Suspicious', 'Clean']);
  });
});

describe("Microsoft Defender's indicators", () => {
  const header = 'IndicatorType,IndicatorValue,ExpirationTime,Action,Severity,Title\n';
  const row = (action: string, expiry = '', hash = sha256) => `FileSha256,${hash},${expiry},${action},High,Title\n`;

  test.each([
    ['Allowed', '', 'Clean'],
    ['Audit', '', 'Suspicious'],
    ['Warn', '', 'Suspicious'],
    ['Alert', '', 'Suspicious'],
    ['Block', '', 'Malicious'],
    ['AlertAndBlock', 'Never', 'Malicious'],
    ['BlockAndRemediate', '2999-01-01T00:00:00.0000000Z', 'Malicious'],
    ['Block', '2020-01-01T00:00:00Z', 'Clean'],
    ['Block', '1/2/2020 1:00:00 PM', 'Clean'],
  ])('%s until %j is %s', async (action, expiry, expected) => {
    const json = JSON.stringify({
      value: [{ id: '1', indicatorValue: sha256, indicatorType: 'FileSha256', action, expirationTime: expiry || null }],
    });
    for (const content of [header + row(action, expiry), json]) {
      const { set, verdict } = await loadBeside({ indicators: content });
      expect([await verdict(BAD), set.problems]).toEqual([expected, []]);
      expect(Object.values(set.skipped)).toEqual(expected === 'Clean' ? [1] : []);
    }
  });

  test.each(['1/2/2999', 'soon'])('an expiry of %j is reported, and the entry is kept', async (expiry) => {
    const { set, verdict } = await load({ list: header + row('Block', expiry) });
    expect(set.problems).toEqual([{ file: 'content/list', line: 2, message: expect.stringContaining(expiry) }]);
    expect(await verdict(BAD)).toBe('Malicious');
  });

  test('a block counts over an audit of the same file', async () => {
    const { verdict } = await load({ list: header + row('Audit') + row('Block', '', md5) });
    expect(await verdict(BAD)).toBe('Malicious');
  });

  test("a certificate's thumbprint is no file's hash", async () => {
    const { set } = await loadBeside({ list: `${header}CertificateThumbprint,${sha1},,Block,High,Title\n` });
    expect(set.skipped).toEqual({ certificatethumbprint: 1 });
  });

  test('as an allow-list, it gives only its allowed rows', async () => {
    const allowed = { list: header + row('Block') + row('Allowed', '', otherHash) };
    const { verdict } = await load({ list: `${sha256}\n${otherHash}` }, allowed);
    expect([await verdict(BAD), await verdict(OTHER)]).toEqual(['Malicious', 'Clean']);
  });
});

test.each([
  ['verdict', 'Benign', 'malicious'],
  ['Classification', 'known good', 'trojan'],
  ['status', 'False-Positive', 'offline'],
  ['action', 'no_action', 'prevent'],
  ['label', 'clean', 'CleanUpLoader'],
  ['is_malicious', 'no', 'yes'],
  ['false_positive', 'TRUE', ''],
  ['active', '0', '1'],
  ['revoked', 'true', 'false'],
  ['valid_until', '1600000000', ''],
])('a row with the %s %j is skipped and counted, and one with %j is not', async (column, notBad, bad) => {
  const { set, verdict } = await load({ list: `sha256,${column}\n${otherHash},${notBad}\n${sha256},${bad}\n` });
  expect([await verdict(BAD), await verdict(OTHER), Object.values(set.skipped)]).toEqual(['Malicious', 'Clean', [1]]);
});

test('a row whose action has been pushed out of its column is reported', async () => {
  const { set, verdict } = await loadBeside({ list: `sha256,title,action\n${sha256},Ours, signed,Allowed\n` });
  expect([set.problems.length, await verdict(BAD)]).toEqual([1, 'Clean']);
});

test.each([
  ['2030-01-02T03:04:05.5+01:00', ['2030-01-02T02:04:05.500Z']],
  ['2030/1/2 3:04', ['2030-01-02T03:04Z']],
  ['20300102', ['2030-01-02']],
  ['2.1.2030', ['2030-01-02']],
  ['12/31/2030 12:30 AM', ['2030-12-31T00:30Z']],
  ['1/2/2030', ['2030-02-01', '2030-01-02']],
  ['Jan 2, 2030', ['2030-01-02']],
  ['02-Jan-2030', ['2030-01-02']],
  ['2030-02-30', []],
  ['47000', []],
])('the date %s is %j', (text, times) => {
  expect(parseTimes(text)).toEqual(times.map((time) => Date.parse(time)));
});

describe('rows', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab ,;"\n') });
  const join = (lines: string[], delimiter: string) => {
    const rows: string[] = [];
    const joiner = new RowJoiner(
      () => delimiter,
      (row) => rows.push(row),
    );
    for (const line of lines) joiner.add(line);
    joiner.end();
    return rows;
  };

  test('come back as a CSV writer wrote them', () => {
    const table = fc.array(fc.array(text, { minLength: 2 }), { minLength: 1 });
    fc.assert(
      fc.property(table, fc.constantFrom(',', ';', '\t', '|'), (records, delimiter) => {
        const rows = join(stringify(records, { delimiter, eof: false }).split('\n'), delimiter);
        const trimmed = records.map((fields) => fields.map((field) => field.trim()));
        expect(rows.map((row) => splitFields(row, delimiter))).toEqual(trimmed);
      }),
    );
  });

  test('lose no line, wherever the quotes are', () => {
    fc.assert(fc.property(text, (lines) => void expect(join(lines.split('\n'), ',').join('\n')).toBe(lines)));
  });
});
