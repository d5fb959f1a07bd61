import type { Readable } from 'node:stream';
import { z } from 'zod';
import { explainAwsFailure } from '../connectors/aws-clients.js';
import { readAsField, readBody } from '../connectors/response-body.js';
import { objectAddress } from './aws-fields.js';
import { compileFields, connectionField, textField } from './fields.js';
import { defineNode } from './node-type.js';

export const s3GetNode = defineNode({
  type: 's3.get',
  category: 'connectors',
  summary: 'Reads an object from S3, and gives `{body, encoding, contentType, etag}`.',
  kind: 'external',
  config: z.strictObject({ connection: connectionField, bucket: textField, key: textField, readAs: readAsField }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, z.object(objectAddress));
    return async (step) => {
      const { connections, aws, vault } = step.services;
      const { bucket, key } = await fieldsOf(step);
      const client = await aws.s3(connections.open(step.account.id, config.connection, 'aws'));
      const { GetObjectCommand } = await import('@aws-sdk/client-s3');
      const command = new GetObjectCommand({ Bucket: bucket, Key: key });
      const {
        Body,
        ContentType = '',
        ContentEncoding,
        ETag,
      } = await client.send(command, { abortSignal: step.signal }).catch(explainAwsFailure);
      // In base64 an object stays as it is stored, so that it can be copied.
      const coding = config.readAs === 'base64' ? undefined : ContentEncoding;
      return {
        ...(await readBody(Body as Readable, ContentType, config.readAs, vault.maskOf(step.account.id), coding)),
        contentType: ContentType,
        etag: ETag,
      };
    };
  },
});
