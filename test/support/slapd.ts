import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { Attribute, Change, Client } from 'ldapts';
import { newPair } from './certificates.js';
import { eventually } from './client.js';
import { PASSWORD } from './sign-in.js';
import { atEnd, temporaryFolder, writeFiles } from './temporary.js';

export const SUFFIX = 'dc=example,dc=test';
export const BIND_PASSWORD = 'the password of the service';
const TEXT = 'EQUALITY caseIgnoreMatch SYNTAX 1.3.6.1.4.1.1466.115.121.1.15';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A real OpenLDAP that also knows three attributes of Active Directory, and like it lets an empty password bind. */
export async function startSlapd({ memberOf = false, tls = true } = {}) {
  const { files, ca } = newPair();
  const folder = temporaryFolder();
  const config = [
    ...['core', 'cosine', 'nis', 'inetorgperson'].map((name) => `include /etc/ldap/schema/${name}.schema`),
    `attributetype ( 1.2.840.113556.1.4.221 NAME 'sAMAccountName' ${TEXT} )`,
    `attributetype ( 1.2.840.113556.1.4.656 NAME 'userPrincipalName' ${TEXT} )`,
    `attributetype ( 1.2.840.113556.1.4.8 NAME 'userAccountControl' ${TEXT} )`,
    'modulepath /usr/lib/ldap',
    'moduleload back_mdb',
    ...(memberOf ? ['moduleload memberof'] : []),
    ...(tls ? [`TLSCertificateFile ${files.tlsCert}`, `TLSCertificateKeyFile ${files.tlsKey}`] : []),
    'allow bind_anon_dn',
    'database mdb',
    'dbnosync',
    `directory ${folder}`,
    `suffix ${SUFFIX}`,
    `rootdn cn=service,${SUFFIX}`,
    `rootpw "${BIND_PASSWORD}"`,
    ...(memberOf ? ['overlay memberof'] : []),
  ];
  writeFiles(folder, { 'slapd.conf': `${config.join('\n')}\n` });
  const [plainUrl, url] = [`ldap://127.0.0.1:${await freePort()}`, `ldaps://127.0.0.1:${await freePort()}`];
  const listeners = tls ? `${plainUrl} ${url}` : plainUrl;
  const child = spawn('/usr/sbin/slapd', ['-d', 'none', '-f', join(folder, 'slapd.conf'), '-h', listeners]);
  let output = '';
  child.stderr.on('data', (text) => (output += text));
  const exited = once(child, 'close');
  atEnd(() => child.kill('SIGKILL') && exited);

  const root = new Client({ url: plainUrl });
  await eventually(() => {
    if (child.exitCode !== null) throw new Error(`slapd ended: ${output}`);
    return root.bind(`cn=service,${SUFFIX}`, BIND_PASSWORD).then(
      () => true,
      () => false,
    );
  });
  await root.add(SUFFIX, { objectClass: ['dcObject', 'organization'], o: 'Example' });
  for (const ou of ['People', 'Groups', 'Guests'])
    await root.add(`ou=${ou},${SUFFIX}`, { objectClass: 'organizationalUnit' });

  return {
    child,
    root,
    plainUrl,
    settings: {
      type: 'ldap',
      name: 'Directory',
      url,
      ca: ca.toString(),
      bindDn: `cn=service,${SUFFIX}`,
      bindPassword: BIND_PASSWORD,
      baseDn: `ou=People,${SUFFIX}`,
    },
    async addUser(cn: string, attributes: Record<string, string> = { uid: cn }) {
      const dn = `cn=${cn},ou=People,${SUFFIX}`;
      const objectClass = ['inetOrgPerson', 'extensibleObject'];
      await root.add(dn, { objectClass, sn: 'Test', userPassword: PASSWORD, ...attributes });
      return dn;
    },
    async addGroup(cn: string, member: string[], ou = 'Groups') {
      const dn = `cn=${cn},ou=${ou},${SUFFIX}`;
      await root.add(dn, { objectClass: 'groupOfNames', member });
      return dn;
    },
    set: (dn: string, type: string, values: string[]) =>
      root.modify(dn, new Change({ operation: 'replace', modification: new Attribute({ type, values }) })),
  };
}
