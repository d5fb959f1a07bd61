import { z } from 'zod';
import { explainAwsFailure } from '../connectors/aws-clients.js';
import { messageOptionsOf, queueMessage } from './aws-fields.js';
import {
  compileFields,
  connectionField,
  renderedText,
  requiredValueField,
  textField,
  textsByNameField,
} from './fields.js';
import { defineNode } from './node-type.js';

export const sqsSendNode = defineNode({
  type: 'sqs.send',
  category: 'connectors',
  summary: 'Sends a message to an SQS queue, and gives `{messageId}`.',
  kind: 'external',
  config: z.strictObject({
    connection: connectionField,
    queueUrl: textField,
    message: requiredValueField.describe('A string is sent as it is, and anything else as JSON.'),
    attributes: textsByNameField.optional(),
    groupId: textField.optional().describe('For a FIFO queue.'),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, z.object({ queueUrl: renderedText, ...queueMessage }));
    return async (step) => {
      const { connections, aws } = step.services;
      const { queueUrl, message, ...options } = await fieldsOf(step);
      const client = await aws.sqs(connections.open(step.account.id, config.connection, 'aws'));
      const { SendMessageCommand } = await import('@aws-sdk/client-sqs');
      const command = new SendMessageCommand({
        QueueUrl: queueUrl,
        MessageBody: message,
        ...messageOptionsOf(queueUrl, options, step.idempotencyKey),
      });
      const { MessageId } = await client.send(command, { abortSignal: step.signal }).catch(explainAwsFailure);
      return { messageId: MessageId };
    };
  },
});
