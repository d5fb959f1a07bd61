import type { CSSProperties, ReactNode } from 'react';
import { Link } from 'wouter';
import type { CompleteScan, ScanAnswer, ScanResult } from '../../api/types';
import { Status, Tags, toneOf } from '../../ui/badge';
import { formatBytes, formatDuration, formatTime, humanise } from '../../ui/format';
import { Card, Facts } from '../../ui/layout';
import { Empty, Notice } from '../../ui/states';
import { CodeBlock, Json, Untrusted } from '../../ui/text';
import { contentTree } from './content-tree';
import { Coverage } from './coverage';
import { ContentBranch } from './findings';
import { ADVICE, displayName, ORIGINS, summaryOf } from './verdicts';

function Verdict({ result }: { result: ScanResult }): ReactNode {
  const { safetyScore } = result;
  const { score, threatLevel, recommendedAction, actionIfEnforced } = safetyScore;
  return (
    <Card>
      <div className="verdict">
        <div className={`score ${toneOf(threatLevel)}`} style={{ '--score': score } as CSSProperties}>
          <strong>{score}</strong> safety score
        </div>
        <div className="stack tight">
          <h2>{`${recommendedAction}: ${actionIfEnforced ? 'the profile only monitors' : ADVICE[recommendedAction].toLowerCase()}`}</h2>
          <p>
            <Untrusted text={summaryOf(result)} />
          </p>
          <div className="row">
            <Status value={threatLevel} />
            <span className="muted">{`${safetyScore.confidence} confidence`}</span>
          </div>
        </div>
      </div>
      {actionIfEnforced && (
        <Notice tone={actionIfEnforced === 'Allow' ? 'neutral' : 'warn'}>
          <strong>Monitor mode:</strong>{' '}
          {`if enforced, the action would have been ${actionIfEnforced} (${ADVICE[actionIfEnforced].toLowerCase()}).`}
        </Notice>
      )}
    </Card>
  );
}

function ListedLater({
  sha256,
  path,
  threat,
  isDefinite,
  listedAt,
}: NonNullable<CompleteScan['listedLater']>): ReactNode {
  return (
    <Notice tone={isDefinite ? 'bad' : 'warn'}>
      <strong>Listed after this scan:</strong> <Untrusted text={path || 'this file'} />
      {` has been ${isDefinite ? 'known-bad' : 'suspect'} since ${formatTime(listedAt)}`}
      {threat && <Untrusted text={`, as ${threat}`} />}.{' '}
      <Link href={`/history?search=${sha256}`}>Show every scan of it</Link>
    </Notice>
  );
}

function Details({ result, record }: { result: ScanResult; record?: CompleteScan }): ReactNode {
  const { enginesUsed, coverage, suppressedEngines, confidenceReason } = result.safetyScore;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Type: <Untrusted text={result.contentType} />,
          Size: formatBytes(result.size),
          'SHA-256': <code>{result.hash}</code>,
          'SHA-1': record?.sha1 && <code>{record.sha1}</code>,
          MD5: record?.md5 && <code>{record.md5}</code>,
          Scanned: `${formatTime(new Date(result.timestamp * 1000).toJSON())}, in ${formatDuration(result.scanTimeMs)}`,
          Origin: record && ORIGINS[record.origin],
          Client: record?.address && <Untrusted text={record.address} />,
          'Came from': record?.source && <Untrusted text={record.source} />,
          'Went to': record?.destination && <Untrusted text={record.destination} />,
          Confidence: <Untrusted text={confidenceReason} />,
          Coverage: humanise(coverage),
          Engines: <Tags values={enginesUsed} max={Infinity} />,
          'Findings hidden': suppressedEngines && <Tags values={suppressedEngines} />,
          'Request ID': <code>{result.requestId}</code>,
        }}
      />
      <details>
        <summary>The result as JSON</summary>
        <Json value={result} />
      </details>
    </Card>
  );
}

interface ScanReportProps {
  readonly result: ScanAnswer;
  /** What history holds of the scan. */
  readonly record?: CompleteScan;
  readonly profileId?: string;
}

export function ScanReport({ result, record, profileId = record?.profileId }: ScanReportProps): ReactNode {
  const hasFindings = result.findings.length > 0 || Boolean(result.incomplete ?? result.mutedFindings);
  return (
    <div className="main-and-side top">
      <div className="stack">
        {record?.listedLater && <ListedLater {...record.listedLater} />}
        <Verdict result={result} />
        {result.redactedPayload !== undefined && (
          <Card title="Redacted text">
            <CodeBlock text={result.redactedPayload} />
          </Card>
        )}
        <Card title="Findings">
          {hasFindings ? (
            <ul className="tree">
              <ContentBranch
                node={contentTree(displayName(result.name, result.scanType), result)}
                profileId={profileId}
              />
            </ul>
          ) : (
            <Empty title={result.error ? 'The content was not examined' : 'No findings to show'} />
          )}
        </Card>
      </div>
      <div className="stack">
        <Coverage result={result} />
        <Details result={result} record={record} />
      </div>
    </div>
  );
}
