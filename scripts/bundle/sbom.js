// The bill of materials, as CycloneDX 1.6.
import { randomUUID } from 'node:crypto';

/** The lock file's hash, which is that of the package's archive on the registry. */
function hashesOf(integrity) {
  if (!integrity?.startsWith('sha512-')) return undefined;
  return [{ alg: 'SHA-512', content: Buffer.from(integrity.slice('sha512-'.length), 'base64').toString('hex') }];
}

function entryOf({ type = 'library', name, version, purl, cpe, licence, integrity }) {
  return {
    type,
    'bom-ref': purl,
    name,
    version,
    purl,
    cpe,
    licenses: [{ expression: licence }],
    hashes: hashesOf(integrity),
  };
}

export function sbomOf({ name, version, license, dependencies }, components) {
  const product = { type: 'application', name, version, purl: `pkg:npm/${name}@${version}`, licence: license };
  const indirect = new Set(components.flatMap(({ dependsOn = [] }) => dependsOn));
  const direct = components.filter((component) => component.name in dependencies || !indirect.has(component.purl));
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    serialNumber: `urn:uuid:${randomUUID()}`,
    version: 1,
    metadata: { timestamp: new Date().toISOString(), component: entryOf(product) },
    components: components.map(entryOf),
    dependencies: [{ ...product, dependsOn: direct.map(({ purl }) => purl) }, ...components]
      .filter(({ dependsOn }) => dependsOn)
      .map(({ purl, dependsOn }) => ({ ref: purl, dependsOn })),
  };
}
