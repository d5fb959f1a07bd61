// One message in each of the files that mail comes in.
import { attachment, mail, multipart, tnef } from './carriers.js';
import { compoundFile } from './office.js';

type Data = Buffer | string;

const wide = (text: string) => Buffer.from(text, 'utf16le');

export const textPart = (text: string, type = 'text/plain') => `Content-Type: ${type}; charset=utf-8\r\n\r\n${text}`;

export const eml = (name: string, content: Data, body = textPart('See the attachment.')) =>
  Buffer.from(mail(multipart([body, attachment(Buffer.from(content), `filename="${name}"`)])));

export const msg = (name: string, content: Data, body = 'See the attachment.') =>
  compoundFile({
    '__properties_version1.0': Buffer.alloc(32),
    '__substg1.0_1000001F': wide(body),
    '__attach_version1.0_#00000000/__substg1.0_3707001F': wide(name),
    '__attach_version1.0_#00000000/__substg1.0_37010102': Buffer.from(content),
  });

export const winmail = (name: string, content: Data, body?: string) =>
  eml('winmail.dat', tnef(name, Buffer.from(content)), body && textPart(body));

/** An opaque S/MIME signature without a signer. `pieceBytes` streams it, as mail programs do. */
export function signedData(content: Data, pieceBytes?: number): Buffer {
  const hex = (digits: string) => Buffer.from(digits, 'hex');
  const closed = (tag: number, ...parts: Buffer[]) => {
    const header = Buffer.of(tag, 0x84, 0, 0, 0, 0);
    header.writeUInt32BE(Buffer.concat(parts).length, 2);
    return Buffer.concat([header, ...parts]);
  };
  const open = (tag: number, ...parts: Buffer[]) => Buffer.concat([Buffer.of(tag, 0x80), ...parts, Buffer.alloc(2)]);
  const bytes = Buffer.from(content);
  const pieces: Buffer[] = [];
  for (let at = 0; pieceBytes && at < bytes.length; at += pieceBytes)
    pieces.push(closed(0x04, bytes.subarray(at, at + pieceBytes)));
  const value = pieceBytes ? open : closed;
  const inner = value(
    0x30,
    hex('06092a864886f70d010701'),
    value(0xa0, pieceBytes ? open(0x24, ...pieces) : closed(0x04, bytes)),
  );
  return value(0x30, hex('06092a864886f70d010702'), value(0xa0, value(0x30, hex('0201013100'), inner, hex('3100'))));
}
