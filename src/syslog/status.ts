import { z } from 'zod';

export const syslogStatusSchema = z
  .object({
    url: z.string().nullable().describe('Null while syslog is off.'),
    queued: z.int(),
    dropped: z.int().describe('Events lost to a full queue, of which the receiver has not been told yet.'),
    problem: z.string().optional().describe('Why the last delivery failed.'),
  })
  .meta({ id: 'SyslogStatus' });
export type SyslogStatus = z.infer<typeof syslogStatusSchema>;
