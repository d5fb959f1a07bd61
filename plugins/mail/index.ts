import { detectType } from 'sallyport/formats';
import { defineEngine, type Item, type ScanEnd, type ScanRequest } from 'sallyport/plugin';
import { handOver, mayHoldEncodedFiles, type Part, unpackMail } from '#formats';

const isProse = (bytes: Buffer): boolean => ['text', 'script'].includes(detectType(bytes).family);

/** Only a payload's body is somebody's words. In a file it is one more member, which every engine must see. */
function* partsFor(item: Item, parts: Iterable<Part>, { scanType }: ScanRequest): Generator<Part> {
  // A pasted mail in plain text is read as it stands; reading its body again would report everything twice.
  const isReadAsItIs = scanType === 'payload' && item.type.isText && !/^content-|=\?|^begin|BinHex/im.test(item.text);
  for (const part of parts) {
    if (part.kind !== 'member' || part.role !== 'text') yield part;
    else if (scanType === 'file' || !isProse(part.bytes)) yield { ...part, role: undefined };
    else if (!isReadAsItIs) yield part;
  }
}

export default defineEngine({
  contract: 1,
  name: 'mail',
  version: '1.0.0',
  description: 'Takes mail apart (MIME, mbox, TNEF), and decodes uuencode and BinHex in any text.',
  technique: 'unpacking',

  // Outlook's .msg is a compound file, which the office engine reads.
  accepts: ({ type, proposedBy }) =>
    type.isText || (type.family === 'mail' && type.id !== 'msg' && proposedBy === 'bytes'),

  scan(item, context): ScanEnd | Promise<ScanEnd> {
    const isMail = item.type.family === 'mail';
    if (!isMail && !mayHoldEncodedFiles(item)) return 'not-applicable';
    const parts = unpackMail(item, context);
    const handing = handOver(isMail ? partsFor(item, parts, context.request) : parts, context);
    return handing.then(() => (isMail ? undefined : 'not-applicable'));
  },
});
