import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { createContent } from 'sallyport/formats';
import { describe, expect, test } from 'vitest';
import { ListReader } from '../../plugins/threat-feeds/import/list-reader.js';
import { findIndicators } from '../../plugins/threat-feeds/network/indicator-search.js';
import { Feeds, shareFeed } from '../../plugins/threat-feeds/store/feed.js';
import { Lookup } from '../../plugins/threat-feeds/store/lookup.js';
import { zip } from '../support/archives.js';
import { BAD, digest, load, loadBeside, md5, OTHER, scannerWith, sha1, sha256 } from '../support/feeds.js';
import { importFolder } from '../support/import-folder.js';
import { mutationsOf } from '../support/mutations.js';

const BAZAAR = `################
# MalwareBazaar full data dump (CSV)
#
# "first_seen_utc","sha256_hash","md5_hash","sha1_hash","reporter","file_name","signature","imphash"
"2024-01-01 10:00:00", "${sha256}", "${md5}", "${sha1}", "someone", "a, b.exe", "Family", "${digest('md5', OTHER)}"
# Number of entries: 1`;

describe('hash lists', () => {
  test.each<[string, string | Buffer, string?]>([
    ['MD5', `${md5}\n`],
    ['SHA-1', sha1],
    ['a mark, CRLF, comments and capitals', `\ufeff# note\r\n\r\n  ${sha256.toUpperCase()}  \r\n// end\r\n`],
    ['UTF-16', Buffer.from(`\ufeff${sha256}\r\n`, 'utf16le')],
    ['a title', `Bad files, March\nsha256\n${sha256}\n`],
    ['hash;comment', `${sha256};Family\n`, 'Family'],
    ['a comment with spaces', `${md5} ; seen in March, twice\n`],
    ['sha256sum', `${sha256} *Family\n`, 'Family'],
    ['BSD', `SHA256 (Family) = ${sha256}\n`, 'Family'],
    ['ClamAV', `${md5}:${BAD.length}:Win.Test-1:73\n`, 'Win.Test-1'],
    ['ClamAV with any size', `${sha256}:*:Win.Test-1:73\n`, 'Win.Test-1'],
    ['a name first', `setup.exe ${sha256}\n`],
    ['a label', `SHA256: ${sha256}\n`],
    ['a bullet and an invisible character', `- \u200b${sha256}\n`],
    ['padding', `${sha256}\0\n`],
    ['single quotes', `'${sha256}',\n`],
    ['Get-FileHash', `Algorithm  Hash  Path\r\n---------  ----  ----\r\nSHA256     ${sha256}  C:\\a b.exe\r\n`],
    ["MISP's name and hash", `type,value\nfilename|sha256,a.exe|${sha256}\n`],
    ['MalwareBazaar', BAZAAR, 'Family'],
    ['MalwareBazaar with semicolons', BAZAAR.replace(/", ?"/g, '";"'), 'Family'],
    ['MalwareBazaar without its header', BAZAAR.split('\n')[4]!],
    ['a header, with the hash last', `Export\n\nName, Seen, MD5\nFamily, today, ${md5}\n,,\n`, 'Family'],
    ['tabs and an empty first cell', `note\tsha1\n\t${sha1}\n`],
    ['a comment that looks like a header', `# name, hash\n${sha256}\n`],
  ])('reads %s', async (_name, list, threat = 'known-bad-hash') => {
    const { scanner, set, verdict } = await load({ list });
    expect(set).toMatchObject({ kind: 'threat-feed', entries: 1, problems: [] });
    expect((await scanner.file(BAD)).safetyScore).toMatchObject({ threatLevel: 'Malicious', primaryThreat: threat });
    expect(await verdict(OTHER)).toBe('Clean');
  });

  test('finds each of many hashes, across read buffers', async () => {
    const lines = Array.from({ length: 30_000 }, (_, number) => `${digest('sha256', `file ${number}`)};N${number}`);
    const { scanner, set, verdict } = await load({ list: lines.join('\r\n') });
    expect(set.entries).toBe(30_000);
    for (let number = 0; number < 30_000; number += 299) {
      expect((await scanner.file(`file ${number}`)).safetyScore.primaryThreat).toBe(`N${number}`);
    }
    expect(await verdict('file 30000')).toBe('Clean');
  });

  test('a size that differs, and the hash of the empty file, match nothing', async () => {
    const { set, verdict } = await load({ 'a.txt': `${md5}:1:Test\n${digest('md5', '')}:0:Empty\n` });
    expect(set.skipped).toEqual({ 'empty-file hash': 1 });
    expect([await verdict(BAD), await verdict('')]).toEqual(['Clean', 'Clean']);
  });

  test('a damaged line is reported by its number', async () => {
    const { set } = await load({ list: `${sha256.slice(1)}\n${md5}\nwhat?\n${sha1}\n` });
    expect(set).toMatchObject({ entries: 2, problems: [{ line: 1 }, { file: 'content/list', line: 3 }] });
  });

  test.each([',', ' ', '", "'])('reads every hash of a line joined by %j', async (separator) => {
    const { set, verdict } = await load({ list: [sha256, digest('sha256', OTHER)].join(separator) });
    expect([set.entries, await verdict(BAD), await verdict(OTHER)]).toEqual([2, 'Malicious', 'Malicious']);
  });

  test('reports a line that is too long, and a range that is not in CIDR form', async () => {
    const { set } = await load({ list: `${md5}\n${`${sha256},`.repeat(300)}\n203.0.113.1 - 203.0.113.9\n` });
    expect(set.problems).toMatchObject([{ line: 2 }, { line: 3 }]);
  });

  test('takes no reference or file name from a table of mixed indicators', async () => {
    const { set, verdict } = await load({
      list: 'type,value\ndomain,bad.example\nlink,https://news.example/a\nfilename,run.sh\n',
    });
    expect(set).toMatchObject({ entries: 1, skipped: { link: 1, filename: 1 } });
    expect(await verdict('See https://news.example/a and http://run.sh/')).toBe('Clean');
  });

  test.each([
    ['203.0.113.0\t203.0.113.255\t24\t5\tNAME', 'http://203.0.113.77/'],
    ['203.0.113.1, 203.0.113.2, 203.0.113.77', 'http://203.0.113.77/'],
    ['domain,bad.example', 'http://bad.example/'],
  ])('reads all of %j', async (list, mention) => {
    expect(await (await load({ list })).verdict(mention)).toBe('Suspicious');
  });

  test('leaves other files alone', async () => {
    const others = {
      'vocab.txt': '[PAD]\nthe\n##ing\n.\n...\na.m\n1.5\n',
      'notes.txt': 'Our rules.\nSee the site:\nhttps://example.org/\n',
      'files.txt': 'index.js\nsetup.exe\n',
      'model.txt': 'tree\nversion=v4\nthreshold=1.5 2.5\n',
      advisory: `{\n"id": "X",\n"fixed":\n"${sha1}"\n}`,
      SHA256SUMS: `${sha256}  model.txt\n`,
      'model.txt.sha256': `${sha256}\n`,
    };
    const { scanner } = await load({ ...others, list: digest('md5', OTHER) });
    expect(scanner.reports[0]!.ignoredCount).toBe(Object.keys(others).length);
  });
});

describe('what travels with a rule set', () => {
  const rules = 'rule Stripes { strings: $a = "zebra" condition: $a }\n';

  test.each([
    ['index.csv', `rule,author,sha256\nOther,someone,${sha256}\n`],
    ['samples.csv', `sha256,yara_rule\n${sha256},Other\n`],
    ['all-rules.csv', `Stripes;Finds zebras;https://news.example/a;2024-01-01;70;someone;FILE;${md5}\n`],
    ['list.csv', `name,hash\nStripes,${sha256}\n`],
    ['INDEX', `${sha256}\n`],
    ['release-1.0_checksums.txt', `${sha256}  tool-linux\n`],
    ['files.txt', `${sha256}  ./yara/gone.yar\n`],
    ['files.txt', `SHA256 (README.md) = ${sha256}\n`],
    ['digests.txt', `${digest('sha256', rules)}\n`],
    ['rules.tar.gz.sha256', `${sha256}\n`],
    ['falsepositive-hashes.txt', `${sha256};A harmless tool\n`],
  ])('%s is no feed: %j', async (name, content) => {
    const { scanner, set } = await loadBeside({ 'yara/a.yar': rules, 'README.md': 'Rules', [name]: content });
    expect(set.entries).toBe(1);
    expect(scanner.reports[0]!.ignored).toContain(`content/${name}`);
  });

  test.each([
    ['hashes.txt', `${sha256};Stripes\n`],
    ['samples.csv', `family,sha256\nStripes,${sha256}\n`],
    ['ioc-index.txt', `${sha256}  setup.exe\n`],
    ['malware.zip', zip({ 'malware.md5': md5 })],
  ])('%s is one', async (name, content) => {
    expect(await (await load({ 'yara/a.yar': rules, [name]: content })).verdict(BAD)).toBe('Malicious');
  });

  test('an index is a feed when the operator says so', async () => {
    const path = importFolder({ 'index.csv': `rule,sha256\nStripes,${sha256}\n` });
    await expect(scannerWith(path)).rejects.toThrow(/nothing of a known kind/);
    expect(await (await scannerWith({ path, kind: 'threat-feed' })).verdict(BAD)).toBe('Malicious');
  });
});

test('a feed that release 0.1.0 stored is read whole', () => {
  const stored = {
    'domain.index': 'GQAAAOtxck0=',
    'network.index': 'HwAAAC1YGYk=',
    'sha256.index': 'AAAAAB0lsN0=',
    'url-host.index': 'EwAAALDma88=',
    'url.index': 'DAAAAM7XwGc=',
    'entries.bin':
      'IAAGAP///////4fzlxMe74ac1dcKyD4jxXUnEDb897XF7seKlHjThn2jRmFtaWx5EAAAAP///////2JhZC5leGFtcGxlL2tpdC8AAAsAAAD///////9iYWQuZXhhbXBsZQAAAAwAAAD///////9ldmlsLmV4YW1wbGUAAAUAAAD////////LAHEAGAA=',
  };
  const directory = importFolder({
    ...Object.fromEntries(Object.entries(stored).map(([name, bytes]) => [name, Buffer.from(bytes, 'base64')])),
    'feed.json': '{"format":1,"tables":["sha256","url","url-host","domain","network"],"prefixes":{"4":[24],"16":[]}}',
  });
  const lookup = new Lookup(new Feeds([shareFeed({ name: 'old', kind: 'threat-feed', directory })]), 0, () => {});
  expect(lookup.find('sha256', Buffer.from(sha256, 'hex'), createContent(BAD))?.label).toBe('Family');
  const sightings = findIndicators(
    lookup,
    Buffer.from('https://bad.example/kit/a evil.example 203.0.113.7'),
    () => false,
  );
  expect(sightings.map(({ kind }) => kind)).toEqual(['url', 'domain', 'address']);
});

describe('allow-lists', () => {
  const archive = zip({ 'inner.txt': BAD });

  test('win over a feed, and vouch for what an archive holds', async () => {
    const allowed = { list: createHash('sha256').update(archive).digest('hex') };
    const { verdict } = await load({ list: sha256 }, allowed);
    expect([await verdict(archive), await verdict(zip({ 'other.txt': BAD }))]).toEqual(['Clean', 'Malicious']);
  });

  test('a .fp file is one by itself', async () => {
    expect(await (await load({ list: sha256, 'local.fp': `${md5}:${BAD.length}:ok` })).verdict(BAD)).toBe('Clean');
  });

  test('a list named like one is not silently taken for a feed', async () => {
    await expect(load({ 'allowlist.txt': sha256 })).rejects.toThrow(/--as allow-list/);
  });
});

describe('URLs, domains and addresses', async () => {
  const lists = {
    hosts: '127.0.0.1 localhost\n::1 localhost\n0.0.0.0 evil.example second.example # ads\n',
    'urlhaus.csv': `# id,dateadded,url,url_status,threat,urlhaus_link
"1","2024-01-01","http://files.example/a%20b/x.exe","online","malware_download","https://haus.example/url/1/"
"2","2024-01-01","http://198.51.100.7:8080/bin.sh","online","malware_download","https://haus.example/url/2/"`,
    mixed: 'hxxps://bad[.]example/kit/\n||ads.example^\nq.example/get?id=1,2&x=3\nbücher.example\n192.0.2[.]1:443',
    links:
      'https://share.example/#!abc\nhttps://share.example/file/7#k%C3%A9y\nhttp://get.example/a.exe#x\nhttps://app.example/#/',
    ranges: '; a drop list\n203.0.113.64/26 ; SBL1\n10.0.0.0/8\n127.0.0.0/8\n2001:db8:bad::/48\n',
  };
  const { scanner, set } = await load(lists);
  const rulesIn = async (content: Buffer | string) => (await scanner.file(content)).findings.map(({ rule }) => rule);

  test('are imported', () => {
    expect(set).toMatchObject({ entries: 15, problems: [], skipped: { 'reserved network': 2 } });
  });

  test.each([
    ['Visit EVIL.example.', 'domain'],
    ['mail bob@cdn.second.example', 'domain'],
    ['?next=https%3A%2F%2Fads.example', 'domain'],
    ['"one\\nevil.example"', 'domain'],
    ['xn--bcher-kva.example', 'domain'],
    ['[x](https://files.example/a%20b/x.exe), and more', 'url'],
    ['"http:\\/\\/files.example:80\\/a%20b\\/x.exe?v=2#top"', 'url'],
    ['curl 198.51.100.7:8080/bin.sh|sh', 'url'],
    ['https://bad.example/kit/a/b.php', 'url'],
    ['<a href="//q.example/get?id=1,2&amp;x=3">', 'url'],
    ['(https://share.example/#!abc).', 'url'],
    ['https://share.example#%21abc', 'url'],
    ['https://share.example/?from=mail#!abc', 'url'],
    ['https://share.example/file/7#k%c3%a9y', 'url'],
    ['http://get.example/a.exe', 'url'],
    ['https://app.example/', 'url'],
    ['to 192.0.2.1.', 'address'],
    ['203.0.113.127:22', 'address'],
    ['http://[2001:DB8:bad::7]/', 'address'],
  ])('finds %s in text and in binary content', async (text, kind) => {
    const inBinary = (data: Buffer) => Buffer.concat([Buffer.alloc(99, 1), data, Buffer.alloc(99, 1)]);
    const wide = Buffer.from(text, 'utf16le');
    for (const content of [text, wide, inBinary(Buffer.from(text)), inBinary(wide)]) {
      expect(await rulesIn(content)).toEqual([`listed-${kind}`]);
    }
  });

  test.each([
    'notevil.example evil.example.org evil-example localhost',
    'https://files.example/ https://files.example/a%20b/x.exe.txt https://haus.example/url/1/',
    'https://bad.example/kitchen http://198.51.100.7/bin.sh q.example/get?id=2',
    'https://share.example/ share.example/#!abcd share.example/#!other share.example/help#!abc share.example/file/7',
    '192.0.2.10 1.192.0.2.1 203.0.113.128 Version=192.0.2.1 10.1.2.3 127.0.0.1 2001:db8:bae::7',
  ])('ignores %s', async (text) => {
    expect(await rulesIn(text)).toEqual([]);
  });

  test('a mention is for review, and is placed in the text', async () => {
    const { findings, safetyScore } = await scanner.payload('日本 evil.example and https://bad.example/kit/');
    expect(safetyScore.threatLevel).toBe('Suspicious');
    expect(findings.find(({ rule }) => rule === 'listed-domain')).toMatchObject({ start: 3, end: 15 });
  });

  test('damaged content is searched to its end', async () => {
    const sample = 'a.b http://files.example/a%2 [2001:db8::1] 1.2.3.4 e\0.\0x\0 \\n.%2e';
    await fc.assert(
      fc.asyncProperty(mutationsOf(sample), async (bytes) => {
        const content = Buffer.concat([Buffer.alloc(64, 1), bytes, Buffer.from('\x01\x01evil.example')]);
        expect(await rulesIn(content)).toContain('listed-domain');
      }),
    );
  });

  test('damaged lists never break the reader', () => {
    fc.assert(
      fc.property(mutationsOf(BAZAAR, ...Object.values(lists)), (bytes) => {
        const reader = new ListReader();
        for (const line of bytes.toString().split('\n')) expect(() => reader.read(line)).not.toThrow();
      }),
    );
  });
});
