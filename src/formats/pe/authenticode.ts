// The certificate table lies outside the image: entries of length | revision | type | a PKCS #7 SignedData. Its content
// is a digest of the file; its one signer may carry a countersignature (a timestamp) and further, nested signatures.
import { createHash } from 'node:crypto';
import { DerError, DerValue } from './der.js';
import { DIRECTORY } from './headers.js';
import type { PeImage } from './image.js';

const MAX_SIGNATURES = 16;
const ENTRY_HEADER_BYTES = 8;
const SIGNED_DATA_ENTRY = 2;
const SEQUENCE = 0x30;
const FIELD_0 = 0xa0;
const FIELD_1 = 0xa1;

/** Object identifiers, as their DER content in hex. */
const OID = {
  programInfo: '2b06010401823702010c',
  nestedSignature: '2b060104018237020401',
  countersignature: '2a864886f70d010906',
  rfc3161Timestamp: '2b060104018237030301',
  signingTime: '2a864886f70d010905',
};

const DIGESTS: ReadonlyMap<string, string> = new Map([
  ['2a864886f70d0205', 'md5'],
  ['2b0e03021a', 'sha1'],
  ['608648016503040201', 'sha256'],
  ['608648016503040202', 'sha384'],
  ['608648016503040203', 'sha512'],
]);

/** What a signature says of itself. Nothing here checks who made it. */
export interface PeSignature {
  /** The certificates that travel with it, in their order. */
  readonly certificates: readonly { readonly selfIssued: boolean }[];
  readonly hasProgramName: boolean;
  /** When it was countersigned, in Unix seconds. */
  readonly timestamp: number | undefined;
}

export interface Authenticode {
  readonly signatures: readonly PeSignature[];
  /** Whether a signature in the table could not be decoded. */
  readonly malformed: boolean;
  /** Whether the file still has the digest that the first signature states. */
  readonly digestMatches: boolean;
  /** The size of the certificate table. */
  readonly size: number;
}

function attributeValues(attributes: DerValue | undefined, oid: string): DerValue[] {
  const matching = (attributes?.children() ?? []).filter((attribute) => attribute.at(0).hex === oid);
  return matching.flatMap((attribute) => attribute.at(1).children());
}

function timestampOf(signer: DerValue): number | undefined {
  const unsigned = signer.childTagged(FIELD_1);
  const [token] = attributeValues(unsigned, OID.rfc3161Timestamp);
  if (token) return new DerValue(token.at(1, 0, 2, 1, 0).content).at(4).seconds;
  const [countersigner] = attributeValues(unsigned, OID.countersignature);
  return attributeValues(countersigner?.childTagged(FIELD_0), OID.signingTime)[0]?.seconds;
}

function isSelfIssued(certificate: DerValue): boolean {
  // The sequences among its fields are: algorithm, issuer, validity, subject, key.
  const fields = certificate.at(0).children();
  const [, issuer, , subject] = fields.filter((field) => field.tag === SEQUENCE);
  return issuer !== undefined && subject !== undefined && issuer.content.equals(subject.content);
}

function collectSignatures(contentInfo: DerValue, signatures: PeSignature[]): void {
  if (signatures.length === MAX_SIGNATURES) throw new DerError('There are too many signatures');
  const signedData = contentInfo.at(1, 0);
  const signer = signedData.at(signedData.children().length - 1, 0);
  const certificates = signedData.childTagged(FIELD_0)?.children() ?? [];
  const [programInfo] = attributeValues(signer.childTagged(FIELD_0), OID.programInfo);
  signatures.push({
    certificates: certificates.filter(({ tag }) => tag === SEQUENCE).map((one) => ({ selfIssued: isSelfIssued(one) })),
    hasProgramName: programInfo?.childTagged(FIELD_0) !== undefined,
    timestamp: timestampOf(signer),
  });
  for (const nested of attributeValues(signer.childTagged(FIELD_1), OID.nestedSignature)) {
    collectSignatures(nested, signatures);
  }
}

/** The digest covers the file but for the checksum, the table and the directory entry that points to it. */
function matchesDigest({ bytes, headers }: PeImage, contentInfo: DerValue, tableStart: number, end: number): boolean {
  const digestInfo = contentInfo.at(1, 0, 2, 1, 0, 1);
  const algorithm = DIGESTS.get(digestInfo.at(0, 0).hex);
  if (!algorithm) return false;
  const checksum = headers.optionalHeaderOffset + 64;
  const entry = headers.directoriesOffset + DIRECTORY.certificates * 8;
  return createHash(algorithm)
    .update(bytes.subarray(0, checksum))
    .update(bytes.subarray(checksum + 4, entry))
    .update(bytes.subarray(entry + 8, tableStart))
    .update(bytes.subarray(end))
    .digest()
    .equals(digestInfo.at(1).content);
}

/** Undefined when the file has no certificate table. */
export function readAuthenticode(image: PeImage): Authenticode | undefined {
  const directory = image.directory(DIRECTORY.certificates);
  if (!directory?.size) return undefined;
  const end = directory.address + directory.size;
  const table = image.bytes.subarray(directory.address, end);
  const signatures: PeSignature[] = [];
  let digestMatches = false;
  let malformed = false;
  try {
    for (let at = 0; at + ENTRY_HEADER_BYTES < table.length; ) {
      const length = table.readUInt32LE(at);
      if (length <= ENTRY_HEADER_BYTES || table.readUInt16LE(at + 6) !== SIGNED_DATA_ENTRY) break;
      const contentInfo = new DerValue(table.subarray(at + ENTRY_HEADER_BYTES, at + length));
      collectSignatures(contentInfo, signatures);
      if (at === 0) digestMatches = matchesDigest(image, contentInfo, directory.address, end);
      at += Math.ceil(length / 8) * 8;
    }
  } catch (error) {
    if (!(error instanceof DerError)) throw error;
    malformed = true;
  }
  return { signatures, malformed, digestMatches, size: table.length };
}
