import { z } from 'zod';
import { explainAwsFailure } from '../connectors/aws-clients.js';
import { messageOptionsOf, queueMessage } from './aws-fields.js';
import {
  compileFields,
  connectionField,
  orNothing,
  renderedText,
  requiredValueField,
  textField,
  textsByNameField,
} from './fields.js';
import { defineNode } from './node-type.js';

const rendered = z.object({ topicArn: renderedText, subject: orNothing(renderedText), ...queueMessage });

export const snsPublishNode = defineNode({
  type: 'sns.publish',
  category: 'connectors',
  summary: 'Publishes a message to an SNS topic, and gives `{messageId}`.',
  kind: 'external',
  config: z.strictObject({
    connection: connectionField,
    topicArn: textField,
    message: requiredValueField.describe('A string is sent as it is, and anything else as JSON.'),
    subject: textField.optional(),
    attributes: textsByNameField.optional(),
    groupId: textField.optional().describe('For a FIFO topic.'),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    return async (step) => {
      const { connections, aws } = step.services;
      const { topicArn, subject, message, ...options } = await fieldsOf(step);
      const client = await aws.sns(connections.open(step.account.id, config.connection, 'aws'));
      const { PublishCommand } = await import('@aws-sdk/client-sns');
      const command = new PublishCommand({
        TopicArn: topicArn,
        Subject: subject,
        Message: message,
        ...messageOptionsOf(topicArn, options, step.idempotencyKey),
      });
      const { MessageId } = await client.send(command, { abortSignal: step.signal }).catch(explainAwsFailure);
      return { messageId: MessageId };
    };
  },
});
