// This month's use of the plan: a tile for each allowance, and a warning from 80% on.
import type { ReactNode } from 'react';
import type { Tone } from '../../ui/badge';
import { formatDay } from '../../ui/format';
import { Notice } from '../../ui/states';

const WARNING_SHARE = 0.8;

export interface Allowance {
  readonly label: string;
  readonly used: number;
  readonly limit: number | null;
  /** Absent for what is not counted by the month. */
  readonly resetsAt?: string;
  /** What happens at the limit. */
  readonly consequence: string;
  readonly note?: string;
  format(amount: number): string;
}

function shareOf({ used, limit }: Allowance): number {
  if (limit === null) return 0;
  return limit === 0 ? 1 : used / limit;
}

function toneOfShare(share: number): Tone {
  if (share >= 1) return 'bad';
  return share >= WARNING_SHARE ? 'warn' : 'info';
}

export function AllowanceWarning({ allowance }: { allowance: Allowance }): ReactNode {
  const { label, resetsAt, consequence } = allowance;
  const share = shareOf(allowance);
  if (share < WARNING_SHARE) return null;
  return (
    <Notice tone={toneOfShare(share)}>
      <strong>{`${label}: ${Math.min(100, Math.floor(share * 100))}% of the plan is used.`}</strong>{' '}
      {`${share >= 1 ? 'Now' : 'At 100%'}, ${consequence}${resetsAt ? ` until ${formatDay(resetsAt)}` : ''}.`}
    </Notice>
  );
}

export function AllowanceTile({ allowance }: { allowance: Allowance }): ReactNode {
  const { label, used, limit, note, format } = allowance;
  const share = shareOf(allowance);
  return (
    <div className="card tile">
      <span className="muted">{label}</span>
      <strong>{format(used)}</strong>
      <span className="muted">
        {[note, limit === null ? 'no limit' : `limit ${format(limit)}`].filter(Boolean).join(' · ')}
      </span>
      {limit !== null && (
        <div className={`meter ${toneOfShare(share)}`}>
          <span style={{ width: `${Math.min(100, 100 * share)}%` }} />
        </div>
      )}
    </div>
  );
}
