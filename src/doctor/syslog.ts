import { syslogTransportOf } from '../app/wire-syslog.js';
import { messageOf } from '../base/errors.js';
import { type Finding, failed, ok, problemsOr, type Site, skipped, warning } from './finding.js';

/** Sends nothing: a running server says how its own deliveries go. */
export function checkSyslog({ settings, server }: Site): Finding[] {
  if (server?.syslog) {
    const { url, queued, dropped, problem } = server.syslog;
    const fix = 'Start the receiver, or correct the syslog settings: see docs/syslog.md.';
    return problemsOr(
      [
        problem !== undefined && warning(`${queued} events wait for ${url}: ${problem}`, fix),
        dropped > 0 && failed(`${dropped} events were dropped from the full queue.`, `${fix} Raise syslogQueueLimit.`),
      ],
      `Events go to ${url}.`,
    );
  }
  try {
    if (server || !syslogTransportOf(settings)) return [skipped('No receiver is set.')];
  } catch (error) {
    return [failed(messageOf(error), 'Correct it: see docs/syslog.md.')];
  }
  return [ok(`Events will go to ${settings.syslog}.`)];
}
