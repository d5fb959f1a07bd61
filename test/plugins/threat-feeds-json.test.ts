import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parsePattern } from '../../plugins/threat-feeds/import/stix-pattern.js';
import { eventually } from '../support/client.js';
import { BAD, digest, load, loadBeside, md5, OTHER, scannerWith, sha1, sha256 } from '../support/feeds.js';
import { importFolder } from '../support/import-folder.js';
import { mutationsOf } from '../support/mutations.js';
import { testServer } from '../support/server.js';

const uuid = (number: number) => `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;
const otherHash = digest('sha256', OTHER);

afterEach(() => void vi.useRealTimers());

describe('STIX', () => {
  const HASH = `file:hashes.'SHA-256' = '${sha256}'`;
  const OTHER_FILE = `[file:hashes.'SHA-256' = '${otherHash}']`;
  const LATER = '2025-01-01T00:00:00.000Z';
  const indicator = (more: object = {}) => ({
    type: 'indicator',
    spec_version: '2.1',
    id: `indicator--${uuid(1)}`,
    modified: '2024-01-01T00:00:00.000Z',
    name: 'Family',
    pattern: `[${HASH}]`,
    pattern_type: 'stix',
    valid_from: '2024-01-01T00:00:00Z',
    ...more,
  });
  const bundle = (...objects: object[]) => JSON.stringify({ type: 'bundle', id: `bundle--${uuid(0)}`, objects });
  const matching = (pattern: string) => loadBeside({ 'stix.json': bundle(indicator({ pattern })) });

  test.each([
    ['a bundle', bundle(indicator())],
    ['UTF-16', Buffer.from(`\ufeff${bundle(indicator())}`, 'utf16le')],
    ['a TAXII envelope', JSON.stringify({ more: false, objects: [indicator()] })],
    ['a list', JSON.stringify([indicator()], null, 2)],
    ['JSON Lines', `${JSON.stringify(indicator())}\r\n${JSON.stringify({ type: 'tool', id: `tool--${uuid(2)}` })}\r\n`],
    ['version 2.0', bundle(indicator({ spec_version: undefined, pattern_type: undefined }))],
  ])('reads %s', async (_form, content) => {
    const { scanner, set } = await load({ 'feed.json': content });
    expect(set).toMatchObject({ entries: 1, problems: [] });
    expect((await scanner.file(BAD)).safetyScore).toMatchObject({ threatLevel: 'Malicious', primaryThreat: 'Family' });
  });

  test.each([
    [`[file:hashes.md5 = '${md5.toUpperCase()}']`, BAD],
    [`[file:hashes.MD5 = '${md5}' AND ${HASH} AND file:hashes.SSDEEP = '3:a:b' AND file:size = ${BAD.length}]`, BAD],
    [`[(file:hashes.'SHA-1' = '${sha1}' OR file:name = 'a') AND file:size = ${BAD.length}]`, BAD],
    [`[file:name = 'a' AND file:size = 1 OR ${HASH}]`, BAD],
    [`${OTHER_FILE} OR ([${HASH}])`, BAD],
    ["[domain-name:value IN ('a.example', 'b.example')]", 'b.example'],
    ["[url:value = 'https://a.example/it\\'s] OR [x' OR url:value = 'https://a.example/x']", 'https://a.example/x'],
    ["[ipv4-addr:value ISSUBSET '203.0.113.0/24']", '203.0.113.7'],
    ["[network-traffic:dst_ref.type = 'ipv6-addr' AND network-traffic:dst_ref.value = '2001:db8::1']", '2001:db8::1'],
  ])('%s matches', async (pattern, content) => {
    const { set, verdict } = await matching(pattern);
    expect([await verdict(content), set.problems]).toEqual([content === BAD ? 'Malicious' : 'Suspicious', []]);
  });

  test.each([
    `[${HASH} AND file:name = 'a.exe']`,
    `[${HASH} AND file:size > 1]`,
    `[${HASH} AND file:hashes.'SHA-256' = '${otherHash}']`,
    `[${HASH}] AND ${OTHER_FILE}`,
    `[${HASH}] OR ${OTHER_FILE} FOLLOWEDBY ${OTHER_FILE}`,
    `[${HASH}] REPEATS 5 TIMES WITHIN 60 SECONDS`,
    `[${HASH}] START t'2020-01-01T00:00:00Z' STOP t'2020-01-02T00:00:00Z'`,
    `[${HASH.replace('=', '!=')}]`,
    `[${HASH.replace('=', 'NOT =')}]`,
    `[file:hashes.'SHA3-256' = '${sha256}']`,
    `[x509-certificate:hashes.'SHA-256' = '${sha256}']`,
    `[file:extensions.'windows-pebinary-ext'.sections[*].hashes.MD5 = '${md5}']`,
    "[network-traffic:dst_ref.value = '203.0.113.7' AND network-traffic:dst_port = 443]",
    "[domain-name:value LIKE 'a.example']",
  ])('%s is skipped and counted', async (pattern) => {
    const { set } = await matching(pattern);
    expect([set.entries, Object.values(set.skipped), set.problems]).toEqual([1, [1], []]);
  });

  test.each(['file:size = 1', `file:hashes.MD5 = '${digest('md5', OTHER)}'`])('AND %s must hold too', async (more) => {
    expect(await (await matching(`[${HASH} AND ${more}]`)).verdict(BAD)).toBe('Clean');
  });

  test.each([
    [{ revoked: true }, 'revoked'],
    [{ valid_until: '2024-06-01T00:00:00Z' }, 'expired'],
    [{ indicator_types: ['benign'] }, 'marked as allowed or benign'],
    [{ labels: ['benign'] }, 'marked as allowed or benign'],
    [{ pattern_type: 'yara' }, 'yara pattern'],
    [{ type: 'file', id: `file--${uuid(1)}`, hashes: { MD5: md5 } }, 'STIX object that is no indicator'],
  ])('%j is skipped as %s', async (more, sort) => {
    const { set, verdict } = await loadBeside({ 'stix.json': bundle(indicator(more)) });
    expect([await verdict(BAD), set.skipped]).toEqual(['Clean', { [sort]: 1 }]);
  });

  test.each([
    [{ pattern: `[${HASH}] OR` }, 'ends too soon'],
    [{ pattern: `${'('.repeat(99)}[${HASH}]${')'.repeat(99)}` }, 'nested'],
    [{ pattern: `[${Array(30).fill(`(${HASH} OR ${HASH})`).join(' AND ')}]` }, 'too many'],
    [{ pattern: "[file:hashes.MD5 = 'abc']" }, 'md5'],
    [{ valid_until: 'later' }, 'valid_until'],
  ])('a damaged indicator is reported by its id (%#)', async (more, cause) => {
    const { set } = await loadBeside({ 'stix.json': bundle(indicator(more)) });
    expect(set).toMatchObject({ entries: 1, problems: [{ message: expect.stringMatching(`${uuid(1)}.*${cause}`) }] });
  });

  test.each([bundle(indicator()).slice(0, -9), `// Saved today\n${bundle(indicator())}`])(
    'broken JSON is reported (%#)',
    async (text) => {
      const { set } = await loadBeside({ 'stix.json': text });
      expect(set).toMatchObject({ entries: 1, problems: [{ file: 'content/stix.json' }] });
    },
  );

  test.each([
    [{ pattern: OTHER_FILE }, 'Malicious'],
    [{ revoked: true }, 'Clean'],
  ])('the later version %j counts, in any order and any import', async (more, ofOther) => {
    const [old, changed] = [bundle(indicator()), bundle(indicator({ modified: LATER, ...more }))];
    const together = await loadBeside({ 'a.json': changed, 'b.json': old });
    const apart = await scannerWith(importFolder({ changed, list: 'a.example' }), importFolder({ old }));
    expect(together.set.skipped).toMatchObject({ 'earlier version': 1 });
    for (const { verdict } of [together, apart]) {
      expect([await verdict(BAD), await verdict(OTHER)]).toEqual(['Clean', ofOther]);
    }
  });

  test('an indicator matches only within its period, with no new import', async () => {
    const pattern = `[${HASH} OR domain-name:value = 'a.example' OR url:value = 'http://b.example/x']`;
    const period = { valid_from: '2900-01-01T00:00:00Z', valid_until: '2901-01-01T00:00:00Z' };
    const { verdict } = await load({ 'stix.json': bundle(indicator({ pattern, ...period })) });
    const verdictsAt = (time: string) => {
      vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(time) });
      return Promise.all([BAD, 'a.example', 'http://b.example/x'].map(verdict));
    };
    expect(await verdictsAt('2899-12-31T23:59:59Z')).toEqual(['Clean', 'Clean', 'Clean']);
    expect(await verdictsAt(period.valid_from)).toEqual(['Malicious', 'Suspicious', 'Suspicious']);
    expect(await verdictsAt(period.valid_until)).toEqual(['Clean', 'Clean', 'Clean']);
  });

  test("the server's cache does not outlast a change of period", async () => {
    const { admin } = await testServer();
    await admin.scan(OTHER);
    const soon = new Date(Date.now() + 6000).toISOString();
    await admin.upload('/api/content', bundle(indicator({ valid_from: soon })), { name: 'stix.json' });
    const scan = async () => (await admin.scan(BAD)).body.safetyScore;
    await eventually(async () => (await scan()).threatLevel === 'Malicious');
    expect((await scan()).primaryThreat).toBe('Family');
  });

  test('a damaged pattern gives alternatives or a SyntaxError', () => {
    const sample = `([${HASH} AND (a:b[*].c NOT IN (1, 'x') OR EXISTS a:b)] OR [a:b > 1]) WITHIN 5 SECONDS`;
    fc.assert(
      fc.property(mutationsOf(sample), (bytes) => {
        try {
          expect(parsePattern(bytes.toString()).every((comparisons) => comparisons.length > 0)).toBe(true);
        } catch (error) {
          expect(error).toBeInstanceOf(SyntaxError);
        }
      }),
    );
  });
});

describe('MISP', () => {
  const attribute = (more: object = {}) => ({
    uuid: uuid(1),
    timestamp: '1700000000',
    type: 'sha256',
    value: sha256,
    to_ids: true,
    ...more,
  });
  const Attribute = [attribute()];
  const event = (more: object) => JSON.stringify({ Event: { id: '7', info: 'A campaign', ...more } });

  test.each([
    ['an event', event({ Attribute })],
    ['an event without its wrapper', JSON.stringify({ info: 'A campaign', Attribute })],
    ['an object', event({ Object: [{ name: 'file', Attribute }] })],
    ['a search for events', `{"response": [${event({ Attribute })}]}`],
    ['a search for attributes', JSON.stringify({ response: { Attribute: [attribute({ Event: { info: 'A' } })] } })],
    ['a list of attributes', JSON.stringify(Attribute)],
    ['to_ids as text', event({ Attribute: [attribute({ to_ids: '1', deleted: '0' })] })],
    ['a name and a hash', event({ Attribute: [attribute({ type: 'filename|sha1', value: `a|b.exe|${sha1}` })] })],
    ['a sample', event({ Attribute: [attribute({ type: 'malware-sample', value: `a.exe|${md5}` })] })],
  ])('reads %s', async (_form, content) => {
    const { set, verdict } = await load({ 'event.json': content });
    expect([set.entries, set.problems, set.skipped, await verdict(BAD)]).toEqual([1, [], {}, 'Malicious']);
  });

  test.each([
    [{ Attribute: [attribute({ to_ids: false })] }, 'context (to_ids is off)'],
    [{ Attribute: [attribute({ to_ids: '0', ShadowAttribute: Attribute })] }, 'context (to_ids is off)'],
    [{ Attribute: [attribute({ deleted: true })] }, 'deleted'],
    [{ Object: [{ name: 'file', deleted: true, Attribute }] }, 'deleted'],
    [{ Object: [{ name: 'pe-section', Attribute }] }, 'pe-section'],
    [{ Attribute: [attribute({ type: 'authentihash' })], RelatedEvent: [{ Event: { Attribute } }] }, 'authentihash'],
  ])('skips and counts (%#) %j', async (content, sort) => {
    const { set, verdict } = await loadBeside({ 'event.json': event(content) });
    expect([await verdict(BAD), set.skipped]).toEqual(['Clean', { [sort]: 1 }]);
  });

  test('a later export that turns to_ids off counts', async () => {
    const later = event({ Attribute: [attribute({ timestamp: '1800000000', to_ids: false })] });
    expect(await (await loadBeside({ a: later, b: event({ Attribute }) })).verdict(BAD)).toBe('Clean');
  });

  test("a feed's hashes.csv, which hashes the values of attributes, is no list of files", async () => {
    const { scanner, set } = await load({
      [`${uuid(7)}.json`]: event({ Attribute }),
      'manifest.json': JSON.stringify({ [uuid(7)]: { info: 'A campaign' } }),
      'hashes.csv': `${digest('md5', sha256)},${uuid(7)}\n`,
    });
    expect([set.entries, scanner.reports[0]!.ignoredCount]).toEqual([1, 2]);
  });
});
