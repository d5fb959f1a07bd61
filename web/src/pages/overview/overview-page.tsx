import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useCaller, useCan } from '../../api/caller';
import { LIVE_MS, useApi } from '../../api/queries';
import type { Analytics, DataUsage, RunCounts, Usage, WorkflowUsage } from '../../api/types';
import { toneOf } from '../../ui/badge';
import { DailyChart } from '../../ui/charts';
import { counted, formatBytes, formatRounded, humanise } from '../../ui/format';
import { Card, Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { THREAT_LEVELS } from '../scans/verdicts';
import { RUN_STATUSES } from '../workflows/runs-page';
import { type Allowance, AllowanceTile, AllowanceWarning } from './allowances';
import { ConfinementWarning } from './confinement-warning';
import { FirstSteps } from './first-steps';
import { EngineHealth, OpenAlerts } from './health';
import { MonitorWarning } from './monitor-warning';
import { ProtectionWarnings } from './protection-warning';
import { SyslogWarning } from './syslog-warning';

/** Slow, since on some plans these reads count against the scan API's rate limit. */
const REFRESH = { refreshMs: 6 * LIVE_MS };
const SCAN_USAGE = '/api/account/usage';
const DATA_USAGE = '/api/account/data-usage';

function useAllowances(): Allowance[] {
  const can = useCan();
  const { plan } = useCaller();
  const scans = useApi<Usage>(can('scan:Read') && SCAN_USAGE, REFRESH).data;
  const data = useApi<DataUsage>(can('message:Read') && DATA_USAGE, REFRESH).data;
  const devices = useApi<{ total: number }>(can('entity:Read') && '/api/entities?limit=1', REFRESH).data;
  const online = useApi<{ total: number }>(can('entity:Read') && '/api/entities?limit=1&status=online', REFRESH).data;
  const flows = useApi<WorkflowUsage>(can('workflow:Read') && '/api/workflows/usage', REFRESH).data;
  const allowances: (Allowance | undefined)[] = [
    scans && {
      label: 'Scans this month',
      used: scans.scans_used,
      limit: scans.max_scans,
      resetsAt: scans.reset_at,
      format: formatRounded,
      consequence: 'scans are refused',
    },
    data && {
      label: 'Message data',
      used: data.bytes,
      limit: data.limitBytes,
      resetsAt: data.resetsAt,
      format: formatBytes,
      note: counted(data.messages, 'message'),
      consequence: 'messages are refused',
    },
    devices && {
      label: 'Devices',
      used: devices.total,
      limit: plan.maxEntities,
      format: formatRounded,
      note: online && `${online.total} online`,
      consequence: 'no more can be registered',
    },
    flows && {
      label: 'Runs this month',
      ...flows.runs,
      resetsAt: flows.resetsAt,
      format: formatRounded,
      consequence: 'runs are refused',
    },
    flows && {
      label: 'Compute units',
      ...flows.computeUnits,
      resetsAt: flows.resetsAt,
      format: formatRounded,
      consequence: 'runs are refused',
    },
  ];
  return allowances.filter((allowance) => allowance !== undefined);
}

function VerdictChart(): ReactNode {
  return (
    <Loaded query={useApi<Analytics>('/api/account/analytics', REFRESH)}>
      {({ daily }) => (
        <DailyChart
          label="Scans by verdict"
          days={daily.map(({ date }) => date)}
          series={THREAT_LEVELS.map((name) => ({
            name,
            tone: toneOf(name),
            values: daily.map(({ byThreatLevel }) => byThreatLevel[name]),
          }))}
        />
      )}
    </Loaded>
  );
}

/** For a plan or a role without analytics. */
function VolumeChart(): ReactNode {
  return (
    <Loaded query={useApi<Usage>(SCAN_USAGE, REFRESH)}>
      {({ daily_volume: { dates, counts } }) => (
        <DailyChart label="Scans" days={dates} series={[{ name: 'Scans', tone: 'info', values: counts }]} />
      )}
    </Loaded>
  );
}

function MessageChart(): ReactNode {
  return (
    <Loaded query={useApi<DataUsage>(DATA_USAGE, REFRESH)}>
      {({ days }) => (
        <DailyChart
          label="Messages"
          days={days.map(({ date }) => date)}
          series={[{ name: 'Messages', tone: 'info', values: days.map(({ messages }) => messages) }]}
        />
      )}
    </Loaded>
  );
}

function RunChart(): ReactNode {
  return (
    <Loaded query={useApi<RunCounts>('/api/runs/daily', REFRESH)}>
      {({ days }) => (
        <DailyChart
          label="Workflow runs"
          days={days.map(({ date }) => date)}
          series={RUN_STATUSES.map((status) => ({
            name: humanise(status),
            tone: toneOf(status),
            values: days.map(({ byStatus }) => byStatus[status]),
          }))}
        />
      )}
    </Loaded>
  );
}

export function OverviewPage(): ReactNode {
  const can = useCan();
  const { name, plan } = useCaller();
  const allowances = useAllowances();
  const hasAnalytics = plan.analytics && can('analytics:Read');
  return (
    <Page title="Overview" lead={`${name}, on the ${plan.name} plan.`}>
      {allowances.map((allowance) => (
        <AllowanceWarning key={allowance.label} allowance={allowance} />
      ))}
      <ProtectionWarnings />
      <ConfinementWarning />
      <MonitorWarning />
      <SyslogWarning />
      <FirstSteps />
      <div className="tiles">
        {allowances.map((allowance) => (
          <AllowanceTile key={allowance.label} allowance={allowance} />
        ))}
      </div>
      <div className="main-and-side top">
        <div className="stack">
          {can('scan:Read') && (
            <Card title={hasAnalytics ? 'Scans by verdict' : 'Scans'} actions={<Link href="/history">History</Link>}>
              <div className="tall-chart">{hasAnalytics ? <VerdictChart /> : <VolumeChart />}</div>
            </Card>
          )}
          <div className="columns">
            {can('message:Read') && (
              <Card title="Messages">
                <MessageChart />
              </Card>
            )}
            {can('workflow:Read') && (
              <Card title="Workflow runs">
                <RunChart />
              </Card>
            )}
          </div>
        </div>
        <div className="stack">
          {can('alert:Read') && <OpenAlerts />}
          {can('engine:Read') && <EngineHealth />}
        </div>
      </div>
    </Page>
  );
}
