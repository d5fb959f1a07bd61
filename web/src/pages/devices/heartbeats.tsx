import type { ReactNode } from 'react';
import { LIVE_MS, useApi } from '../../api/queries';
import type { Heartbeat } from '../../api/types';
import { PercentChart, type Reading } from '../../ui/charts';
import { Card } from '../../ui/layout';
import { Empty, Loaded } from '../../ui/states';

const SHOWN_HEARTBEATS = 100;

/** By the time of arrival, since a device's clock may be years off. */
function usedShare(heartbeats: readonly Heartbeat[], freeField: string, totalField: string): Reading[] {
  return heartbeats
    .map(({ receivedAt, data }) => ({
      time: receivedAt,
      percent: Math.max(0, 100 * (1 - Number(data[freeField]) / Number(data[totalField]))),
    }))
    .filter(({ percent }) => Number.isFinite(percent))
    .toSorted((a, b) => a.time.localeCompare(b.time));
}

export function Heartbeats({ path }: { path: string }): ReactNode {
  const query = useApi<{ heartbeats: Heartbeat[] }>(`${path}/heartbeats?limit=${SHOWN_HEARTBEATS}`, {
    refreshMs: LIVE_MS,
  });
  return (
    <Card title="Heartbeats">
      <Loaded query={query}>
        {({ heartbeats }) =>
          heartbeats.length > 0 ? (
            <div className="columns">
              <PercentChart
                label="Memory in use"
                tone="info"
                readings={usedShare(heartbeats, 'mem_free', 'mem_total')}
              />
              <PercentChart label="Disk in use" tone="odd" readings={usedShare(heartbeats, 'disk_free', 'disk_size')} />
            </div>
          ) : (
            <Empty title="No heartbeats yet">Memory and disk use are charted once the device sends them.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
