import { z } from 'zod';
import { decodeBase64 } from '../../scans/payload.js';
import { explainAwsFailure } from '../connectors/aws-clients.js';
import { textOf } from '../json-value.js';
import { objectAddress, renderedContent } from './aws-fields.js';
import { compileFields, connectionField, orNothing, renderedText, requiredValueField, textField } from './fields.js';
import { defineNode } from './node-type.js';

const rendered = z.object({ ...objectAddress, body: renderedContent, contentType: orNothing(renderedText) });

export const s3PutNode = defineNode({
  type: 's3.put',
  category: 'connectors',
  summary: 'Writes an object to S3, and gives `{bucket, key, etag, size}`.',
  kind: 'external',
  config: z.strictObject({
    connection: connectionField,
    bucket: textField,
    key: textField,
    body: requiredValueField.describe('A string is written as it is, and anything else as JSON.'),
    encoding: z.enum(['raw', 'base64']).default('raw').describe('With `base64`, the body is decoded first.'),
    contentType: textField.optional(),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      const { connections, aws } = step.services;
      const { bucket, key, body, contentType } = await fieldsOf(step);
      const isBinary = config.encoding === 'base64';
      const bytes = isBinary ? decodeBase64(textOf(body)) : Buffer.from(textOf(body));
      const textType = typeof body === 'string' ? 'text/plain; charset=utf-8' : 'application/json';
      const client = await aws.s3(connections.open(step.account.id, config.connection, 'aws'));
      const { PutObjectCommand } = await import('@aws-sdk/client-s3');
      const command = new PutObjectCommand({
        Bucket: bucket,
        Key: key,
        Body: bytes,
        ContentType: contentType ?? (isBinary ? 'application/octet-stream' : textType),
        Metadata: { 'idempotency-key': step.idempotencyKey },
      });
      const { ETag } = await client.send(command, { abortSignal: step.signal }).catch(explainAwsFailure);
      return { bucket, key, etag: ETag, size: bytes.length };
    };
  },
});
