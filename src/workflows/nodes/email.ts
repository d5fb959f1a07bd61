import { z } from 'zod';
import { sendMail } from '../connectors/smtp.js';
import type { Escape } from '../expressions/template.js';
import { textOf } from '../json-value.js';
import {
  compileFields,
  connectionField,
  listField,
  orNothing,
  renderedList,
  renderedText,
  textField,
} from './fields.js';
import { defineNode } from './node-type.js';

const MAX_RECIPIENTS = 100;
const MAX_ADDRESSES_CHARS = 2000;
const MAX_SUBJECT_CHARS = 900;

const address = z
  .string()
  .max(MAX_ADDRESSES_CHARS)
  .regex(/^\P{Cc}*$/u, 'must be on one line')
  .includes('@', 'must hold a mail address');
const addresses = renderedList.pipe(z.array(address).max(MAX_RECIPIENTS));

const rendered = z.object({
  to: addresses,
  cc: orNothing(addresses),
  bcc: orNothing(addresses),
  from: orNothing(address),
  replyTo: orNothing(address),
  subject: renderedText.transform((subject) => subject.slice(0, MAX_SUBJECT_CHARS)),
  text: z.unknown().transform(textOf),
});

const escapeInHtml: Escape = (text) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export const emailNode = defineNode({
  type: 'email',
  category: 'connectors',
  summary: 'Sends a mail over SMTP, and gives `{messageId, accepted, rejected}`.',
  kind: 'external',
  config: z.strictObject({
    connection: connectionField,
    to: listField,
    cc: listField.optional(),
    bcc: listField.optional(),
    from: textField.optional().describe("Default: the connector's."),
    replyTo: textField.optional(),
    subject: textField,
    text: textField.optional(),
    html: textField.optional().describe('Values are escaped as they are filled in.'),
  }),
  compile(config, compiler) {
    const fieldsOf = compileFields(compiler, config, rendered);
    const htmlTemplate = compiler.template('html', config.html, escapeInHtml);
    return async (step) => {
      const { connections, outbound } = step.services;
      const connection = connections.open(step.account.id, config.connection, 'smtp');
      const fields = await fieldsOf(step);
      const html = (await step.render(htmlTemplate)) as string | undefined;
      step.showInput({ html });
      const domain = /@([\w.-]+)/.exec(connection.config.from)?.[1] ?? 'sallyport.invalid';
      const sent = await sendMail(
        outbound,
        connection,
        { ...fields, html, messageId: `<${step.idempotencyKey}@${domain}>` },
        step.signal,
      );
      if (sent.rejected.length > 0) step.notice('the mail server refused some of the recipients.');
      return sent;
    };
  },
});
