// A signed content bundle: three lines of text, then a gzipped tar that has part N under the name `N`.
//
//   sallyport-content-bundle 1
//   {"format":1,...}               the manifest, with the tar's length and SHA-256; it may end in spaces
//   ed25519 KEY SIGNATURE          in base64: the signer's SubjectPublicKeyInfo, and its signature of lines 1 and 2
import { createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import { z } from 'zod';
import { Refusal } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { describeIssues, nameSchema } from '../../base/validation.js';
import { derOf, fingerprintOf } from './keys.js';

export const BUNDLE_FORMAT = 1;
export const MAX_HEADER_BYTES = MB;
export const MAX_BUNDLE_NAMES = 500;
const MAGIC = 'sallyport-content-bundle ';
/** Too near the start to be that of a bundle stored in a zip or gzip file. */
const MANIFEST_OPENING = /^.{0,32}\{"format":\d+,"createdAt":"[^"]{1,40}","payload":/s;

const partSchema = z.object({
  name: nameSchema,
  /** What the file or folder was called. Importers take a hint from it. */
  fileName: z.string().min(1).max(255),
  /** As `import --as` takes it. */
  kind: z.string().optional(),
  /** The kinds that it gave where it was made, and must give again. */
  kinds: z.array(z.string()).optional(),
});
export type BundlePart = z.infer<typeof partSchema>;

const manifestSchema = z.object({
  format: z.literal(BUNDLE_FORMAT),
  createdAt: z.iso.datetime(),
  payload: z.object({ bytes: z.int().min(0), sha256: z.hash('sha256') }),
  parts: z.array(partSchema).max(MAX_BUNDLE_NAMES),
  remove: z.array(nameSchema).max(MAX_BUNDLE_NAMES),
});
export type Manifest = z.infer<typeof manifestSchema>;

export interface Header {
  readonly manifest: Manifest;
  /** The fingerprint of the key that signed it. Whether to trust that key is the caller's question. */
  readonly signer: string;
  readonly length: number;
}

export type BundleFault = 'damaged' | 'unsigned' | 'untrusted' | 'outdated' | 'unsupported' | 'nested' | 'required';

export const bundleRefusal = (fault: BundleFault, message: string): Refusal =>
  new Refusal(422, `bundle_${fault}`, message);

export const cutShort = (name: string): Refusal =>
  bundleRefusal('damaged', `The bundle ${name} is cut short. Copy it again.`);

export const altered = (name: string, how: string): Refusal =>
  bundleRefusal('damaged', `The bundle ${name} was altered or damaged after it was signed: ${how}.`);

/** Either of two marks will do, so that a bundle with a damaged first line is refused and not passed over. */
export function isBundle(opening: Buffer): boolean {
  const head = opening.toString('latin1', 0, 128);
  return (head.startsWith(MAGIC) && /^\d/.test(head.slice(MAGIC.length))) || MANIFEST_OPENING.test(head);
}

/** Padded to `length`, since its room is set aside before the payload's size is known. */
export function writeHeader(manifest: Manifest, privateKey: KeyObject, length = 0): Buffer {
  const { format, createdAt, payload, parts, remove } = manifest;
  const signedWith = (padding: number): Buffer => {
    const text = JSON.stringify({ format, createdAt, payload, parts, remove }) + ' '.repeat(padding);
    const signed = Buffer.from(`${MAGIC}${format}\n${text}\n`);
    const fields = [derOf(createPublicKey(privateKey)), sign(null, signed, privateKey)];
    return Buffer.concat([signed, Buffer.from(`ed25519 ${fields.map((it) => it.toString('base64')).join(' ')}\n`)]);
  };
  return signedWith(Math.max(0, length - signedWith(0).length));
}

/** The key whose signature of `signed` this is, if any. */
function signerOf(signed: Buffer, keyText: string, signatureText: string): KeyObject | undefined {
  const signature = Buffer.from(signatureText, 'base64');
  try {
    const key = createPublicKey({ key: Buffer.from(keyText, 'base64'), format: 'der', type: 'spki' });
    // Decoders forgive some changes, and no byte of a bundle may change unnoticed.
    const isExact = derOf(key).toString('base64') === keyText && signature.toString('base64') === signatureText;
    return isExact && key.asymmetricKeyType === 'ed25519' && verify(null, signed, key, signature) ? key : undefined;
  } catch {
    return undefined;
  }
}

function parseManifest(name: string, text: string): Manifest {
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch (error) {
    const problem = error instanceof z.ZodError ? describeIssues(error) : 'it is not JSON';
    throw bundleRefusal('damaged', `The manifest of the bundle ${name} is not valid: ${problem}.`);
  }
}

/** `opening` is the file's first `MAX_HEADER_BYTES`. The manifest is parsed only once its signature holds. */
export function readHeader(name: string, opening: Buffer): Header {
  const [first = '', second = '', third = '', rest] = opening.toString('latin1').split('\n', 4);
  const format = first.startsWith(MAGIC) ? /^\d{1,9}$/.exec(first.slice(MAGIC.length))?.[0] : undefined;
  if (Number(format) > BUNDLE_FORMAT) {
    const advice = 'which needs a newer release of Sallyport. Upgrade to import it';
    throw bundleRefusal('unsupported', `The bundle ${name} is in format ${format}, ${advice}.`);
  }
  if (first.endsWith('\r')) throw altered(name, 'its line endings were converted. Copy it as a binary file');
  if (Number(format) !== BUNDLE_FORMAT) throw altered(name, 'its first line is wrong');
  const [algorithm = '', keyText = '', signatureText = '', surplus] = third.split(' ', 4);
  const isLineWhole = rest !== undefined;
  if (!isLineWhole && opening.length < MAX_HEADER_BYTES && 'ed25519'.startsWith(algorithm)) throw cutShort(name);
  if (algorithm !== 'ed25519') throw bundleRefusal('unsigned', `The bundle ${name} has no signature.`);
  const signed = opening.subarray(0, first.length + second.length + 2);
  const key = isLineWhole && surplus === undefined ? signerOf(signed, keyText, signatureText) : undefined;
  if (!key) throw altered(name, 'its signature does not match');
  const manifest = parseManifest(name, signed.toString('utf8', first.length + 1));
  return { manifest, signer: fingerprintOf(key), length: signed.length + third.length + 1 };
}
