import { accountsSchema } from '../accounts/schema.js';
import { dropFolderSchema } from '../drop-folder/journal.js';
import { mqttSchema } from '../messaging/mqtt-sessions.js';
import { messagingSchema } from '../messaging/schema.js';
import { scansSchema } from '../scans/schema.js';
import { outboxSchema } from '../store/outbox.js';
import { keyCheckSchema } from '../store/secret-box.js';
import { syslogSchema } from '../syslog/queue.js';
import { workflowsSchema } from '../workflows/schema.js';
import { staleContentSchema } from './stale-content.js';

export const SCHEMAS = [
  accountsSchema,
  outboxSchema,
  scansSchema,
  messagingSchema,
  mqttSchema,
  workflowsSchema,
  keyCheckSchema,
  syslogSchema,
  dropFolderSchema,
  staleContentSchema,
];
