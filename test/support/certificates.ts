import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './temporary.js';

/** A self-signed certificate and its key. For system tests. */
export function newPair({ days = 90, names = 'IP:127.0.0.1', algorithm = 'ec', passphrase = '' } = {}) {
  const folder = temporaryFolder();
  const files = { tlsCert: join(folder, 'cert.pem'), tlsKey: join(folder, 'key.pem') };
  const key = algorithm === 'ec' ? ['ec', '-pkeyopt', 'ec_paramgen_curve:P-256'] : [algorithm];
  const lock = passphrase ? ['-passout', `pass:${passphrase}`] : ['-nodes'];
  const about = ['-subj', '/CN=test', '-addext', `subjectAltName=${names}`, '-days', String(days)];
  const outputs = ['-out', files.tlsCert, '-keyout', files.tlsKey];
  execFileSync('openssl', ['req', '-x509', '-newkey', ...key, ...lock, ...about, ...outputs], { stdio: 'pipe' });
  const ca = readFileSync(files.tlsCert);
  return { files, ca, fingerprint: new X509Certificate(ca).fingerprint256 };
}
