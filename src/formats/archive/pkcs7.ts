// A PKCS #7 (CMS) message, as in `smime.p7m`. It is BER, and mail programs stream it: lengths may be left open, and
// the content may come in pieces.
//   SEQUENCE { type, [0] SEQUENCE { version, digests, SEQUENCE { type, [0] OCTET STRING }, certificates, signers } }

const SEQUENCE = 0x30;
const SET = 0x31;
const INTEGER = 0x02;
const OCTET_STRING = 0x04;
const OBJECT_IDENTIFIER = 0x06;
const EXPLICIT_0 = 0xa0;
const CONSTRUCTED = 0x20;
const OPEN_LENGTH = 0x80;
/** The fields before the content are not handed on, so they may not be large enough to hide a file. */
const MAX_FIELD_BYTES = 128;

const DATA = '2a864886f70d010701';
const SIGNED_DATA = '2a864886f70d010702';
/** Enveloped, signed and enveloped, encrypted, and authenticated-enveloped data. */
const ENCRYPTED = /^2a864886f70d01(?:070[346]|09100117)$/;

interface Header {
  readonly tag: number;
  /** Where its content starts. */
  readonly start: number;
  /** Undefined when an end mark closes it. */
  readonly length: number | undefined;
}

function headerAt(bytes: Buffer, at: number): Header | undefined {
  const [tag, first] = [bytes[at], bytes[at + 1]];
  if (tag === undefined || first === undefined) return undefined;
  if (first <= OPEN_LENGTH) return { tag, start: at + 2, length: first === OPEN_LENGTH ? undefined : first };
  const width = first - OPEN_LENGTH;
  if (width > 6 || at + 2 + width > bytes.length) return undefined;
  return { tag, start: at + 2 + width, length: bytes.readUIntBE(at + 2, width) };
}

/** Where the signed content starts. Undefined for anything else, a detached signature and a list of certificates too. */
export function locatePkcs7(bytes: Buffer): number | 'encrypted' | 'damaged' | undefined {
  let at = 0;
  const enter = (tag: number): boolean => {
    const header = headerAt(bytes, at);
    if (header?.tag === tag) at = header.start;
    return header?.tag === tag;
  };
  const take = (tag: number): string | undefined => {
    const header = headerAt(bytes, at);
    if (header?.tag !== tag || header.length === undefined || header.length > MAX_FIELD_BYTES) return undefined;
    at = header.start + header.length;
    return bytes.toString('hex', header.start, at);
  };
  const type = enter(SEQUENCE) ? take(OBJECT_IDENTIFIER) : undefined;
  if (type === undefined || !enter(EXPLICIT_0)) return undefined;
  if (ENCRYPTED.test(type)) return 'encrypted';
  if (type !== SIGNED_DATA) return undefined;
  const isSound = enter(SEQUENCE) && take(INTEGER) !== undefined && take(SET) !== undefined;
  const wrapper = isSound ? headerAt(bytes, at) : undefined;
  const contentType = wrapper && enter(SEQUENCE) ? take(OBJECT_IDENTIFIER) : undefined;
  if (!wrapper || contentType === undefined) return 'damaged';
  // The certificates that follow a wrapper without content have the same tag as content.
  if (at === wrapper.start + (wrapper.length ?? Infinity) || !enter(EXPLICIT_0)) return undefined;
  // Authenticode and catalogues sign a structure of their own, which is no file.
  return contentType === DATA || bytes[at] !== SEQUENCE ? at : undefined;
}

/** Joins the pieces of the octet string at `start`. With a problem, `content` is what came before it. */
export function readOctetString(
  bytes: Buffer,
  start: number,
): { content: Buffer; end: number; problem?: 'truncated' | 'damaged' } {
  const content = Buffer.alloc(bytes.length - start);
  let length = 0;
  let at = start;
  let openStrings = 0;
  let statedEnd = start;
  const upToHere = (problem?: 'truncated' | 'damaged'): ReturnType<typeof readOctetString> => ({
    content: content.subarray(0, length),
    end: at,
    problem,
  });
  do {
    const header = headerAt(bytes, at);
    if (!header) return upToHere('truncated');
    if (header.tag === OCTET_STRING && header.length !== undefined) {
      at = header.start + header.length;
      length += bytes.copy(content, length, header.start, Math.min(at, bytes.length));
      if (at > bytes.length) return upToHere('truncated');
      continue;
    }
    if (header.tag === 0 && header.length === 0 && openStrings > 0) openStrings--;
    else if (header.tag !== (OCTET_STRING | CONSTRUCTED)) return upToHere('damaged');
    else if (header.length === undefined) openStrings++;
    else statedEnd = Math.max(statedEnd, header.start + header.length);
    at = header.start;
  } while (openStrings > 0 || at < statedEnd);
  return upToHere();
}
