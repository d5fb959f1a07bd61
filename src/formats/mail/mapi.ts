// The properties of an Outlook message that hold content, whichever file they came from.
import { untilNul } from '../archive/member-name.js';
import { gap, member, type Part, type UnpackBudget } from '../archive/part.js';
import { decodeText } from '../encoding.js';
import { likeliestText } from '../file-type/decodings.js';
import { decompressRtf } from '../office/outlook.js';
import { subjectPart } from './mime.js';

export const SUBJECT = 0x0037;
export const BODY = 0x1000;
export const RTF_BODY = 0x1009;
export const HTML_BODY = 0x1013;
export const ATTACHMENT_DATA = 0x3701;
export const SHORT_FILE_NAME = 0x3704;
export const LONG_FILE_NAME = 0x3707;

export const ANSI_STRING = 0x001e;
export const UNICODE_STRING = 0x001f;
export const BINARY = 0x0102;

export interface Property {
  readonly id: number;
  readonly type: number;
  readonly value: Buffer;
}

const textOf = ({ type, value }: Property): string =>
  type === UNICODE_STRING ? decodeText(value, 'utf-16le').replaceAll('\0', '') : likeliestText(untilNul(value));

/** An 8-bit string does not say what charset it is in, so it is handed on as it is. */
function bodyOf(property: Property): Buffer {
  if (property.type === UNICODE_STRING) return Buffer.from(textOf(property));
  return property.type === BINARY ? property.value : untilNul(property.value);
}

/** The content among the properties of one message, or of one attachment. */
export function* propertyParts(properties: readonly Property[], budget: UnpackBudget): Generator<Part> {
  const named =
    properties.find(({ id }) => id === LONG_FILE_NAME) ?? properties.find(({ id }) => id === SHORT_FILE_NAME);
  const fileName = (named && textOf(named)) || 'attachment';
  for (const property of properties) {
    const { id, value } = property;
    if (id === SUBJECT) yield subjectPart(textOf(property));
    else if (id === BODY) yield member('body.txt', bodyOf(property), { role: 'text', origin: 'body' });
    else if (id === HTML_BODY) yield member('body.html', bodyOf(property), { type: 'html', origin: 'body' });
    else if (id === ATTACHMENT_DATA) yield member(fileName, value, { origin: 'attachment' });
    else if (id === RTF_BODY) {
      const rtf = decompressRtf(value, budget.maxChildBytes);
      yield rtf === 'too-large' ? gap(rtf, 'body.rtf') : member('body.rtf', rtf, { type: 'rtf', origin: 'body' });
    }
  }
}
