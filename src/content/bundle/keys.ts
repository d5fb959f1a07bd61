// Ed25519 keys in the PEM forms that openssl uses: PKCS #8 for the private key, SubjectPublicKeyInfo for the public.
import { createPrivateKey, createPublicKey, generateKeyPairSync, hash, type KeyObject } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { conflict, invalid } from '../../base/errors.js';
import { KB } from '../../base/units.js';
import { decodeText } from '../../formats/encoding.js';

const MAX_KEY_FILE_BYTES = 64 * KB;
const PEM_BLOCK = /-----BEGIN ([A-Z0-9 ]{1,40})-----([^-]*)-----END \1-----/g;

export const derOf = (publicKey: KeyObject): Buffer => publicKey.export({ type: 'spki', format: 'der' });
export const pemOf = (publicKey: KeyObject): string => publicKey.export({ type: 'spki', format: 'pem' }) as string;

/** What `openssl pkey -pubin -outform DER | sha256sum` prints. */
export const fingerprintOf = (publicKey: KeyObject): string => hash('sha256', derOf(publicKey));

/** The one PEM block of a file, however mail or an editor has wrapped and indented it. */
function readBlock(path: string): { label: string; der: Buffer } {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw invalid(`${path} does not exist.`);
  const isSmall = !stats.isDirectory() && stats.size <= MAX_KEY_FILE_BYTES;
  const [block, another] = isSmall ? decodeText(readFileSync(path)).matchAll(PEM_BLOCK) : [];
  if (!block) throw invalid(`${path} holds no key in PEM form.`);
  if (another) throw invalid(`${path} holds several keys. Give each its own file.`);
  return { label: block[1] as string, der: Buffer.from(block[2] as string, 'base64') };
}

function asEd25519(path: string, problem: string, parse: () => KeyObject): KeyObject {
  let key: KeyObject;
  try {
    key = parse();
  } catch {
    throw invalid(`${path} ${problem}.`);
  }
  if (key.asymmetricKeyType === 'ed25519') return key;
  throw invalid(`${path} holds a key of the type ${key.asymmetricKeyType}. Bundles are signed with Ed25519.`);
}

export function readPublicKey(path: string): KeyObject {
  const { label, der } = readBlock(path);
  if (label.includes('PRIVATE')) {
    throw invalid(`${path} is a private key, which stays where bundles are made. Trust its public key.`);
  }
  const parse = (): KeyObject => createPublicKey({ key: der, format: 'der', type: 'spki' });
  return asEd25519(path, 'is damaged, or not a public key', parse);
}

export function readPrivateKey(path: string, passphrase: string | undefined): KeyObject {
  const { label, der } = readBlock(path);
  if (label === 'PUBLIC KEY') throw invalid(`${path} is a public key. Signing needs the private one.`);
  const isEncrypted = label === 'ENCRYPTED PRIVATE KEY';
  if (isEncrypted && !passphrase) throw invalid(`${path} is encrypted. Set SALLYPORT_SIGNING_PASSPHRASE.`);
  const parse = (): KeyObject => createPrivateKey({ key: der, format: 'der', type: 'pkcs8', passphrase });
  return asEd25519(path, isEncrypted ? 'does not open with this passphrase' : 'is not a PKCS #8 private key', parse);
}

/** Writes `path` and `path.pub`, and replaces neither. */
export function makeSigningKey(
  path: string,
  passphrase: string | undefined,
): { publicPath: string; fingerprint: string } {
  const publicPath = `${path}.pub`;
  const taken = [path, publicPath].find((candidate) => existsSync(candidate));
  if (taken) throw conflict(`${taken} exists, and a key is never replaced. Name another file.`);
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const protection = passphrase ? { cipher: 'aes-256-cbc', passphrase } : {};
  const privatePem = privateKey.export({ type: 'pkcs8', format: 'pem', ...protection });
  writeFileSync(path, privatePem, { flag: 'wx', mode: 0o600, flush: true });
  writeFileSync(publicPath, pemOf(publicKey), { flag: 'wx', flush: true });
  return { publicPath, fingerprint: fingerprintOf(publicKey) };
}
