import { handOver, type Part, unpackMail } from 'sallyport/formats';
import { defineEngine, type Item, type ScanEnd, type ScanRequest } from 'sallyport/plugin';

const OPENING_LINE = /begin(-base64)? +[0-7]{3}|converted with BinHex/;

/** The parts to scan, in the roles that this request gives them. */
function* partsFor(item: Item, parts: Iterable<Part>, { scanText, scanType }: ScanRequest): Generator<Part> {
  // A pasted mail in plain text is read as it stands; reading its body again would report everything twice.
  const isReadAsItIs = scanType === 'payload' && item.type.isText && !/^content-|=\?|^begin|BinHex/im.test(item.text);
  for (const part of parts) {
    if (part.kind !== 'member' || part.role !== 'text') yield part;
    else if (scanText && !isReadAsItIs) yield part;
    // Signatures and feeds must still see a body.
    else if (!scanText) yield { ...part, role: undefined };
  }
}

export default defineEngine({
  contract: 1,
  name: 'mail',
  version: '1.0.0',
  description: 'Takes mail apart (MIME, mbox, TNEF), and decodes uuencode and BinHex in any text.',
  technique: 'unpacking',

  // Outlook's .msg is a compound file, which the office engine reads.
  accepts: ({ type }) => type.isText || (type.family === 'mail' && type.id !== 'msg'),

  scan(item, context): ScanEnd | Promise<ScanEnd> {
    const isMail = item.type.family === 'mail';
    if (!isMail && !OPENING_LINE.test(item.text)) return 'not-applicable';
    const parts = unpackMail(item, context);
    const handing = handOver(isMail ? partsFor(item, parts, context.request) : parts, context);
    return handing.then(() => (isMail ? undefined : 'not-applicable'));
  },
});
