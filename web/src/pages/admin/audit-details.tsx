import type { ReactNode } from 'react';
import type { AuditEntry, Change } from '../../api/types';
import { counted, humanise } from '../../ui/format';
import { JsonPreview, NONE, Untrusted } from '../../ui/text';

const SHOWN_AT_FIRST = 4;

function wordsFor(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  return [value].flat().join(', ') || 'none';
}

function describe(change: Change): string {
  if ('hidden' in change) return 'changed (not shown)';
  const { from, to } = change;
  if (!Array.isArray(from) || !Array.isArray(to)) return `${wordsFor(from)} → ${wordsFor(to)}`;
  const lists = {
    added: to.filter((item) => !from.includes(item)),
    removed: from.filter((item) => !to.includes(item)),
  };
  const parts = Object.entries(lists).filter(([, items]) => items.length > 0);
  return parts.map(([verb, items]) => `${verb} ${wordsFor(items)}`).join('; ') || 'reordered';
}

function ChangeList({ changes }: { changes: readonly [string, Change][] }): ReactNode {
  return (
    <ul className="changes">
      {changes.map(([path, change]) => (
        <li key={path}>
          <span className="muted">
            <Untrusted text={`${path.replace(/^\w+/, humanise).replaceAll('.', ' › ')}:`} />
          </span>{' '}
          <Untrusted text={describe(change)} />
        </li>
      ))}
    </ul>
  );
}

export function AuditDetails({ details }: AuditEntry): ReactNode {
  const { keyId: _id, keyName: _name, changes, moreChanges, ...rest } = details;
  if (!changes) return <JsonPreview value={rest} />;
  const all = Object.entries(changes as Record<string, Change>);
  if (all.length === 0) return NONE;
  return (
    <>
      <ChangeList changes={all.slice(0, SHOWN_AT_FIRST)} />
      {all.length > SHOWN_AT_FIRST && (
        <details>
          <summary className="hint">{counted(all.length - SHOWN_AT_FIRST, 'more change')}</summary>
          <ChangeList changes={all.slice(SHOWN_AT_FIRST)} />
          {typeof moreChanges === 'number' && <p className="hint">{`And ${moreChanges} that were not recorded.`}</p>}
        </details>
      )}
    </>
  );
}
