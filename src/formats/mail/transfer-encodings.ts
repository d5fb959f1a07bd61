// As lenient as mail programs are: whatever one of them would decode must be decoded here.

const NOT_BASE64 = /[^A-Za-z0-9+/=\r\n]/g;

/** Ignores foreign characters, and goes on after padding. */
export function decodeBase64(bytes: Buffer): Buffer {
  const text = bytes.toString('latin1').replace(NOT_BASE64, '');
  const decoded = Buffer.alloc(Math.ceil((text.length * 3) / 4));
  let length = 0;
  for (let at = 0; at < text.length; ) {
    const padding = text.indexOf('=', at);
    const end = padding < 0 ? text.length : padding;
    if (end > at) length += decoded.write(text.slice(at, end), length, 'base64');
    at = end + 1;
  }
  return decoded.subarray(0, length);
}

function hexDigit(byte = 0): number {
  if (byte >= 0x30 && byte <= 0x39) return byte - 0x30;
  const letter = byte | 0x20;
  return letter >= 0x61 && letter <= 0x66 ? letter - 0x57 : -1;
}

/** Quoted-printable, or with `%` the escapes of a parameter. */
export function decodeHexEscapes(bytes: Buffer, sign: '=' | '%' = '='): Buffer {
  const signByte = sign.charCodeAt(0);
  const decoded = Buffer.alloc(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    let byte = bytes[at] as number;
    if (byte === signByte) {
      const high = hexDigit(bytes[at + 1]);
      const low = hexDigit(bytes[at + 2]);
      let next = at + 1;
      while (bytes[next] === 0x20 || bytes[next] === 0x09 || bytes[next] === 0x0d) next++;
      if (high >= 0 && low >= 0) {
        byte = high * 16 + low;
        at += 2;
      } else if (next >= bytes.length || bytes[next] === 0x0a) {
        at = next;
        continue;
      }
    }
    decoded[length++] = byte;
  }
  return decoded.subarray(0, length);
}
