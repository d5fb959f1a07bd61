import type { ReactNode } from 'react';
import { Link, useParams } from 'wouter';
import { LIVE_MS, useApi, WAITING_MS } from '../../api/queries';
import type { CompleteScan, PendingScan, ScanSummary } from '../../api/types';
import { Status } from '../../ui/badge';
import { DAY_FILTERS, type Filter } from '../../ui/filters';
import { formatBytes } from '../../ui/format';
import { Card, Page } from '../../ui/layout';
import { PagedTable } from '../../ui/paged-list';
import { Loaded, Loading } from '../../ui/states';
import type { Column } from '../../ui/table';
import { NONE, Time, Untrusted } from '../../ui/text';
import { MonitorMark } from './monitor-mark';
import { ScanReport } from './scan-report';
import { ADVICE, displayName, ORIGINS, THREAT_LEVELS } from './verdicts';

const FILTERS: Filter[] = [
  { name: 'search', label: 'Search by name or hash' },
  { name: 'threatLevel', label: 'Verdict', choices: THREAT_LEVELS },
  { name: 'action', label: 'Action', choices: Object.keys(ADVICE) },
  {
    name: 'wouldStop',
    label: 'Monitor mode',
    unset: 'Any mode',
    choices: [{ value: 'true', label: 'Would have been stopped' }],
  },
  { name: 'scanType', label: 'Kind', choices: ['file', 'payload'] },
  { name: 'origin', label: 'Origin', choices: Object.entries(ORIGINS).map(([value, label]) => ({ value, label })) },
  ...DAY_FILTERS,
];

const COLUMNS: Column<ScanSummary>[] = [
  {
    title: 'Name',
    sort: 'filename',
    cell: (scan) => (
      <Link href={`/history/${scan.scanId}`}>
        <Untrusted text={displayName(scan.filename, scan.scanType)} />
      </Link>
    ),
  },
  { title: 'Verdict', sort: '-threatLevel', cell: (scan) => <Status value={scan.threatLevel} /> },
  { title: 'Score', sort: 'safetyScore', look: 'number', cell: (scan) => scan.safetyScore },
  {
    title: 'Action',
    sort: '-recommendedAction',
    look: 'nowrap',
    cell: (scan) => (
      <>
        {scan.recommendedAction} <MonitorMark {...scan} />
      </>
    ),
  },
  {
    title: 'Main finding',
    sort: 'primaryThreat',
    cell: (scan) => (scan.threatLevel === 'Clean' ? NONE : scan.primaryThreat),
  },
  { title: 'Origin', sort: 'origin', look: 'minor', cell: (scan) => `${ORIGINS[scan.origin]} · ${scan.scanType}` },
  {
    title: 'From',
    sort: 'address',
    look: 'minor',
    cell: (scan) => <Untrusted text={scan.address ?? scan.source ?? ''} />,
  },
  { title: 'Size', sort: '-fileSize', look: 'number', cell: (scan) => formatBytes(scan.fileSize) },
  { title: 'When', sort: '-createdAt', cell: (scan) => <Time value={scan.createdAt} /> },
];

export function HistoryPage(): ReactNode {
  return (
    <Page title="History" lead="Every finished scan, newest first.">
      <Card flush>
        <PagedTable
          path="/api/account/history"
          plural="scans"
          filters={FILTERS}
          columns={COLUMNS}
          refreshMs={6 * LIVE_MS}
          empty={['No scans yet', 'Scans from the dashboard, the API, transfers and workflows appear here.']}
        />
      </Card>
    </Page>
  );
}

export function PastScanPage(): ReactNode {
  const { id } = useParams();
  const query = useApi<CompleteScan | PendingScan>(`/api/scan/${id}`, {
    refreshMs: (scan) => scan?.status === 'pending' && WAITING_MS,
  });
  return (
    <Page title={query.data?.filename || 'Scan result'} parent={{ href: '/history', label: 'History' }}>
      <Loaded query={query}>
        {(scan) =>
          scan.status === 'complete' ? (
            <ScanReport result={scan.result} record={scan} />
          ) : (
            <Loading label="Waiting to be scanned…" />
          )
        }
      </Loaded>
    </Page>
  );
}
