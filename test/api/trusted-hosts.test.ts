import { isTrustedHost } from 'sallyport/plugin';
import { expect, it } from 'vitest';
import { remoteHostOf } from '#formats';
import { docx, externalRelationship } from '../support/office.js';
import { testServer } from '../support/server.js';

const { admin } = await testServer({ engines: ['office', 'archives'] });
const site = { trustedHosts: ['acme.sharepoint.example', '198.51.100.0/24'] };
const isOutside = (target: string) => {
  const host = remoteHostOf(target);
  return host !== undefined && !isTrustedHost(host, site);
};

it.each([
  'Normal.dotm',
  'C:\\Templates\\a.dot',
  'file:///C:/a.dot',
  'file://C:\\a.dot',
  'file:///Users/ada/a.dot',
  '\\\\?\\C:\\a.dot',
  '\\\\FILES\\a.dot',
  'file:///\\\\files.corp\\a.dot',
  '\\\\10.1.2.3\\a.dot',
  'http://intranet:8080/a.dot',
  'http://[fd00::1]:80/a.dot',
  'HTTPS://ACME.sharepoint.example./a.dot',
  '\\\\eu.acme.sharepoint.example@SSL@443\\DavWWWRoot\\a.dot',
  'http://198.51.100.7/a.dot',
])('takes %s for the site’s own', (target) => expect(isOutside(target)).toBe(false));

it.each([
  'https://other.sharepoint.example/a.dot',
  'https://notacme.sharepoint.example/a.dot',
  'https://acme.sharepoint.example.a.example/a.dot',
  'https://acme.sharepoint.example@a.example/a.dot',
  'http://intranet\\@a.example/a.dot',
  'http://10.0.0.1.a.example/a.dot',
  'http://3221225985/a.dot',
  '\\\\0xc0000201\\a.dot',
  'http://a%2eexample/a.dot',
  'http://a。example/a.dot',
  'http://example./a.dot',
  'http:a.example/a.dot',
  'http://[2001:db8::1]/a.dot',
  'http://[::ffff:192.0.2.1]/a.dot',
  'file://a.example/a.dot',
  'file:///%5C%5Ca.example/a.dot',
  '\\\\?\\UNC\\a.example\\a.dot',
  '\\\\a.example@80\\a.dot',
])('takes %s for an outside host', (target) => expect(isOutside(target)).toBe(true));

it('stores hosts as people paste them, and refuses what is no host', async () => {
  const trustedHosts = [
    ' https://ACME.example/ ',
    '*.b.example',
    '\\\\files.example\\',
    'bücher.example',
    '2001:db8::/32',
  ];
  expect((await admin.post('/api/profiles', { name: 'Pasted', trustedHosts })).body.trustedHosts).toEqual([
    'acme.example',
    'b.example',
    'files.example',
    'xn--bcher-kva.example',
    '2001:db8::/32',
  ]);
  for (const entry of ['', '*', 'a.example/sites/hr', 'a.example:8080', 'a.example;b.example', '10.0.0.0/33']) {
    const { status, body } = await admin.post('/api/profiles', { name: 'Bad', trustedHosts: [entry] });
    expect([status, body.message]).toEqual([400, expect.stringContaining('must be a host name')]);
  }
});

it('passes a template on a listed host, and never answers another profile from the cache', async () => {
  const target = 'https://acme.sharepoint.example/sites/hr/Letter.dotx';
  const letter = docx({ 'word/_rels/settings.xml.rels': externalRelationship('attachedTemplate', target) });
  const listing = await admin.withProfile(site);
  const actions: string[] = [];
  for (const client of [admin, listing, admin])
    actions.push((await client.scan(letter, 'a.docx')).body.safetyScore.recommendedAction);
  expect(actions).toEqual(['Review', 'Allow', 'Review']);
});
