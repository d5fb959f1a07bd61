import type { Part, UnpackBudget } from '../archive/part.js';
import type { Content } from '../content.js';
import { detectWideEncoding } from '../encoding.js';
import { binHexParts } from './binhex.js';
import { mailboxParts, messageParts } from './mime.js';
import { tnefParts } from './tnef.js';
import { uuencodedParts } from './uuencode.js';

/** A mail's subject, bodies and attachments; or, for any other text, the files that are uuencoded or in BinHex in it. */
export function* unpackMail(content: Content, budget: UnpackBudget): Generator<Part> {
  const { id, isText } = content.type;
  const bytes = isText && detectWideEncoding(content.bytes) ? Buffer.from(content.text) : content.bytes;
  if (id === 'eml') yield* messageParts(bytes, budget);
  else if (id === 'mbox') yield* mailboxParts(bytes);
  else if (id === 'tnef') yield* tnefParts(bytes, budget);
  else if (id === 'pst') yield { kind: 'gap', reason: 'Outlook data files cannot be opened' };
  else if (isText) {
    yield* uuencodedParts(bytes);
    yield* binHexParts(bytes, budget);
  }
}
