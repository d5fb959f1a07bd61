import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { LIVE_MS, useApi } from '../../api/queries';
import type { Alert, ContentSet, Engine } from '../../api/types';
import { Badge, Status } from '../../ui/badge';
import { counted, formatCount } from '../../ui/format';
import { Card } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';
import { Time, Untrusted } from '../../ui/text';

const SHOWN_ITEMS = 4;
const STALE_AFTER_MS = 30 * 24 * 60 * 60 * 1000;

function EngineRows({ engines }: { engines: readonly Engine[] }): ReactNode {
  const failed = engines.filter(({ state }) => state === 'failed');
  const ready = engines.filter(({ state }) => state === 'ready');
  const off = engines.filter(({ state }) => state === 'disabled');
  return (
    <ul className="list">
      <li>
        <span className="grow">{`${ready.length} of ${counted(engines.length, 'engine')} running`}</span>
        {off.length > 0 && <Badge tone="warn">{`${off.length} switched off`}</Badge>}
        {failed.length > 0 && <Status value="failed" />}
        {failed.length + off.length === 0 && <Status value="ready" />}
      </li>
      {failed.map(({ name, error }) => (
        <li key={name}>
          <p className="field-error">{`${name} did not load, so no scan is complete: ${error}`}</p>
        </li>
      ))}
    </ul>
  );
}

/** The oldest come first, since they are the ones to refresh. */
function ContentRows({ sets }: { sets: readonly ContentSet[] }): ReactNode {
  const oldest = sets
    .map((set) => ({ ...set, updatedAt: set.unchangedSince ?? set.importedAt }))
    .sort((a, b) => a.updatedAt.localeCompare(b.updatedAt))
    .slice(0, SHOWN_ITEMS);
  return (
    <ul className="list">
      {sets.length === 0 && (
        <li>
          <span className="grow">No rules or feeds imported</span>
          <Badge tone="warn">Starter rules</Badge>
        </li>
      )}
      {oldest.map(({ id, name, kind, entries, updatedAt }) => (
        <li key={id}>
          <div className="grow">
            <Untrusted text={name} />
            <p className="hint">{`${kind} · ${formatCount(entries)} ${entries === 1 ? 'entry' : 'entries'}`}</p>
          </div>
          <Badge tone={Date.now() - Date.parse(updatedAt) > STALE_AFTER_MS ? 'warn' : 'neutral'}>
            <Time value={updatedAt} />
          </Badge>
        </li>
      ))}
    </ul>
  );
}

export function EngineHealth(): ReactNode {
  const engines = useApi<{ engines: Engine[] }>('/api/engines', { refreshMs: 6 * LIVE_MS });
  const content = useApi<{ content: ContentSet[] }>('/api/content');
  return (
    <Card flush title="Engines and content" actions={<Link href="/engines">Manage</Link>}>
      <Loaded query={engines}>{(answer) => <EngineRows engines={answer.engines} />}</Loaded>
      <Loaded query={content}>{(answer) => <ContentRows sets={answer.content} />}</Loaded>
    </Card>
  );
}

export function OpenAlerts(): ReactNode {
  const query = useApi<{ alerts: Alert[]; total: number }>(`/api/alerts?status=open&limit=${SHOWN_ITEMS}`, {
    refreshMs: LIVE_MS,
  });
  return (
    <Card
      flush
      title="Open alerts"
      actions={<Link href="/alerts">{query.data?.total ? `All ${query.data.total}` : 'History'}</Link>}
    >
      <Loaded query={query}>
        {({ alerts }) =>
          alerts.length > 0 ? (
            <ul className="list">
              {alerts.map(({ id, severity, message, lastAt }) => (
                <li key={id}>
                  <div className="grow">
                    <Untrusted text={message} />
                    <p className="hint">
                      <Time value={lastAt} />
                    </p>
                  </div>
                  <Status value={severity} />
                </li>
              ))}
            </ul>
          ) : (
            <Empty title="Nothing needs your attention" />
          )
        }
      </Loaded>
    </Card>
  );
}
