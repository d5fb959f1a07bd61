// What the AWS nodes have in common.
import { z } from 'zod';
import { textOf } from '../json-value.js';
import { orNothing, renderedText } from './fields.js';

export const objectAddress = {
  bucket: renderedText.pipe(z.string().regex(/^[a-zA-Z0-9][\w.-]{1,254}$/, "must be a bucket's name")),
  // A store or a proxy that tidies paths would take `..` out of the bucket.
  key: renderedText.pipe(
    z
      .string()
      .min(1)
      .max(1024)
      .refine((key) => !/(^|\/)\.\.?(\/|$)/.test(key), 'may not hold . or .. as a folder'),
  ),
};

export const renderedContent = z.unknown().refine((content) => content !== undefined, 'its expression gave nothing');

export const queueMessage = {
  message: renderedContent.transform(textOf),
  attributes: z.record(z.string(), renderedText).default({}),
  groupId: orNothing(renderedText),
};

interface MessageOptions {
  readonly MessageAttributes: Record<string, { DataType: string; StringValue: string }>;
  readonly MessageGroupId: string | undefined;
  readonly MessageDeduplicationId: string | undefined;
}

/** A FIFO queue or topic drops a repeat by itself. Readers of any other can go by the attribute. */
export function messageOptionsOf(
  destination: string,
  { attributes, groupId }: { attributes: Record<string, string>; groupId?: string },
  idempotencyKey: string,
): MessageOptions {
  const isFifo = destination.endsWith('.fifo');
  const entries = Object.entries({ ...attributes, idempotencyKey });
  return {
    MessageAttributes: Object.fromEntries(
      entries.map(([name, StringValue]) => [name, { DataType: 'String', StringValue }]),
    ),
    MessageGroupId: groupId ?? (isFifo ? 'default' : undefined),
    MessageDeduplicationId: isFifo ? idempotencyKey : undefined,
  };
}
