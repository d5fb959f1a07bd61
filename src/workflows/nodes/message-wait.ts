import { z } from 'zod';
import { DEFAULT_WAIT_SECONDS } from '../../messaging/commands.js';
import { MAX_WAIT_SECONDS } from '../../messaging/inboxes.js';
import { JsonValue } from '../json-value.js';
import { compileFields, renderedText, textField } from './fields.js';
import { defineNode } from './node-type.js';

export const messageWaitNode = defineNode({
  type: 'message.wait',
  category: 'devices',
  summary: "Waits for the answers to a sent message, and gives each receiver's status.",
  kind: 'waiting',
  isRetryable: false,
  config: z.strictObject({
    messageId: textField.describe('Such as {{ steps.send.messageId }}.'),
    seconds: z.number().min(0).max(MAX_WAIT_SECONDS).default(DEFAULT_WAIT_SECONDS).describe('The longest wait.'),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, z.object({ messageId: renderedText }));
    return async (step) => {
      const { messageId } = await fieldsOf(step);
      const report = await step.services.devices.awaitAnswers(step.account.id, messageId, config.seconds, step.signal);
      step.stop.throwIfStopped();
      return new JsonValue(report);
    };
  },
});
